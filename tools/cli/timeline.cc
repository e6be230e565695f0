#include "wavekiln/tools/cli/timeline.h"

#include <cmath>

#include "wavekiln/graph/lower.h"
#include "wavekiln/graph/status.h"

namespace wavekiln::cli {
namespace {

// Other pipes keep pace with the recording. Beside a pipe, so does a file that must be as long.
absl::StatusOr<Program> ProgramForLength(const Job& job, const std::string& output,
                                         int64_t samples) {
  Bindings bindings = {{}, job.options.inputs, job.options.params, {output}};
  const std::string recording = *RecordingOf(job);
  const std::map<std::string, int64_t> ticks = TicksOf(job);
  bindings.inputs[recording].shape.back() = samples;
  for (const auto& [name, each] : ticks)
    bindings.inputs[name].shape.back() = samples / ticks.at(recording) * each;
  absl::StatusOr<Program> program = Lower(*job.graph, bindings);
  for (const auto& [name, source] : job.sources) {
    if (program.ok() || ticks.empty() || source.type.rank() == 0) continue;
    Bindings longer = bindings;
    longer.inputs[name].shape.back() = bindings.inputs[recording].shape.back();
    program = Lower(*job.graph, longer);
  }
  return program;
}

}  // namespace

std::optional<std::string> RecordingOf(const Job& job) {
  if (!job.pipes.empty()) return job.pipes[0].first;
  const auto largest = std::ranges::max_element(
      job.options.inputs, {}, [](const auto& input) { return input.second.elements(); });
  if (largest == job.options.inputs.end() || largest->second.rank() == 0) return std::nullopt;
  return largest->first;
}

const InputFile* MainFileOf(const Job& job) {
  const auto found = job.files.find(RecordingOf(job).value_or(""));
  return found != job.files.end() ? &found->second : nullptr;
}

std::optional<double> SampleRateOf(const Job& job) {
  const auto declared = job.graph->data().params.find("rate");
  if (job.rate || declared == job.graph->data().params.end() || !declared->second) return job.rate;
  // A default of 1 only says that time is counted in samples.
  return declared->second->AsNumber() > 1 ? declared->second->AsNumber() : std::nullopt;
}

int64_t BlockOf(const Job& job, double seconds) {
  return std::llround(std::clamp(SampleRateOf(job).value_or(1e5) * seconds, 1.0, 0x1p40));
}

absl::StatusOr<TensorType> TypeForLength(const Job& job, const std::string& output,
                                         int64_t samples) {
  WK_ASSIGN_OR_RETURN(const Program program, ProgramForLength(job, output, samples));
  return program.signature.outputs.at(output);
}

std::optional<Timeline> TimelineOf(const Job& job, const std::string& output) {
  const bool is_open =
      !job.pipes.empty() && job.options.inputs.at(job.pipes[0].first).elements() == 0;
  const absl::StatusOr<Program> program =
      is_open ? ProgramForLength(job, output, kLongRecording)
              : Lower(*job.graph, {{}, job.options.inputs, job.options.params, {output}});
  if (!program.ok() || !program->timelines.contains(output)) return std::nullopt;
  return program->timelines.at(output);
}

std::optional<Growth> GrowthOf(const Job& job, const std::string& output, const TensorType& type) {
  const std::optional<std::string> recording = RecordingOf(job);
  if (!recording) return std::nullopt;
  if (const std::optional<Timeline> line = TimelineOf(job, output); line && line->is_signal)
    return Growth{type.rank() - 1, static_cast<double>(1 / line->step), 1e-12};
  const absl::StatusOr<TensorType> first = TypeForLength(job, output, kLongRecording);
  const absl::StatusOr<TensorType> second = TypeForLength(job, output, 2 * kLongRecording);
  for (int axis = type.rank() - 1; axis >= 0; --axis) {
    if (!first.ok() || !second.ok()) {
      if (type.shape[axis] == job.options.inputs.at(*recording).shape.back())
        return Growth{axis, 1};
    } else if (second->shape[axis] > first->shape[axis]) {
      return Growth{axis,
                    static_cast<double>(second->shape[axis] - first->shape[axis]) / kLongRecording};
    }
  }
  return std::nullopt;
}

absl::StatusOr<double> RateOf(const Job& job, const std::optional<Growth>& growth) {
  if (job.output_rate) return *job.output_rate;
  const std::optional<double> rate = SampleRateOf(job);
  if (!rate) return Invalid("its sample rate is not known; give --rate or --output-rate");
  if (!growth)
    return Invalid("its sample rate does not follow from the input's; give --output-rate");
  const double derived = *rate * growth->ratio;
  return std::abs(derived - std::round(derived)) < growth->tolerance * derived ? std::round(derived)
                                                                               : derived;
}

}  // namespace wavekiln::cli
