// Tensors as comma-separated numbers.

#ifndef WAVEKILN_TOOLS_IO_CSV_H_
#define WAVEKILN_TOOLS_IO_CSV_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "wavekiln/graph/files.h"
#include "wavekiln/graph/tensor.h"

namespace wavekiln {

// The shortest text that reads back as the same element. A complex one is like 1.5-2j.
std::string FormatElement(const Tensor& tensor, int64_t index);

// A line for each element of a vector, or each row of a matrix. There is no heading.
absl::Status CheckCsv(const TensorType& type);
absl::Status WriteCsv(const Tensor& tensor, PendingFile& file);

// With a heading, and a line for each element of the last axis, which starts with its place there.
// Each row of a matrix is then a column.
absl::Status WriteCsvWithAxis(const Tensor& tensor, const std::vector<std::string>& heading,
                              absl::FunctionRef<double(int64_t)> place, PendingFile& file);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_CSV_H_
