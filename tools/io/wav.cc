#include "wavekiln/tools/io/wav.h"

#include <sndfile.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

constexpr int kMostChannels = 1024;  // libsndfile's limit.

int64_t RowsOf(const TensorType& type) { return type.rank() == 2 ? type.shape[0] : 1; }
int PartsOf(const TensorType& type) { return IsComplex(type.dtype) ? 2 : 1; }

}  // namespace

WavWriter::WavWriter(SNDFILE* file) : file_(file, sf_close) {}

absl::Status WavWriter::Check(const TensorType& type) {
  if (type.rank() < 1 || type.rank() > 2 || RowsOf(type) < 1 ||
      RowsOf(type) * PartsOf(type) > kMostChannels)
    return Invalid("a WAV file is [samples] or [channels, samples], with up to ", kMostChannels,
                   " channels, not ", ToString(type));
  if (IsFloating(type.dtype) || PartOf(type.dtype) == DType::kInt16) return absl::OkStatus();
  return Invalid("a WAV file takes floats or int16, not ", Name(type.dtype));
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
  return writer;
}

absl::Status WavWriter::Append(const Tensor& samples) {
  const double scale = IsFloating(samples.dtype()) ? 32768 : 1;
  const int64_t rows = RowsOf(samples.type());
  const int parts = PartsOf(samples.type());
  const int64_t length = samples.shape().back();
  std::vector<int16_t> frames;
  frames.reserve(samples.elements() * parts);
  for (int64_t i = 0; i < rows * length; ++i) {
    const std::complex<double> sample = samples.ComplexAt(i % rows * length + i / rows) * scale;
    for (int part = 0; part < parts; ++part) {
      const double level = std::round(part == 0 ? sample.real() : sample.imag());
      peak_ = std::fmax(peak_, std::abs(level) / 32768);
      clipped_ += std::abs(level) <= 32768 ? 0 : 1;
      frames.push_back(
          static_cast<int16_t>(std::isnan(level) ? 0 : std::clamp(level, -32768.0, 32767.0)));
    }
  }
  if (sf_writef_short(file_.get(), frames.data(), length) == length) return absl::OkStatus();
  return Invalid("cannot write it: ", sf_strerror(file_.get()));
}

absl::Status WavWriter::Finish() {
  const int error = sf_close(file_.release());
  return error == 0 ? absl::OkStatus() : Invalid("cannot write it: ", sf_error_number(error));
}

std::string WavWriter::DescribeClipping() const {
  if (clipped_ == 0) return "";
  return absl::StrFormat(
      "%d samples were clipped or were not numbers; the peak is %.3g times full scale", clipped_,
      peak_);
}

}  // namespace wavekiln
