#include "wavekiln/tools/cli/job.h"

#include <algorithm>
#include <iostream>

#include <set>
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "wavekiln/graph/graph_file.h"
#include "wavekiln/graph/host.h"
#include "wavekiln/graph/npy.h"
#include "wavekiln/graph/scalar.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/ops/standard.h"
#include "wavekiln/tools/graphs/builtin.h"
#include "wavekiln/tools/io/audio.h"
#include "wavekiln/tools/io/png.h"
#include "wavekiln/tools/io/tiff.h"

namespace wavekiln::cli {
namespace {

absl::StatusOr<Graph> OpenGraph(const std::string& name) {
  std::error_code ignored;
  const bool is_file = !ExtensionOf(name).empty() || absl::StrContains(name, '/') ||
                       (!BuiltinGraphs().contains(name) && std::filesystem::exists(name, ignored));
  return is_file ? LoadGraph(name, StandardOps()) : LoadBuiltinGraph(name);
}

// The input that [NAME=]VALUE names, and the value.
absl::StatusOr<std::pair<InputSpec, std::string>> FindInput(const Job& job,
                                                            const std::string& text) {
  std::vector<std::string> names;
  for (const auto& input : job.graph.data().inputs) names.push_back(input.spec.name);
  WK_ASSIGN_OR_RETURN(const auto named, SplitNamed(text, "input", names));
  if (job.options.inputs.contains(named.first))
    return Invalid("input '", named.first, "' is given twice");
  const auto position = std::find(names.begin(), names.end(), named.first) - names.begin();
  return std::pair(job.graph.data().inputs[position].spec, named.second);
}

DType FirstDType(const InputSpec& input) {
  return input.dtypes.empty() ? DType::kFloat32 : input.dtypes[0];
}

struct Loaded {
  Tensor tensor;
  std::optional<double> rate = {};
};

// Pixels are never scaled, but an input that takes only floats gets them as floats.
absl::StatusOr<Loaded> ReadPicture(const InputSpec& input, const std::string& path) {
  WK_ASSIGN_OR_RETURN(Tensor pixels, ExtensionOf(path) == ".png" ? ReadPng(path, input.mono)
                                                                 : ReadTiff(path, input.mono));
  if (input.dtypes.empty() || std::ranges::count(input.dtypes, pixels.dtype()) > 0 ||
      !IsFloating(FirstDType(input)))
    return Loaded{std::move(pixels)};
  Tensor floats(TensorType{FirstDType(input), pixels.shape()});
  std::byte* bytes = floats.mutable_bytes().data();
  for (int64_t i = 0, count = pixels.elements(); i < count; ++i)
    StoreScalar(Scalar::Complex(pixels.ComplexAt(i)), floats.dtype(), bytes, i);
  return Loaded{std::move(floats)};
}

absl::StatusOr<Loaded> ReadInput(const InputSpec& input, const std::string& path) {
  if (std::set<std::string>{".png", ".tif", ".tiff"}.contains(ExtensionOf(path)))
    return ReadPicture(input, path);
  if (ExtensionOf(path) == ".npy") {
    WK_ASSIGN_OR_RETURN(Tensor tensor, ReadNpy(path));
    for (const DType dtype : input.dtypes) {
      if (std::count(input.dtypes.begin(), input.dtypes.end(), tensor.dtype()) == 0)
        tensor = PairsAs(dtype, tensor);
    }
    return Loaded{std::move(tensor)};
  }
  const DType dtype = FirstDType(input) == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  WK_ASSIGN_OR_RETURN(Audio audio, ReadAudio(path, dtype, input.mono));
  const Shape shape = audio.samples.shape();
  if (shape[0] == 1 && !(input.shape && input.shape->size() == 2)) {
    WK_ASSIGN_OR_RETURN(audio.samples, audio.samples.As({dtype, {shape[1]}}));
  }
  return Loaded{std::move(audio.samples), audio.rate};
}

absl::Status AddFile(Job& job, const std::string& text, std::optional<double> forced_rate) {
  WK_ASSIGN_OR_RETURN(const auto found, FindInput(job, text));
  const auto& [input, path] = found;
  WK_ASSIGN_OR_RETURN(Loaded loaded, ReadInput(input, path));
  const std::optional<double> rate = forced_rate ? forced_rate : loaded.rate;
  if (rate && input.rate && rate != input.rate) {
    return Invalid(path, " has a sample rate of ", *rate, " Hz, but input '", input.name,
                   "' needs ", *input.rate, " Hz; resample it first, for example with: sox IN -r ",
                   *input.rate, " OUT");
  }
  if (rate && job.rate && rate != job.rate) {
    return Invalid(path, " has a sample rate of ", *rate, " Hz, but an earlier input has ",
                   *job.rate, " Hz; resample one, or say with --rate which the graph should use");
  }
  if (rate || input.rate) job.rate = rate ? rate : input.rate;
  job.options.inputs.emplace(input.name, loaded.tensor.type());
  job.data.emplace(input.name, std::move(loaded.tensor));
  return absl::OkStatus();
}

// A value that is not JSON is a word, such as a window's name.
Attrs ParseParams(const std::vector<std::string>& assignments) {
  Attrs params;
  for (const std::string& assignment : assignments) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(assignment, absl::MaxSplits('=', 1));
    params.insert_or_assign(parts.first, ParseAttr(parts.second).value_or(Attr(parts.second)));
  }
  return params;
}

}  // namespace

std::string ExtensionOf(const std::string& path) {
  return absl::AsciiStrToLower(std::filesystem::path(path).extension().string());
}

