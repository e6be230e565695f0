// Audio files, in every format that libsndfile reads.
#ifndef WAVEKILN_TOOLS_IO_AUDIO_H_
#define WAVEKILN_TOOLS_IO_AUDIO_H_

#include <filesystem>

#include "absl/status/statusor.h"
#include "wavekiln/tools/io/samples.h"

namespace wavekiln {

// A file that is cut off is an error. With `iq`, its two channels are one complex one.
absl::StatusOr<SampleFile> OpenAudio(const std::filesystem::path& path, const Intake& intake,
                                     bool iq);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_AUDIO_H_
