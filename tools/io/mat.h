// MATLAB's files, through matio.

#ifndef WAVEKILN_TOOLS_IO_MAT_H_
#define WAVEKILN_TOOLS_IO_MAT_H_

#include "wavekiln/tools/io/sample_file.h"

namespace wavekiln {

// A dense array of numbers, in MATLAB's own shape. A field of a struct has a name such as EEG.data.
// One of version 7.3 is read as it is needed, and any other whole.
absl::StatusOr<SampleFile> OpenMat(const std::string& path, const std::optional<std::string>& name);

// Whether it is audio as libsndfile writes it: just a `samplerate` and its `wavedata`.
bool IsMatAudio(const std::string& path);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_MAT_H_
