#include "wavekiln/tools/jobs/job.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "wavekiln/graph/graph_file.h"
#include "wavekiln/graph/host.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/ops/standard.h"
#include "wavekiln/tools/graphs/builtin.h"
#include "wavekiln/tools/jobs/quantities.h"

namespace wavekiln {
namespace {

absl::StatusOr<Graph> OpenGraph(const std::string& name) {
  std::error_code ignored;
  const bool is_file = name == "-" || !ExtensionOf(name).empty() || absl::StrContains(name, '/') ||
                       (!BuiltinGraphs().contains(name) && std::filesystem::exists(name, ignored));
  return is_file ? LoadGraph(OrStandardInput(name), StandardOps()) : LoadBuiltinGraph(name);
}

absl::StatusOr<InputSpec> OpenSpec(const Job& job, const std::string& name) {
  if (job.options.inputs.contains(name)) return Invalid("input '", name, "' is given twice");
  const std::vector<InputSpec> inputs = InputsOf(*job.graph);
  return *std::ranges::find(inputs, name, &InputSpec::name);
}

absl::Status NoteRate(Job& job, const InputSpec& input, const std::string& path,
                      std::optional<double> own) {
  const std::optional<double> rate = job.forced_rate ? job.forced_rate : own;
  WK_RETURN_IF_ERROR(CheckRate(input, path, rate));
  if (rate && job.rate && rate != job.rate) {
    return Invalid(path, " has a sample rate of ", *rate, " Hz, but an earlier input has ",
                   *job.rate, " Hz; resample one, or say with --rate which the graph should use");
  }
  if (rate || input.rate) job.rate = rate ? rate : input.rate;
  if (job.rate) job.options.params.emplace("rate", *job.rate);
  return absl::OkStatus();
}

void Warn(const Job& job, const std::string& message) {
  if (job.warn) job.warn(message);
}

// The graph's rate is that of the first.
absl::Status AddPipe(Job& job, const InputSpec& input, const std::string& path,
                     const InputOptions& options) {
  const auto is_standard = [](const auto& entry) { return entry.second.name == "standard input"; };
  if (path == "-" && std::ranges::any_of(job.pipes, is_standard))
    return Invalid("only one input can be standard input");
  const auto given = job.input_rates.find(input.name);
  Tuning tuning = job.tuning;
  tuning.rate = given != job.input_rates.end() ? given->second
                : job.forced_rate              ? job.forced_rate
                                               : input.rate;
  WK_ASSIGN_OR_RETURN(Pipe pipe, IsRadio(path) ? OpenRadioPipe(input, path, tuning, job.warn)
                                               : OpenPipe(input, path, options));
  if (!pipe.is_radio && (!pipe.rate || given != job.input_rates.end())) pipe.rate = tuning.rate;
  job.pipes.emplace_back(input.name, pipe);
  job.used.Add(pipe.used);
  job.options.inputs.emplace(input.name, pipe.decoder.TypeFor(0));
  if (job.pipes.size() > 1) {
    if (pipe.rate && !job.pipes[0].second.rate)
      return Invalid(pipe.name, " has a sample rate, but ", job.pipes[0].second.name,
                     " has none; give --rate");
    return CheckRate(input, pipe.name, pipe.rate);
  }
  if (pipe.is_radio || given != job.input_rates.end()) {
    job.rate = job.forced_rate = pipe.rate;
    job.options.params.insert_or_assign("rate", *pipe.rate);
  }
  return NoteRate(job, input, pipe.name, pipe.rate);
}

// Programs often label a stack's pages as channels or frames when nobody has told them otherwise.
void WarnOfLackingDepth(const Job& job) {
  const auto is_deep = [](const auto& input) {
    return input.second.rank() > 2 && input.second.shape.end()[-3] > 1;
  };
  for (const auto& [name, file] : job.files) {
    if (file.arrangement && file.arrangement->adds_depth &&
        std::ranges::any_of(job.options.inputs, is_deep))
      Warn(job, file.name.path + ": its axes are " + file.layout->axes +
                    ", so it has no depth, though another input has");
  }
}

bool NamesRate(const Attr& value) {
  const auto* list = value.get<Attr::List>();
  return list != nullptr ? std::ranges::any_of(*list, NamesRate) : value == Attr(Param{"rate"});
}

// `seen` has the subgraphs that do not.
bool ReadsRate(const GraphData& graph, std::set<const Graph*>& seen) {
  const auto in_node = [&](const GraphData::Node& node) {
    const Graph* body = node.op != nullptr ? node.op->body.get() : nullptr;
    return std::ranges::any_of(node.attrs,
                               [](const auto& attr) { return NamesRate(attr.second); }) ||
           std::ranges::any_of(
               node.inputs,
               [](const auto& in) { return in.index() == 1 && NamesRate(std::get<1>(in)); }) ||
           (body != nullptr && seen.insert(body).second && ReadsRate(body->data(), seen));
  };
  return graph.params.contains("rate") || std::ranges::any_of(graph.nodes, in_node) ||
         std::ranges::any_of(graph.inputs,
                             [](const auto& input) { return input.spec.rate.has_value(); });
}

// A value that is not JSON is a number such as 250k, or a word such as a window's name.
Attrs ParseParams(const std::vector<std::string>& assignments) {
  Attrs params;
  for (const std::string& assignment : assignments) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(assignment, absl::MaxSplits('=', 1));
    const std::optional<double> number = ParseHertz(parts.second);
    params.insert_or_assign(
        parts.first, ParseAttr(parts.second).value_or(number ? Attr(*number) : Attr(parts.second)));
  }
  return params;
}

}  // namespace

