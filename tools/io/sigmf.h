// SigMF recordings.

#ifndef WAVEKILN_TOOLS_IO_SIGMF_H_
#define WAVEKILN_TOOLS_IO_SIGMF_H_

#include <filesystem>

#include "wavekiln/tools/io/samples.h"

namespace wavekiln {

// Whether the name is that of either file of a recording, or of an archive.
bool IsSigmf(const std::string& path);

// An archive holds one recording. A plain one is read where it lies, and a compressed one is first
// unpacked to a temporary file. The centre is the first capture's.
absl::StatusOr<SampleFile> OpenSigmf(const std::filesystem::path& path, const Intake& intake);

// The text of a .sigmf-meta file.
std::string SigmfMeta(const std::string& datatype, int64_t channels, std::optional<double> rate);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_SIGMF_H_
