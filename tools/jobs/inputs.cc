#include "wavekiln/tools/jobs/inputs.h"

#include <filesystem>

#include "wavekiln/graph/files.h"
#include "wavekiln/graph/npy.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"
#include "wavekiln/tools/io/audio.h"
#include "wavekiln/tools/io/hdf5_file.h"
#include "wavekiln/tools/io/mat.h"
#include "wavekiln/tools/io/miniseed.h"
#include "wavekiln/tools/io/npz.h"
#include "wavekiln/tools/io/png.h"
#include "wavekiln/tools/io/sigmf.h"
#include "wavekiln/tools/io/table.h"
#include "wavekiln/tools/io/tiff.h"
#include "wavekiln/tools/jobs/fitting.h"

namespace wavekiln {
namespace {

namespace fs = std::filesystem;

// Those before kNpy hold several arrays.
enum class Kind {
  kNpz,
  kHdf5,
  kMat,
  kTable,
  kMiniseed,
  kTiff,
  kNpy,
  kPng,
  kSigmf,
  kAudio,
  kRaw,
  kUnknown
};

bool IsRawOfAnyFormat(const std::string& path) {
  return HasExtension(path, ".raw .bin .iq .dat .pcm");
}

Kind KindByExtension(const std::string& path) {
  for (const auto& [list, kind] : {std::pair(".npy", Kind::kNpy),
                                   {".npz", Kind::kNpz},
                                   {".mat", Kind::kMat},
                                   {".csv .tsv", Kind::kTable},
                                   {".mseed .miniseed .msd", Kind::kMiniseed},
                                   {".tif .tiff .btf .tf8", Kind::kTiff},
                                   {".png", Kind::kPng}}) {
    if (HasExtension(path, list)) return kind;
  }
  return IsHdf5(path)              ? Kind::kHdf5
         : IsSigmf(path)           ? Kind::kSigmf
         : HasAudioExtension(path) ? Kind::kAudio
         : RawFormatOf(path)       ? Kind::kRaw
                                   : Kind::kUnknown;
}

Kind KindOf(const InputName& name, const InputOptions& options) {
  const Kind kind = KindByExtension(name.path);
  if (kind == Kind::kMat && !name.member && IsMatAudio(name.path)) return Kind::kAudio;
  if (kind != Kind::kUnknown) return kind;
  if (!options.format.empty() || IsRawOfAnyFormat(name.path)) return Kind::kRaw;
  if (HasExtension(name.path, ".txt")) return Kind::kTable;
  // Archives of seismic records name their files by the day.
  return IsMiniseed(name.path) ? Kind::kMiniseed : Kind::kAudio;
}

Intake IntakeOf(const InputSpec& input, const InputOptions& options) {
  Intake intake = {
      .mono = input.mono, .keeps_axis = input.shape && input.shape->size() == 2, .iq = options.iq};
  if (!input.dtypes.empty())
    intake.part = PartOf(input.dtypes[0]) == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  return intake;
}

absl::Status NeedsFormat(const std::string& name) {
  return Invalid(name, " has raw samples, so it needs --format: cu8, cs8, cs16, cf32, s16 or f32");
}

absl::StatusOr<SampleDecoder> RawDecoder(const InputSpec& input, const std::string& path,
                                         const InputOptions& options) {
  std::optional<SampleFormat> format = RawFormatOf(path);
  if (!options.format.empty()) {
    WK_ASSIGN_OR_RETURN(format, SampleFormat::Parse(options.format));
  }
  if (!format) return NeedsFormat(path);
  return SampleDecoder::For(*format, options.channels, IntakeOf(input, options));
}

// The errors of these do not yet name the file.
absl::StatusOr<SampleFile> OpenMember(Kind kind, const InputName& name, const InputSpec& input) {
  const auto& [path, member] = name;
  switch (kind) {
    case Kind::kNpz:
      return OpenNpz(path, member);
    case Kind::kHdf5:
      return OpenHdf5(path, member);
    case Kind::kMat:
      return OpenMat(path, member);
    case Kind::kTable:
      return OpenCsv(path, member);
    case Kind::kMiniseed:
      return OpenMiniseed(path, member);
    default:
      return OpenTiff(path, member,
                      !input.mono          ? Averaging::kNothing
                      : input.axes.empty() ? Averaging::kAllSamples
                                           : Averaging::kColours);
  }
}

absl::StatusOr<SampleFile> OpenAs(Kind kind, const InputName& name, const InputSpec& input,
                                  const InputOptions& options) {
  const std::string& path = name.path;
  WK_RETURN_IF_ERROR(ReadableSize(path).status());
  if (kind < Kind::kNpy) return Within(path, OpenMember(kind, name, input));
  if (name.member)
    return Invalid(path, " holds one array, which has no name such as '", *name.member, "'");
  if (kind == Kind::kSigmf) return OpenSigmf(path, IntakeOf(input, options));
  if (kind == Kind::kAudio) return OpenAudio(path, IntakeOf(input, options));
  if (kind == Kind::kNpy) {
    WK_ASSIGN_OR_RETURN(TensorSource array, OpenNpy(path));
    return SampleFile{std::move(array)};
  }
  if (kind == Kind::kPng) {
    WK_ASSIGN_OR_RETURN(const Tensor pixels, ReadPng(path, input.mono));
    const bool is_rgb = pixels.type().rank() == 3;
    return SampleFile{.source = TensorSource::Of(pixels),
                      .layout = PictureLayout{.axes = is_rgb ? "YXS" : "YX", .is_rgb = is_rgb}};
  }
  WK_ASSIGN_OR_RETURN(const SampleDecoder decoder, RawDecoder(input, path, options));
  return OpenRaw(path, decoder);
}

}  // namespace

std::vector<std::string> UsedOptions::DescribeOthers(const InputOptions& given) const {
  std::vector<std::string> warnings;
  if (!raw && !given.format.empty())
    warnings.emplace_back("--format has no effect: it is for raw samples");
  if (!raw && given.channels != 1)
    warnings.emplace_back("--channels has no effect: it is for raw samples");
  if (!iq && given.iq)
    warnings.emplace_back(
        "--iq has no effect: it is for two real channels of audio, SigMF or raw samples");
  return warnings;
}

InputName InputName::Parse(const std::string& text) {
  std::error_code ignored;
  if (fs::exists(text, ignored)) return {text};
  for (size_t colon = text.find(':'); colon != std::string::npos;
       colon = text.find(':', colon + 1)) {
    const std::string path = text.substr(0, colon);
    if (fs::is_regular_file(path, ignored) || KindByExtension(path) < Kind::kNpy)
      return {path, text.substr(colon + 1)};
  }
  return {text};
}

std::vector<std::string> InputName::Files() const {
  return IsSigmf(path) ? SigmfFiles(path) : std::vector{path};
}

absl::StatusOr<InputFile> OpenInput(const Graph& graph, const InputSpec& input,
                                    const std::string& text, const InputOptions& options) {
  const InputName name = InputName::Parse(OrStandardInput(text));
  const Kind kind = KindOf(name, options);
  WK_ASSIGN_OR_RETURN(SampleFile file, OpenAs(kind, name, input, options));
  if (kind == Kind::kNpy || kind == Kind::kNpz) {
    file.source = WithPairsJoined(std::move(file.source), input);
  } else if (kind < Kind::kSigmf) {
    file.source = InTakenType(std::move(file.source), input, name.path);
  }
  if (kind == Kind::kMat || kind == Kind::kTable) FitColumns(file, graph, input);
  std::optional<Arrangement> arrangement = Arrangement::Apply(file, input.axes);
  const UsedOptions used = {kind == Kind::kRaw, file.is_paired};
  return InputFile{std::move(file), name, std::move(arrangement), used};
}

bool IsPipe(const std::string& path, const InputOptions& options) {
  std::error_code ignored;
  // A file that stands behind standard input can be searched, as some formats must be.
  if (path == "-")
    return !options.format.empty() || !fs::is_regular_file(OrStandardInput(path), ignored);
  return IsRadio(path) || fs::is_fifo(path, ignored) || fs::is_character_file(path, ignored);
}

absl::StatusOr<Pipe> OpenPipe(const InputSpec& input, const std::string& path,
                              const InputOptions& options) {
  const std::string name = path == "-" ? "standard input" : path;
  WK_ASSIGN_OR_RETURN(const auto file, path == "-" ? std::make_shared<OpenFile>(
                                                         os::Duplicate(os::kStandardInput), name)
                                                   : OpenFile::ForReading(path));
  const auto bytes = std::make_shared<FileBytes>(file);
  if (!options.format.empty() || RawFormatOf(path)) {
    WK_ASSIGN_OR_RETURN(const SampleDecoder decoder, RawDecoder(input, path, options));
    return Pipe{{bytes, decoder}, name, {true, decoder.intake.iq}};
  }
  if (os::IsTerminal(file->descriptor())) return NeedsFormat(name);
  WK_ASSIGN_OR_RETURN(const std::optional<SampleStream> audio,
                      Within(name, OpenAudioPipe(bytes, IntakeOf(input, options))));
  if (!audio) return NeedsFormat(name + " is empty or");
  return Pipe{*audio, name, {false, audio->decoder.intake.iq}};
}

absl::StatusOr<Pipe> OpenRadioPipe(const InputSpec& input, const std::string& path,
                                   const Tuning& tuning,
                                   const std::function<void(const std::string&)>& warn) {
  const auto named = [path, warn](const std::string& message) {
    if (warn) warn(path + ": " + message);
  };
  WK_ASSIGN_OR_RETURN(const SampleStream radio,
                      Within(path, OpenRadio(path.substr(kRadioPrefix.size()), tuning,
                                             IntakeOf(input, {}), named)));
  return Pipe{radio, path, {}, true};
}

absl::Status CheckRate(const InputSpec& input, const std::string& path,
                       std::optional<double> rate) {
  if (!rate || !input.rate || rate == input.rate) return absl::OkStatus();
  return Invalid(path, " has a sample rate of ", *rate, " Hz, but input '", input.name, "' needs ",
                 *input.rate, " Hz; resample it first, for example with: sox IN -r ", *input.rate,
                 " OUT");
}

Interest InterestIn(const std::string& path, const InputOptions& options) {
  const Kind kind = KindByExtension(path);
  if (kind <= Kind::kTable) return Interest::kIfAlone;
  if (HasFfmpegExtension(path) || kind == Kind::kMiniseed) return Interest::kUnlessTwinned;
  const bool is_wanted = kind == Kind::kUnknown ? !options.format.empty() && IsRawOfAnyFormat(path)
                                                : ExtensionOf(path) != ".sigmf-data";
  return is_wanted ? Interest::kAlways : Interest::kNone;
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