absl::StatusOr<std::pair<std::string, std::string>> SplitNamed(
    const std::string& text, const char* what, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (absl::StartsWith(text, name + "=")) return std::pair(name, text.substr(name.size() + 1));
  }
  // An equals sign is part of a file's name only after a slash, or if the file is there.
  std::error_code ignored;
  if (const size_t equals = text.find('=');
      equals < text.find('/') && !std::filesystem::exists(text, ignored)) {
    return UnknownName(what, text.substr(0, equals), names);
  }
  if (names.size() == 1) return std::pair(names[0], text);
  if (names.empty()) return Invalid("the graph has no ", what, " for ", text);
  return Invalid("say which ", what, " ", text, " is, as NAME=", text, "; the choices are ",
                 absl::StrJoin(names, ", "));
}

absl::StatusOr<TensorType> ParseShape(const std::string& text, DType fallback) {
  TensorType type = {fallback, {}};
  const size_t colon = text.find(':');
  if (colon != std::string::npos) {
    WK_ASSIGN_OR_RETURN(type.dtype, ParseDType(text.substr(0, colon)));
  }
  const std::string sizes = colon == std::string::npos ? text : text.substr(colon + 1);
  if (sizes.empty()) return type;
  for (const absl::string_view size : absl::StrSplit(sizes, absl::ByAnyChar("xX,"))) {
    if (!absl::SimpleAtoi(size, &type.shape.emplace_back())) {
      return Invalid("'", text, "' is not a shape such as 2x3 or complex64:2x3");
    }
  }
  return type;
}

absl::StatusOr<Job> LoadJob(const JobOptions& options) {
  WK_ASSIGN_OR_RETURN(Graph graph, OpenGraph(options.graph));
  Job job{std::move(graph), {.params = ParseParams(options.params), .fuse = !options.no_fuse}};
  const auto set_rate = job.options.params.find("rate");
  job.rate = set_rate != job.options.params.end() ? set_rate->second.AsNumber() : options.rate;
  const std::optional<double> forced_rate = job.rate;

  if (!options.file.empty()) WK_RETURN_IF_ERROR(AddFile(job, options.file, forced_rate));
  for (const std::string& text : options.inputs)
    WK_RETURN_IF_ERROR(AddFile(job, text, forced_rate));
  for (const std::string& text : options.shapes) {
    WK_ASSIGN_OR_RETURN(const auto found, FindInput(job, text));
    WK_ASSIGN_OR_RETURN(job.options.inputs[found.first.name],
                        ParseShape(found.second, FirstDType(found.first)));
  }
  if (job.rate) job.options.params.emplace("rate", *job.rate);
  // A default rate of 1 only says that time is counted in samples.
  const auto declared = job.graph.data().params.find("rate");
  if (!job.rate && declared != job.graph.data().params.end() && declared->second &&
      declared->second->AsNumber() > 1)
    job.rate = declared->second->AsNumber();
  job.output_rate = options.output_rate;
  return job;
}

absl::StatusOr<Signature> CheckJob(const Job& job) {
  return Infer(job.graph, {{}, job.options.inputs, job.options.params, job.options.outputs});
}

std::optional<std::string> RecordingOf(const Job& job) {
  const auto largest = std::ranges::max_element(
      job.options.inputs, {}, [](const auto& input) { return input.second.elements(); });
  if (largest == job.options.inputs.end() || largest->second.rank() == 0) return std::nullopt;
  return largest->first;
}

absl::StatusOr<double> RateOf(const Job& job, const std::string& output) {
  if (job.output_rate) return *job.output_rate;
  const std::optional<std::string> recording = RecordingOf(job);
  if (!job.rate || !recording)
    return Invalid("its sample rate is not known; give --rate or --output-rate");
  const auto length_for = [&](int64_t samples) {
    Bindings bindings = {{}, job.options.inputs, job.options.params, {output}};
    bindings.inputs[*recording].shape.back() = samples;
    const absl::StatusOr<Signature> signature = Infer(job.graph, bindings);
    return signature.ok() ? signature->outputs.at(output).shape.back() : -1;
  };
  const int64_t own = job.options.inputs.at(*recording).shape.back();
  constexpr int64_t kLong = int64_t{1} << 36;
  if (const int64_t first = length_for(kLong), second = length_for(2 * kLong);
      first >= 0 && second > first)
    return *job.rate * static_cast<double>(second - first) / kLong;
  if (length_for(own) == own) return *job.rate;
  return Invalid("its sample rate does not follow from the input's; give --output-rate");
}

absl::Status FillWithNoise(Job& job) {
  WK_ASSIGN_OR_RETURN(const Signature signature, CheckJob(job));
  for (int seed = 0; const auto& [name, type] : signature.inputs) {
    if (job.data.contains(name)) continue;
    job.data.emplace(name, IsFloating(type.dtype) ? Noise(type, ++seed) : Tensor(type));
  }
  return absl::OkStatus();
}

absl::StatusOr<CompiledJob> CompileJob(const Job& job, const std::string& selector) {
  WK_RETURN_IF_ERROR(CheckJob(job).status());
  WK_ASSIGN_OR_RETURN(Device device, Device::Open({.selector = selector}));
  WK_ASSIGN_OR_RETURN(Executable executable, Compile(job.graph, device, job.options));
  if (device.info().is_software()) {
    std::cerr << "wavekiln: running on " << device.info().name
              << ", a software device, not on a GPU\n";
  }
  return CompiledJob{std::move(device), std::move(executable)};
}

}  // namespace wavekiln::cli
