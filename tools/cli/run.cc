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
absl::StatusOr<int64_t> RunFiles(const Job& job, const Device& device, const SinkMap& sinks) {
  const std::optional<std::string> recording = RecordingOf(job);
  const double samples =
      recording ? static_cast<double>(job.options.inputs.at(*recording).elements()) : 1;
  Progress progress("samples", samples);
  BlockOptions options = BlockOptionsOf(job);
  options.progress = [&](double share) {
    progress.Show(share * samples);
    return absl::OkStatus();
  };
  Blockwise runner(*job.graph, device, options);
  WK_RETURN_IF_ERROR(runner.Run(job.sources, sinks));
  return runner.peak_device_bytes();
}

// Blocks are short only if somebody is listening.
absl::StatusOr<int64_t> RunPipe(Job& job, const Device& device, const SinkMap& sinks,
                                const std::vector<OutputFile>& files) {
  constexpr double kLiveSeconds = 0.04;
  const auto& [input, pipe] = *job.pipe;
  const auto listener = std::ranges::find(files, "-", &OutputFile::path);
  const int64_t block =
      listener == files.end()
          ? 0
          : std::llround(std::max(SampleRateOf(job).value_or(1e5) * kLiveSeconds, 1.0));
  LiveOptions options = {input, pipe.decoder.TypeFor(block), job.sources, sinks,
                         BlockOptionsOf(job)};
  WK_ASSIGN_OR_RETURN(LiveRun run, LiveRun::Create(*job.graph, device, options));
  if (listener != files.end() && !run.IsLive(listener->name))
    Say("output '" + listener->name + "' comes once the input has ended");

  Progress progress("samples", std::nullopt);
  int64_t received = 0;
  WK_RETURN_IF_ERROR(ReadPipe(pipe, [&](const Tensor& samples) {
    progress.Show(static_cast<double>(received += samples.shape().back()));
    return run.Push(samples);
  }));
  job.options.inputs[input] = pipe.decoder.TypeFor(received);
  WK_RETURN_IF_ERROR(run.Finish());
  return run.peak_device_bytes();
}

}  // namespace

absl::Status Run(const JobOptions& options, const RunOptions& run) {
  CatchSignals();
  std::error_code ignored;
  if (!run.list.empty() || std::filesystem::is_directory(options.file, ignored))
    return RunMany(options, run);
  if (!run.formats.empty() || run.skip_existing)
    return Invalid("--as and --skip-existing are for a folder or a --list of files");

  WK_ASSIGN_OR_RETURN(Job job, LoadJob(options, /*takes_pipe=*/true));
  WK_ASSIGN_OR_RETURN(std::vector<OutputFile> files, ParseOutputs(*job.graph, run.outputs));
  WK_RETURN_IF_ERROR(CheckNothingIsLost(files, job));
  WarnOfUnusedOptions(job, options, files);
  for (const OutputFile& file : files) job.options.outputs.push_back(file.name);
  for (const std::string& name :
       files.empty() ? NamesOf(job.graph->data().outputs) : std::vector<std::string>())
    files.push_back({name, ""});
  WK_ASSIGN_OR_RETURN(Outputs outputs, Outputs::Open(files, job));
  WK_ASSIGN_OR_RETURN(const Device device, OpenDevice(options.device));
  WK_ASSIGN_OR_RETURN(const int64_t peak, job.pipe ? RunPipe(job, device, outputs.Sinks(), files)
                                                   : RunFiles(job, device, outputs.Sinks()));
  if (run.stats) SayPeak(peak);
  return outputs.Finish();
}

}  // namespace wavekiln::cli
