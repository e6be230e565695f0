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

// The files that it would read.
std::vector<std::string> SigmfFiles(const std::filesystem::path& path);

// A recording to be written, and how it follows from the one that was read.
struct SigmfResult {
  std::string datatype;
  int64_t channels;
  int64_t samples;
  std::optional<double> rate;

  const SigmfNotes* source = nullptr;
  std::optional<double> source_rate = {};
  // Its sample i is at the source's start + i * step. Without a step, nothing is known of its time.
  double start = 0;
  std::optional<double> step = {};
  // The Hz that frequencies have gained. Without it, they are no longer the source's.
  std::optional<double> shift = {};
};
// The text of its .sigmf-meta file, with the source's captures and annotations moved to match.
std::string SigmfMeta(const SigmfResult& result);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_SIGMF_H_
