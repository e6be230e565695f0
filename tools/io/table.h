// Tables of numbers, as spreadsheets and instruments save them in CSV or TSV.

#ifndef WAVEKILN_TOOLS_IO_TABLE_H_
#define WAVEKILN_TOOLS_IO_TABLE_H_

#include "wavekiln/tools/io/sample_file.h"

namespace wavekiln {

// [rows, columns] of float64 or complex128, or [rows] for one column. A column can be chosen by its
// heading, or by its number from 1; the others may then hold anything.
absl::StatusOr<SampleFile> OpenCsv(const std::string& path,
                                   const std::optional<std::string>& column);
absl::StatusOr<SampleFile> ParseTable(absl::string_view text,
                                      const std::optional<std::string>& column);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_TABLE_H_
