// Outputs that append interleaved samples: WAV, SigMF, raw files and standard output.

#include <cmath>

#include "absl/strings/str_format.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"
#include "wavekiln/tools/cli/formats.h"
#include "wavekiln/tools/cli/terminal.h"
#include "wavekiln/tools/cli/timeline.h"
#include "wavekiln/tools/io/sigmf.h"
#include "wavekiln/tools/io/wav.h"

namespace wavekiln::cli {
namespace {

absl::Status WriteToStandardOutput(std::span<const std::byte> bytes) {
  if (os::Write(os::kStandardOutput, bytes)) return absl::OkStatus();
  return absl::ErrnoToStatus(errno, "cannot write to it");
}

class Encoded : public Output {
 public:
  absl::Status Write(const Region&, const Tensor& block) override {
    return Append(encoder_->Encode(block, in_order_along.value_or(0)).bytes());
  }

  absl::Status Close() override {
    if (const std::string warning = encoder_->DescribeClipping(); !warning.empty())
      Warn(path_, warning);
    return absl::OkStatus();
  }

 protected:
  explicit Encoded(const OutputRequest& request) : path_(request.file.path) {}

  absl::Status SetFormat(DType from, const SampleFormat& to) {
    encoder_.emplace(to);
    return SampleEncoder::Check(from, to);
  }
  virtual absl::Status Append(std::span<const std::byte> frames) = 0;

 private:
  std::string path_;
  std::optional<SampleEncoder> encoder_;
};

class Wav : public Encoded {
 public:
  explicit Wav(const OutputRequest& request) : Encoded(request) {}

  absl::Status Open(const OutputRequest& request) {
    const auto& [file, job, type, pending] = request;
    WK_RETURN_IF_ERROR(WavWriter::Check(type));
    SampleFormat format = job.output_format.value_or(SampleFormat{DType::kInt16});
    if (!WavWriter::Holds(format)) {
      Warn(file.path,
           "it gets 16 bits, since the only --output-format for WAV are u8, s16, s24, s32, f32 and "
           "f64");
      format = {DType::kInt16};
    }
    format.is_complex = IsComplex(type.dtype);
    WK_RETURN_IF_ERROR(SetFormat(type.dtype, format));
    in_order_along = type.rank() - 1;
    WK_ASSIGN_OR_RETURN(const double rate, RateOf(job, GrowthOf(job, file.name, type)));
    WK_ASSIGN_OR_RETURN(PendingFile * target, pending.Add(file.path));
    WK_ASSIGN_OR_RETURN(writer_, WavWriter::Create(*target, type, format, rate));
    if (rate != std::round(rate))
      Warn(file.path, absl::StrFormat("WAV holds only whole rates, so %.12g Hz is rounded", rate));
    return absl::OkStatus();
  }

  absl::Status Close() override {
    WK_RETURN_IF_ERROR(writer_->Finish());
    return Encoded::Close();
  }

 private:
  absl::Status Append(std::span<const std::byte> frames) override {
    return writer_->Append(frames);
  }

  std::optional<WavWriter> writer_;
};

SigmfResult Describe(const OutputRequest& request, const std::string& datatype,
                     const std::optional<Growth>& growth) {
  const auto& [file, job, type, pending] = request;
  Shape channels = type.shape;
  const int64_t samples =
      channels.empty() ? 1 : std::exchange(channels[growth ? growth->axis : 0], 1);
  const absl::StatusOr<double> rate = RateOf(job, growth);
  SigmfResult result = {datatype, Elements(channels), samples,
                        rate.ok() ? std::optional(*rate) : std::nullopt};
  const InputFile* source = MainFileOf(job);
  const std::optional<Timeline> line = TimelineOf(job, file.name);
  if (source == nullptr || !line) return result;
  result.source = source->sigmf.get();
  result.source_rate = SampleRateOf(job);
  result.start = static_cast<double>(line->start);
  if (growth && line->keeps_time) result.step = 1 / growth->ratio;
  if (line->is_signal && line->keeps_band && (line->shift == 0 || SampleRateOf(job)))
    result.shift = static_cast<double>(line->shift * SampleRateOf(job).value_or(0));
  return result;
}

class Samples : public Encoded {
 public:
  explicit Samples(const OutputRequest& request) : Encoded(request) {}

  absl::Status Open(const OutputRequest& request) {
    const auto& [file, job, type, pending] = request;
    const SampleFormat format =
        RawFormatOf(file.path).value_or(job.output_format.value_or(SampleFormat::Of(type.dtype)));
    WK_RETURN_IF_ERROR(SetFormat(type.dtype, format));
    const std::optional<Growth> growth = GrowthOf(job, file.name, type);
    if (type.rank() > 0) in_order_along = growth ? growth->axis : 0;
    if (file.path == "-") return absl::OkStatus();

    std::filesystem::path path = file.path;
    WK_ASSIGN_OR_RETURN(file_,
                        pending.Add(IsSigmf(path) ? path.replace_extension(".sigmf-data") : path));
    if (!IsSigmf(path)) return absl::OkStatus();
    WK_ASSIGN_OR_RETURN(const std::string datatype, format.SigmfName());
    WK_ASSIGN_OR_RETURN(PendingFile * meta, pending.Add(path.replace_extension(".sigmf-meta")));
    return meta->Append(SigmfMeta(Describe(request, datatype, growth)));
  }

 private:
  absl::Status Append(std::span<const std::byte> frames) override {
    return file_ != nullptr ? file_->Append(frames) : WriteToStandardOutput(frames);
  }

  PendingFile* file_ = nullptr;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Output>> OpenWav(const OutputRequest& request) {
  return Opened<Wav>(request);
}
absl::StatusOr<std::unique_ptr<Output>> OpenSamples(const OutputRequest& request) {
  return Opened<Samples>(request);
}

}  // namespace wavekiln::cli
