// Writing 16-bit WAV files, through libsndfile.

#ifndef WAVEKILN_TOOLS_IO_WAV_H_
#define WAVEKILN_TOOLS_IO_WAV_H_

#include <memory>

#include "wavekiln/graph/files.h"
#include "wavekiln/graph/tensor.h"

struct sf_private_tag;

namespace wavekiln {

// Takes [samples] or [channels, samples]. Floats have a full scale of 1, and int16 is kept as it
// is. A complex channel becomes two, I and Q.
class WavWriter {
 public:
  static absl::Status Check(const TensorType& type);
  // A whole that is too long for WAV gives RF64. The file must outlive the writer.
  static absl::StatusOr<WavWriter> Create(PendingFile& file, const TensorType& whole, double rate);

  absl::Status Append(const Tensor& samples);
  absl::Status Finish();

  // A warning if samples were past full scale or not numbers, or else nothing.
  std::string DescribeClipping() const;

 private:
  explicit WavWriter(sf_private_tag* file);

  std::unique_ptr<sf_private_tag, int (*)(sf_private_tag*)> file_;
  int64_t clipped_ = 0;
  double peak_ = 0;
};

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_WAV_H_
