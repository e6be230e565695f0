// The cells of a CSV or TSV file, and the numbers in them.

#ifndef WAVEKILN_TOOLS_IO_CELLS_H_
#define WAVEKILN_TOOLS_IO_CELLS_H_

#include <complex>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace wavekiln {

struct TableRow {
  int64_t line = 0;
  std::vector<std::string> cells;  // Without the empty ones at its end.
};

// Visits each row, empty ones too, until `visit` fails. A separator of ' ' stands for any run of
// them.
absl::Status ForEachRow(absl::string_view text, char separator,
                        absl::FunctionRef<absl::Status(const TableRow&)> visit);

// `decimal` is '.' or ','. The other may set off thousands, as may a space or an apostrophe. A
// complex number is like 1.5-2j.
std::optional<std::complex<double>> ParseCell(absl::string_view cell, char decimal);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_CELLS_H_