absl::StatusOr<std::pair<std::string, std::string>> SplitNamed(
    const std::string& text, const char* what, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (absl::StartsWith(text, name + "=")) return std::pair(name, text.substr(name.size() + 1));
  }
  if (IsRadio(text) && !names.empty()) return std::pair(names[0], text);
  // An equals sign is part of a file's name only after a slash, or if the file is there.
  std::error_code ignored;
  if (const size_t equals = text.find('=');
      equals < text.find('/') && !std::filesystem::exists(InputName::Parse(text).path, ignored)) {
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

std::vector<InputSpec> InputsOf(const Graph& graph) {
  std::vector<InputSpec> inputs;
  for (const GraphData::Input& input : graph.data().inputs) inputs.push_back(input.spec);
  return inputs;
}

absl::Status AddFile(Job& job, const std::string& input, const std::string& path,
                     const InputOptions& options) {
  WK_ASSIGN_OR_RETURN(const InputSpec spec, OpenSpec(job, input));
  if (IsPipe(path, options)) {
    if (!job.takes_pipe)
      return Invalid(
          "only run reads a pipe, and not as one of many files; give a file, or --shape");
    return AddPipe(job, spec, path, options);
  }
  WK_ASSIGN_OR_RETURN(const InputFile file, OpenInput(*job.graph, spec, path, options));
  for (const std::string& warning : file.warnings) Warn(job, path + ": " + warning);
  job.used.Add(file.used);
  job.options.inputs.emplace(input, file.source.type);
  job.sources.emplace(input, file.source);
  job.files.emplace(input, file);
  WarnOfLackingDepth(job);
  return NoteRate(job, spec, path, file.rate);
}

void WarnOfUnusedOptions(const Job& job, const JobOptions& options, bool output_uses_rate) {
  for (const std::string& warning : job.used.DescribeOthers(options.input)) Warn(job, warning);
  std::set<const Graph*> seen;
  const bool has_radio =
      std::ranges::any_of(job.pipes, [](const auto& entry) { return entry.second.is_radio; });
  if (!has_radio && (options.tuning.frequency || options.tuning.gain))
    Warn(job, "--frequency and --gain have no effect: they are for a radio");
  for (const auto& [name, rate] : job.input_rates) {
    if (!TicksOf(job).contains(name))
      Warn(job, "--input-rate has no effect on '" + name + "': it is for pipes");
  }
  if (has_radio || !job.input_rates.empty()) return;
  if (options.rate && options.rate != job.forced_rate) {
    Warn(job, "--rate has no effect, since --set gives the rate");
  } else if (options.rate && !output_uses_rate && job.files.size() + job.pipes.size() < 2 &&
             !ReadsRate(job.graph->data(), seen)) {
    Warn(job, "--rate has no effect: neither the graph nor an output asks for it");
  }
}

absl::StatusOr<Job> LoadJob(const JobOptions& options, bool takes_pipe) {
  std::optional<Model> model;
  if (Model::IsModel(options.graph)) {
    WK_ASSIGN_OR_RETURN(model, Model::Load(options.graph));
  }
  WK_ASSIGN_OR_RETURN(Graph graph, model ? model->AsGraph() : OpenGraph(options.graph));
  const std::vector<std::string> names = NamesOf(InputsOf(graph));
  Job job = {.graph = std::make_shared<Graph>(std::move(graph)),
             .model = model,
             .options = {.params = ParseParams(options.params), .fuse = !options.no_fuse},
             .takes_pipe = takes_pipe,
             .output_rate = options.output_rate,
             .with_axes = options.with_axes,
             .memory = options.memory,
             .host_memory = options.host_memory,
             .warn = options.warn,
             .tuning = options.tuning};
  for (const std::string& text : options.input_rates) {
    WK_ASSIGN_OR_RETURN(const auto named, SplitNamed(text, "input", names));
    if (!(ParseHertz(named.second) > 0))
      return Invalid("--input-rate: '", named.second, "' is not a positive number");
    job.input_rates[named.first] = *ParseHertz(named.second);
  }
  for (const std::string& warning : model ? model->warnings() : std::vector<std::string>())
    Warn(job, options.graph + ": " + warning);
  if (!options.output_format.empty()) {
    WK_ASSIGN_OR_RETURN(job.output_format, SampleFormat::Parse(options.output_format));
  }
  const auto set_rate = job.options.params.find("rate");
  job.rate = job.forced_rate =
      set_rate != job.options.params.end() ? set_rate->second.AsNumber() : options.rate;
  if (job.rate) job.options.params.emplace("rate", *job.rate);

  std::vector<std::string> files = options.inputs;
  if (!options.file.empty()) files.insert(files.begin(), options.file);
  for (const std::string& text : files) {
    WK_ASSIGN_OR_RETURN(const auto named, SplitNamed(text, "input", names));
    WK_RETURN_IF_ERROR(AddFile(job, named.first, named.second, options.input));
  }
  for (const std::string& text : options.shapes) {
    WK_ASSIGN_OR_RETURN(const auto named, SplitNamed(text, "input", names));
    WK_ASSIGN_OR_RETURN(const InputSpec spec, OpenSpec(job, named.first));
    WK_ASSIGN_OR_RETURN(job.options.inputs[spec.name], ParseShape(named.second, FirstDType(spec)));
  }
  if (model) job.graph = std::make_shared<Graph>(model->AsGraph(job.sources));
  return job;
}

absl::StatusOr<Job> LoadJobWithoutPipe(const JobOptions& options) {
  WK_ASSIGN_OR_RETURN(Job job, LoadJob(options));
  WarnOfUnusedOptions(job, options, false);
  return job;
}

absl::StatusOr<Job> LoadKnownJob(const JobOptions& options) {
  WK_ASSIGN_OR_RETURN(Job job, LoadJobWithoutPipe(options));
  WK_RETURN_IF_ERROR(CheckJob(job).status());
  return job;
}

absl::StatusOr<Signature> CheckJob(const Job& job) {
  return Infer(*job.graph, {{}, job.options.inputs, job.options.params, job.options.outputs});
}

absl::StatusOr<TensorMap> WholeInputs(const Job& job) {
  WK_ASSIGN_OR_RETURN(const Signature signature, CheckJob(job));
  TensorMap inputs;
  for (int seed = 0; const auto& [name, type] : signature.inputs) {
    if (job.sources.contains(name)) {
      WK_ASSIGN_OR_RETURN(inputs[name], job.sources.at(name).read(Region::Whole(type.shape)));
    } else {
      inputs[name] = IsFloating(type.dtype) ? Noise(type, ++seed) : Tensor(type);
    }
  }
  return inputs;
}

// Rates are taken to the nearest thousandth.
std::map<std::string, int64_t> TicksOf(const Job& job) {
  std::map<std::string, int64_t> ticks;
  int64_t common = 0;
  for (const auto& [name, pipe] : job.pipes) {
    const double rate = pipe.rate.value_or(job.pipes[0].second.rate.value_or(1));
    common = std::gcd(common, ticks[name] = std::llround(std::clamp(1000 * rate, 1.0, 1e15)));
  }
  for (auto& [name, samples] : ticks) samples /= common;
  return ticks;
}

BlockOptions BlockOptionsOf(const Job& job) {
  return {.params = job.options.params,
          .fuse = job.options.fuse,
          .memory = job.memory,
          .host_memory = job.host_memory};
}

}  // namespace wavekiln
