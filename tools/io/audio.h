// Audio files, in every format that libsndfile reads.
#ifndef WAVEKILN_TOOLS_IO_AUDIO_H_
#define WAVEKILN_TOOLS_IO_AUDIO_H_

#include <filesystem>

#include "absl/status/statusor.h"
#include "wavekiln/graph/tensor.h"

namespace wavekiln {

struct Audio {
  Tensor samples;  // [channels, samples]. Integers are scaled by 2^-(bits - 1).
  double rate;
};

// `dtype` is float32 or float64. With `mono`, the channels are averaged into one. A file that is
// cut off is an error.
absl::StatusOr<Audio> ReadAudio(const std::filesystem::path& path, DType dtype, bool mono);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_AUDIO_H_
