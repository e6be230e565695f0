#include "wavekiln/tools/io/wav.h"

#include <sndfile.h>

#include <algorithm>
#include <cmath>

#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

constexpr int kMostWavChannels = 1024;  // libsndfile's limit.

int64_t RowsOf(const TensorType& type) { return type.rank() == 2 ? type.shape[0] : 1; }
int PartsOf(const TensorType& type) { return IsComplex(type.dtype) ? 2 : 1; }

}  // namespace

WavWriter::WavWriter(SNDFILE* file) : file_(file, sf_close) {}

absl::Status WavWriter::Check(const TensorType& type) {
  if (type.rank() < 1 || type.rank() > 2 || RowsOf(type) < 1 ||
      RowsOf(type) * PartsOf(type) > kMostWavChannels)
    return Invalid("a WAV file is [samples] or [channels, samples], with up to ", kMostWavChannels,
                   " channels, not ", ToString(type));
  return absl::OkStatus();
}

absl::StatusOr<WavWriter> WavWriter::Create(PendingFile& file, const TensorType& whole,
                                            double rate) {
  if (!(rate >= 0.5 && rate < INT32_MAX))
    return Invalid("a WAV file cannot have a rate of ", rate, " Hz");
  const bool is_long = 2 * whole.elements() * PartsOf(whole) > UINT32_MAX - 1024;
  SF_INFO info{};
  info.samplerate = static_cast<int>(std::lround(rate));
  info.channels = static_cast<int>(RowsOf(whole)) * PartsOf(whole);
  info.format = (is_long ? SF_FORMAT_RF64 : SF_FORMAT_WAV) | SF_FORMAT_PCM_16;
  WavWriter writer(sf_open_fd(file.descriptor(), SFM_WRITE, &info, SF_FALSE));
  if (writer.file_ == nullptr) return Invalid("cannot write it: ", sf_strerror(nullptr));
  if (is_long) sf_command(writer.file_.get(), SFC_RF64_AUTO_DOWNGRADE, nullptr, SF_TRUE);
  return writer;
}

absl::Status WavWriter::Append(std::span<const std::byte> frames) {
  const int64_t count = std::ssize(frames) / 2;
  if (sf_write_short(file_.get(), reinterpret_cast<const int16_t*>(frames.data()), count) == count)
    return absl::OkStatus();
  return Invalid("cannot write it: ", sf_strerror(file_.get()));
}

absl::Status WavWriter::Finish() {
  const int error = sf_close(file_.release());
  return error == 0 ? absl::OkStatus() : Invalid("cannot write it: ", sf_error_number(error));
}

}  // namespace wavekiln
