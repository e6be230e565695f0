#include "wavekiln/tools/jobs/inputs.h"

#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "wavekiln/graph/npy.h"
#include "wavekiln/graph/scalar.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/io/audio.h"
#include "wavekiln/tools/io/png.h"
#include "wavekiln/tools/io/sigmf.h"
#include "wavekiln/tools/io/tiff.h"

namespace wavekiln {
namespace {

bool HasExtension(const std::string& path, absl::string_view list) {
  return absl::StrContains(list, ExtensionOf(path) + " ") && !ExtensionOf(path).empty();
}
bool IsPicture(const std::string& path) { return HasExtension(path, ".png .tif .tiff "); }
bool IsRawOfAnyFormat(const std::string& path) {
  return HasExtension(path, ".raw .bin .iq .dat .pcm ");
}
bool IsAudio(const std::string& path) {
  return HasExtension(path,
                      ".wav .flac .ogg .oga .opus .mp3 .aif .aiff .aifc .au .caf .w64 .rf64 .sph ");
}

Intake IntakeOf(const InputSpec& input) {
  Intake intake = {.mono = input.mono, .keeps_axis = input.shape && input.shape->size() == 2};
  if (!input.dtypes.empty())
    intake.part = PartOf(input.dtypes[0]) == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  return intake;
}

absl::StatusOr<SampleDecoder> DecoderFor(const InputSpec& input, const std::string& path,
                                         const InputOptions& options) {
  std::optional<SampleFormat> format = RawFormatOf(path);
  if (!options.format.empty()) {
    WK_ASSIGN_OR_RETURN(format, SampleFormat::Parse(options.format));
  }
  if (!format)
    return Invalid(path == "-" ? "standard input" : path,
                   " has raw samples, so it needs --format: cu8, cs8, cs16, cf32, s16 or f32");
  return SampleDecoder{*format, options.channels, IntakeOf(input)};
}

// Pixels are never scaled, but an input that takes only floats gets them as floats.
absl::StatusOr<SampleFile> OpenPictureInput(const InputSpec& input, const std::string& path) {
  WK_ASSIGN_OR_RETURN(const Tensor pixels, ExtensionOf(path) == ".png"
                                               ? ReadPng(path, input.mono)
                                               : ReadTiff(path, input.mono));
  if (input.dtypes.empty() || std::ranges::count(input.dtypes, pixels.dtype()) > 0 ||
      !IsFloating(FirstDType(input)))
    return SampleFile{TensorSource::Of(pixels)};
  Tensor floats(TensorType{FirstDType(input), pixels.shape()});
  std::byte* bytes = floats.mutable_bytes().data();
  for (int64_t i = 0, count = pixels.elements(); i < count; ++i)
    StoreScalar(Scalar::Complex(pixels.ComplexAt(i)), floats.dtype(), bytes, i);
  return SampleFile{TensorSource::Of(floats)};
}

// An input that takes a complex integer, and not its part, reads a last axis of 2 as one.
absl::StatusOr<SampleFile> OpenArrayInput(const InputSpec& input, const std::string& path) {
  WK_ASSIGN_OR_RETURN(const TensorSource array, OpenNpy(path));
  const auto& [part, shape] = array.type;
  const std::optional<DType> pair =
      IsFloating(part) || shape.empty() || shape.back() != 2 ? std::nullopt : ComplexOf(part);
  if (!pair || std::ranges::count(input.dtypes, part) > 0 ||
      std::ranges::count(input.dtypes, *pair) == 0)
    return SampleFile{array};
  return SampleFile{
      {{*pair, {shape.begin(), shape.end() - 1}}, [=](Region region) -> absl::StatusOr<Tensor> {
         region.start.push_back(0);
         region.shape.push_back(2);
         WK_ASSIGN_OR_RETURN(const Tensor parts, array.read(region));
         return PairsAs(*pair, parts);
       }}};
}

}  // namespace

absl::StatusOr<std::optional<Pipe>> FindPipe(const InputSpec& input, const std::string& path,
                                             const InputOptions& options) {
  std::error_code ignored;
  if (path != "-" && !std::filesystem::is_fifo(path, ignored) &&
      !std::filesystem::is_character_file(path, ignored))
    return std::nullopt;
  WK_ASSIGN_OR_RETURN(const SampleDecoder decoder, DecoderFor(input, path, options));
  return Pipe{path, decoder};
}

absl::StatusOr<SampleFile> OpenInput(const InputSpec& input, const std::string& path,
                                     const InputOptions& options) {
  if (ExtensionOf(path) == ".npy") return OpenArrayInput(input, path);
  if (IsPicture(path)) return OpenPictureInput(input, path);
  if (IsSigmf(path)) return OpenSigmf(path, IntakeOf(input));
  const bool is_raw = !options.format.empty() || RawFormatOf(path) || IsRawOfAnyFormat(path);
  if (IsAudio(path) || !is_raw) return OpenAudio(path, IntakeOf(input), options.iq);
  WK_ASSIGN_OR_RETURN(const SampleDecoder decoder, DecoderFor(input, path, options));
  return OpenRaw(path, decoder);
}

absl::Status CheckRate(const InputSpec& input, const std::string& path,
                       std::optional<double> rate) {
  if (!rate || !input.rate || rate == input.rate) return absl::OkStatus();
  return Invalid(path, " has a sample rate of ", *rate, " Hz, but input '", input.name, "' needs ",
                 *input.rate, " Hz; resample it first, for example with: sox IN -r ", *input.rate,
                 " OUT");
}

bool IsRecording(const std::string& path, const InputOptions& options) {
  if (IsSigmf(path)) return ExtensionOf(path) != ".sigmf-data";
  return ExtensionOf(path) == ".npy" || IsPicture(path) || IsAudio(path) || RawFormatOf(path) ||
         (!options.format.empty() && IsRawOfAnyFormat(path));
}

std::string ExtensionOf(const std::string& path) {
  return absl::AsciiStrToLower(std::filesystem::path(path).extension().string());
}

std::optional<SampleFormat> RawFormatOf(const std::string& path) {
  const std::string extension = ExtensionOf(path);
  const absl::StatusOr<SampleFormat> format =
      SampleFormat::Parse(extension == ".cfile" ? "cf32"
                          : extension.empty()   ? ""
                                                : extension.substr(1));
  return format.ok() ? std::optional(*format) : std::nullopt;
}

DType FirstDType(const InputSpec& input) {
  return input.dtypes.empty() ? DType::kFloat32 : input.dtypes[0];
}

}  // namespace wavekiln
