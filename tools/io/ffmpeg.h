// Audio that FFmpeg decodes. It is run as a program, since a build of it may be under the GPL. It
// is let open one local file or one pipe, and only of formats that cannot name others.

#ifndef WAVEKILN_TOOLS_IO_FFMPEG_H_
#define WAVEKILN_TOOLS_IO_FFMPEG_H_

#include "wavekiln/tools/io/byte_source.h"

namespace wavekiln {

// Both take the first audio track. If FFmpeg is not installed, the error says so.
absl::StatusOr<SampleFile> OpenWithFfmpeg(const std::string& path, const Intake& intake,
                                          bool ignores_wav_size = false);
// `start` is what has already been read of `rest`. SIGPIPE must be ignored.
absl::StatusOr<SampleStream> PipeThroughFfmpeg(std::string start, std::shared_ptr<ByteSource> rest,
                                               const Intake& intake);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_FFMPEG_H_
