// Tensors as comma-separated numbers.

#ifndef WAVEKILN_TOOLS_IO_CSV_H_
#define WAVEKILN_TOOLS_IO_CSV_H_

#include <string>

#include "wavekiln/graph/files.h"
#include "wavekiln/graph/tensor.h"

namespace wavekiln {

// The shortest text that reads back as the same element. A complex one is like 1.5-2j.
std::string FormatElement(const Tensor& tensor, int64_t index);

// A line for each element of a vector, or each row of a matrix. There is no heading.
absl::Status CheckCsv(const TensorType& type);
absl::Status WriteCsv(const Tensor& tensor, PendingFile& file);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_CSV_H_
