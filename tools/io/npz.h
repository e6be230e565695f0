// NumPy's archives of arrays.

#ifndef WAVEKILN_TOOLS_IO_NPZ_H_
#define WAVEKILN_TOOLS_IO_NPZ_H_

#include "wavekiln/tools/io/sample_file.h"

namespace wavekiln {

// The array is unpacked to a temporary file.
absl::StatusOr<SampleFile> OpenNpz(const std::string& path, const std::optional<std::string>& name);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_NPZ_H_
