#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/stream/live.h"
#include "wavekiln/tools/cli/commands.h"
#include "wavekiln/tools/cli/guard.h"
#include "wavekiln/tools/cli/outputs.h"
#include "wavekiln/tools/cli/pipe.h"
#include "wavekiln/tools/cli/terminal.h"
#include "wavekiln/tools/cli/timeline.h"

namespace wavekiln::cli {
namespace {

// Both give the peak of device memory.
absl::StatusOr<int64_t> RunFiles(const Job& job, const DeviceOptions& on, const SinkMap& sinks,
                                 bool stats) {
  WK_ASSIGN_OR_RETURN(const std::vector<Device> devices, OpenDevicesToRun(on));
  const std::optional<std::string> recording = RecordingOf(job);
  const double samples =
      recording ? static_cast<double>(job.options.inputs.at(*recording).elements()) : 1;
  Progress progress("samples", samples);
  BlockOptions options = BlockOptionsOf(job);
  options.progress = [&](double share) {
    progress.Show(share * samples);
    return absl::OkStatus();
  };
  Blockwise runner(*job.graph, devices[0], {devices.begin() + 1, devices.end()}, options);
  WK_RETURN_IF_ERROR(runner.Run(job.sources, sinks));
  if (stats) SayShares(devices, runner.blocks_by_device(), "blocks");
  return runner.peak_device_bytes();
}

// With a block of 0 samples, that is left to the memory. Several pipes need one for their rates.
LiveOptions LiveOptionsOf(const Job& job, const SinkMap& sinks, int64_t block) {
  const auto& [input, first] = job.pipes[0];
  const std::map<std::string, int64_t> ticks = TicksOf(job);
  const int64_t count = CeilDiv(block == 0 && ticks.size() > 1 ? 1 << 18 : block, ticks.at(input));
  LiveOptions options = {input, first.decoder.TypeFor(count * ticks.at(input)), job.sources, sinks,
                         BlockOptionsOf(job)};
  for (const auto& [name, pipe] : std::span(job.pipes).subspan(1))
    options.more_blocks.emplace(name, pipe.decoder.TypeFor(count * ticks.at(name)));
  return options;
}

// Blocks are short only if somebody is listening, or if a radio cannot wait.
absl::StatusOr<int64_t> RunPipes(Job& job, const DeviceOptions& on, const SinkMap& sinks,
                                 const std::vector<OutputFile>& files,
                                 std::optional<double> seconds, std::optional<double> duration) {
  WK_ASSIGN_OR_RETURN(const Device device, OpenDevice(on));
  const auto listener = std::ranges::find(files, "-", &OutputFile::path);
  const bool has_radio =
      std::ranges::any_of(job.pipes, [](const auto& entry) { return entry.second.is_radio; });
  if (!seconds && (listener != files.end() || has_radio)) seconds = kUsualBlockSeconds;
  PipeOptions reading = {std::min(seconds.value_or(1), kUsualBlockSeconds) / 2};
  if (duration && !SampleRateOf(job)) return Invalid("--duration needs a sample rate; give --rate");
  const std::map<std::string, int64_t> ticks = TicksOf(job);
  for (const auto& [name, each] : duration ? ticks : std::map<std::string, int64_t>())
    reading.limits[name] = CeilDiv(BlockOf(job, *duration), ticks.at(job.pipes[0].first)) * each;

  LiveOptions options = LiveOptionsOf(job, sinks, seconds ? BlockOf(job, *seconds) : 0);
  if (seconds) options.run.on_notice = Say;
  WK_ASSIGN_OR_RETURN(LiveRun run, LiveRun::Create(*job.graph, device, options));
  if (listener != files.end() && !run.IsLive(listener->name))
    Say("output '" + listener->name + "' comes once the input has ended");
  if (has_radio) FinishOnInterrupt();

  Progress progress("samples", std::nullopt);
  std::map<std::string, int64_t> received;
  WK_RETURN_IF_ERROR(ReadPipes(job, reading, [&](const std::string& input, const Tensor& samples) {
    received[input] += samples.shape().back();
    progress.Show(static_cast<double>(received[options.input]));
    return run.PushTo(input, samples);
  }));
  for (const auto& [input, pipe] : job.pipes)
    job.options.inputs[input] = pipe.decoder.TypeFor(received[input]);
  WK_RETURN_IF_ERROR(run.Finish());
  return run.peak_device_bytes();
}

}  // namespace

absl::Status Run(const JobOptions& options, const RunOptions& run) {
  CatchSignals();
  std::error_code ignored;
  const auto warn_of_no_pipe = [&] {
    if (options.block_seconds || run.duration)
      Say("warning: --block and --duration have no effect: they are for pipes and radios");
  };
  if (!run.list.empty() || std::filesystem::is_directory(options.file, ignored)) {
    warn_of_no_pipe();
    return RunMany(options, run);
  }
  if (!run.formats.empty() || run.skip_existing)
    return Invalid("--as and --skip-existing are for a folder or a --list of files");

  WK_ASSIGN_OR_RETURN(Job job, LoadJob(options, /*takes_pipe=*/true));
  WK_ASSIGN_OR_RETURN(std::vector<OutputFile> files, ParseOutputs(*job.graph, run.outputs));
  WK_RETURN_IF_ERROR(CheckNothingIsLost(files, job));
  WarnOfUnusedOptions(job, options, files);
  if (job.pipes.empty()) warn_of_no_pipe();
  for (const OutputFile& file : files) job.options.outputs.push_back(file.name);
  for (const std::string& name :
       files.empty() ? NamesOf(job.graph->data().outputs) : std::vector<std::string>())
    files.push_back({name, ""});
  WK_ASSIGN_OR_RETURN(Outputs outputs, Outputs::Open(files, job));
  WK_ASSIGN_OR_RETURN(const int64_t peak,
                      job.pipes.empty() ? RunFiles(job, options.device, outputs.Sinks(), run.stats)
                                        : RunPipes(job, options.device, outputs.Sinks(), files,
                                                   options.block_seconds, run.duration));
  if (run.stats) SayPeak(peak);
  return outputs.Finish();
}

}  // namespace wavekiln::cli
