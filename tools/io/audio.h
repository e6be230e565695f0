// Audio, whose format is told by its content.

#ifndef WAVEKILN_TOOLS_IO_AUDIO_H_
#define WAVEKILN_TOOLS_IO_AUDIO_H_

#include "wavekiln/tools/io/byte_source.h"

namespace wavekiln {

bool HasAudioExtension(const std::string& path);
// Of those, one that mostly needs FFmpeg.
bool HasFfmpegExtension(const std::string& path);

// libsndfile reads what it is sure to read to the end, so that needs no FFmpeg and does not depend
// on it. A file that is cut off is an error, or if it is compressed, may get a warning.
absl::StatusOr<SampleFile> OpenAudio(const std::string& path, Intake intake);

// Waits for the first bytes. Nothing, if they are not those of audio.
absl::StatusOr<std::optional<SampleStream>> OpenAudioPipe(std::shared_ptr<ByteSource> pipe,
                                                          Intake intake);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_AUDIO_H_
