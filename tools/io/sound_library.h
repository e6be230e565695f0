// Audio that libsndfile decodes.

#ifndef WAVEKILN_TOOLS_IO_SOUND_LIBRARY_H_
#define WAVEKILN_TOOLS_IO_SOUND_LIBRARY_H_

#include "wavekiln/tools/io/byte_source.h"

namespace wavekiln {

// kUnimplemented, with the reason, if libsndfile does not know the format or would not read it to
// its end. Any other error is the file's. The intake must have its part.
absl::StatusOr<SampleFile> OpenWithSndfile(const std::string& path, const Intake& intake);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_SOUND_LIBRARY_H_
