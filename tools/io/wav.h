// Writing WAV files, through libsndfile.

#ifndef WAVEKILN_TOOLS_IO_WAV_H_
#define WAVEKILN_TOOLS_IO_WAV_H_

#include <memory>

#include "wavekiln/graph/files.h"
#include "wavekiln/tools/io/samples.h"

struct sf_private_tag;

namespace wavekiln {

class WavWriter {
 public:
  // For [samples] or [channels, samples]. A complex channel becomes two, I and Q.
  static absl::Status Check(const TensorType& type);
  static bool Holds(const SampleFormat& format);
  // A whole that may be too long for WAV is begun as RF64, and ends as that only if it is. The file
  // must outlive the writer.
  static absl::StatusOr<WavWriter> Create(PendingFile& file, const TensorType& whole,
                                          const SampleFormat& format, double rate);

  // Whole frames, in that format.
  absl::Status Append(std::span<const std::byte> frames);
  absl::Status Finish();

 private:
  explicit WavWriter(sf_private_tag* file);

  std::unique_ptr<sf_private_tag, int (*)(sf_private_tag*)> file_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_WAV_H_
