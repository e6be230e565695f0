#include "wavekiln/tools/cli/outputs.h"

#include <set>

#include "absl/strings/match.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/stream/spool.h"
#include "wavekiln/tools/cli/formats.h"
#include "wavekiln/tools/cli/terminal.h"
#include "wavekiln/tools/cli/timeline.h"

namespace wavekiln::cli {
namespace {

OutputOpener OpenerFor(const std::string& path) {
  const std::map<std::string, OutputOpener> openers = {
      {".npy", OpenArray},         {".csv", OpenTable},   {".tif", OpenStack},
      {".tiff", OpenStack},        {".png", OpenPicture}, {".svg", OpenPicture},
      {".wav", OpenWav},           {".raw", OpenSamples}, {".sigmf-meta", OpenSamples},
      {".sigmf-data", OpenSamples}};
  if (path.empty()) return OpenSummary;
  if (path == "-" || RawFormatOf(path)) return OpenSamples;
  const auto found = openers.find(ExtensionOf(path));
  return found != openers.end() ? found->second : nullptr;
}

// Holds the blocks of a pipe's result until its shape is known.
class Deferred : public Output {
 public:
  Deferred(OutputFile file, const Job& job) : file_(std::move(file)), job_(job) {}

  absl::Status Write(const Region& region, const Tensor& block) override {
    return spool_.Write(region, block);
  }

  absl::Status Close() override {
    WK_ASSIGN_OR_RETURN(const Signature signature, CheckJob(job_));
    const TensorType& type = signature.outputs.at(file_.name);
    WK_ASSIGN_OR_RETURN(output_, OpenerFor(file_.path)({file_, job_, type}));
    if (output_->in_order_along && type.elements() > 0) {
      WK_ASSIGN_OR_RETURN(const Tensor whole, spool_.Read(Region::Whole(type.shape)));
      WK_RETURN_IF_ERROR(output_->Write(Region::Whole(type.shape), whole));
    } else {
      WK_RETURN_IF_ERROR(spool_.Replay(std::bind_front(&Output::Write, output_.get())));
    }
    return output_->Close();
  }

  absl::Status Commit() override { return output_->Commit(); }

 private:
  OutputFile file_;
  const Job& job_;
  Spool spool_;
  std::unique_ptr<Output> output_;
};

absl::StatusOr<std::unique_ptr<Output>> OpenForPipe(const OutputFile& file, const Job& job) {
  const OutputOpener open = OpenerFor(file.path);
  const absl::StatusOr<TensorType> type = TypeForLength(job, file.name, kLongRecording);
  if ((open == OpenWav || open == OpenSamples) && type.ok()) return open({file, job, *type});
  if (!file.path.empty() && file.path != "-")
    WK_RETURN_IF_ERROR(PendingFile::Create(file.path).status());
  return std::make_unique<Deferred>(file, job);
}

// A short graph can ask for terabytes, and should not fill the disk to find out.
absl::Status CheckSpace(const OutputFile& file, const TensorType& type) {
  const OutputOpener open = OpenerFor(file.path);
  if (open == OpenSummary || open == OpenPicture || file.path == "-") return absl::OkStatus();
  const int64_t least = open == OpenArray || open == OpenStack ? type.bytes() : type.elements();
  std::error_code error;
  const auto free =
      std::filesystem::space(std::filesystem::absolute(file.path, error).parent_path(), error).free;
  // Some file systems report nothing.
  if (error || free == 0 || static_cast<uint64_t>(least) <= free) return absl::OkStatus();
  return PastLimit("output '", file.name, "' is ", ToString(type), " and takes at least ",
                   FormatBytes(least), ", but the disk has ",
                   FormatBytes(static_cast<int64_t>(free)), " free");
}

// An error of the system names the file by itself.
absl::Status About(const OutputFile& file, const absl::Status& status) {
  return absl::StrContains(status.message(), file.path) && file.path != "-"
             ? status
             : Within(file.path == "-" ? "standard output" : file.path, status);
}

}  // namespace

absl::Status CheckExtension(const std::string& path) {
  if (!path.empty() && OpenerFor(path) != nullptr) return absl::OkStatus();
  return Invalid("cannot write ", path,
                 ": an output's name must end in .npy, .csv, .wav, .tif, .png, .svg, .sigmf-meta, "
                 ".raw, or a format of samples such as .cf32");
}

absl::StatusOr<std::vector<OutputFile>> ParseOutputs(const Graph& graph,
                                                     const std::vector<std::string>& texts) {
  std::vector<OutputFile> files;
  std::set<std::filesystem::path> paths;
  for (const std::string& text : texts) {
    WK_ASSIGN_OR_RETURN(const auto named,
                        SplitNamed(text, "output", NamesOf(graph.data().outputs)));
    const auto& [name, path] = named;
    WK_RETURN_IF_ERROR(CheckExtension(path));
    std::error_code ignored;
    if (!paths
             .insert(std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored),
                                                       ignored))
             .second)
      return Invalid(path, " is named as an output twice");
    files.push_back({name, path});
  }
  return files;
}

absl::StatusOr<PendingFile*> Output::AddFile(const std::string& path) {
  WK_ASSIGN_OR_RETURN(PendingFile file, PendingFile::Create(path));
  return &files_.emplace_back(std::move(file));
}

absl::Status Output::Commit() {
  for (PendingFile& file : files_) WK_RETURN_IF_ERROR(file.Commit());
  return absl::OkStatus();
}

absl::StatusOr<Outputs> Outputs::Open(const std::vector<OutputFile>& files, const Job& job) {
  WK_ASSIGN_OR_RETURN(const Signature signature, job.pipe ? Signature() : CheckJob(job));
  for (const auto& [name, type] : signature.inputs) {
    if (!job.sources.contains(name))
      return Invalid("input '", name, "' needs a file: add -i ", name, "=FILE");
  }
  Outputs outputs;
  for (const OutputFile& file : files) {
    if (!job.pipe)
      WK_RETURN_IF_ERROR(About(file, CheckSpace(file, signature.outputs.at(file.name))));
    auto output = job.pipe ? OpenForPipe(file, job)
                           : OpenerFor(file.path)({file, job, signature.outputs.at(file.name)});
    WK_RETURN_IF_ERROR(About(file, output.status()));
    outputs.outputs_.emplace_back(file, *std::move(output));
  }
  return outputs;
}

SinkMap Outputs::Sinks() const {
  SinkMap sinks;
  for (const auto& [file, output] : outputs_) {
    TensorSink& sink = sinks[file.name];
    if (output->in_order_along) sink.in_order_along = output->in_order_along;
    sink.write = [earlier = sink.write, file = file, to = output.get()](const Region& region,
                                                                        const Tensor& block) {
      if (earlier) WK_RETURN_IF_ERROR(earlier(region, block));
      return About(file, to->Write(region, block));
    };
  }
  return sinks;
}

absl::Status Outputs::Finish() {
  for (const auto& [file, output] : outputs_) WK_RETURN_IF_ERROR(About(file, output->Close()));
  WK_RETURN_IF_ERROR(CheckInterrupt());
  for (const auto& [file, output] : outputs_) WK_RETURN_IF_ERROR(output->Commit());
  return absl::OkStatus();
}

}  // namespace wavekiln::cli
