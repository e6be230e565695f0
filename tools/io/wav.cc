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

// 0 if WAV has none.
int SubtypeOf(const SampleFormat& format) {
  const std::map<DType, int> subtypes = {
      {DType::kUint8, SF_FORMAT_PCM_U8},
      {DType::kInt16, SF_FORMAT_PCM_16},
      {DType::kInt32, format.is_24_bit ? SF_FORMAT_PCM_24 : SF_FORMAT_PCM_32},
      {DType::kFloat32, SF_FORMAT_FLOAT},
      {DType::kFloat64, SF_FORMAT_DOUBLE}};
  return subtypes.contains(format.part) && !format.big_endian ? subtypes.at(format.part) : 0;
}

}  // namespace

bool WavWriter::Holds(const SampleFormat& format) { return SubtypeOf(format) != 0; }

WavWriter::WavWriter(SNDFILE* file) : file_(file, sf_close) {}

absl::Status WavWriter::Check(const TensorType& type) {
  if (type.rank() < 1 || type.rank() > 2 || RowsOf(type) < 1 ||
      RowsOf(type) * PartsOf(type) > kMostWavChannels)
    return Invalid("a WAV file is [samples] or [channels, samples], with up to ", kMostWavChannels,
                   " channels, not ", ToString(type));
  return absl::OkStatus();
}

absl::StatusOr<WavWriter> WavWriter::Create(PendingFile& file, const TensorType& whole,
                                            const SampleFormat& format, double rate) {
  if (!(rate >= 0.5 && rate < INT32_MAX))
    return Invalid("a WAV file cannot have a rate of ", rate, " Hz");
  const bool is_long = whole.elements() * format.bytes() > UINT32_MAX - 1024;
  SF_INFO info{};
  info.samplerate = static_cast<int>(std::lround(rate));
  info.channels = static_cast<int>(RowsOf(whole)) * PartsOf(whole);
  info.format = (is_long ? SF_FORMAT_RF64 : SF_FORMAT_WAV) | SubtypeOf(format);
  WavWriter writer(sf_open_fd(file.descriptor(), SFM_WRITE, &info, SF_FALSE));
  if (writer.file_ == nullptr) return Invalid("cannot write it: ", sf_strerror(nullptr));
  sf_command(writer.file_.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);
  if (is_long) sf_command(writer.file_.get(), SFC_RF64_AUTO_DOWNGRADE, nullptr, SF_TRUE);
  return writer;
}

absl::Status WavWriter::Append(std::span<const std::byte> frames) {
  if (sf_write_raw(file_.get(), frames.data(), std::ssize(frames)) == std::ssize(frames))
    return absl::OkStatus();
  return Invalid("cannot write it: ", sf_strerror(file_.get()));
}

absl::Status WavWriter::Finish() {
  const int error = sf_close(file_.release());
  return error == 0 ? absl::OkStatus() : Invalid("cannot write it: ", sf_error_number(error));
}

}  // namespace wavekiln
