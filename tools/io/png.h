// Reading PNG files, through libpng.

#ifndef WAVEKILN_TOOLS_IO_PNG_H_
#define WAVEKILN_TOOLS_IO_PNG_H_

#include <filesystem>

#include "absl/status/statusor.h"
#include "wavekiln/graph/tensor.h"

namespace wavekiln {

// The stored values, as uint8 or uint16, as SelectSamples gives them without alpha.
absl::StatusOr<Tensor> ReadPng(const std::filesystem::path& path, bool mono);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_PNG_H_
