#include "wavekiln/tools/cli/outputs.h"

#include <set>

#include "absl/strings/match.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/stream/spool.h"
#include "wavekiln/tools/cli/formats.h"
#include "wavekiln/tools/cli/terminal.h"
#include "wavekiln/tools/cli/timeline.h"
#include "wavekiln/tools/io/sigmf.h"
#include "wavekiln/tools/jobs/fitting.h"

namespace wavekiln::cli {
namespace {

bool TakesDatasets(const std::string& path) { return HasExtension(path, ".h5 .hdf5"); }

OutputOpener OpenerFor(const std::string& path) {
  const std::map<std::string, OutputOpener> openers = {
      {".npy", OpenArray},         {".csv", OpenTable},   {".tif", OpenStack},
      {".tiff", OpenStack},        {".png", OpenPicture}, {".svg", OpenPicture},
      {".wav", OpenWav},           {".raw", OpenSamples}, {".sigmf-meta", OpenSamples},
      {".sigmf-data", OpenSamples}};
  if (path.empty()) return OpenSummary;
  if (TakesDatasets(path)) return OpenArray;
  if (path == "-" || RawFormatOf(path)) return OpenSamples;
  const auto found = openers.find(ExtensionOf(path));
  return found != openers.end() ? found->second : nullptr;
}

std::string Canonical(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
}

// Puts the axes of a result in the order of the picture that it is of.
class InFileOrder : public Output {
 public:
  InFileOrder(Arrangement arrangement, std::unique_ptr<Output> output)
      : arrangement_(std::move(arrangement)), output_(std::move(output)) {}

  absl::Status Write(const Region& region, const Tensor& block) override {
    return output_->Write(arrangement_.Restored(region), arrangement_.Restored(block));
  }
  absl::Status Close() override { return output_->Close(); }

 private:
  Arrangement arrangement_;
  std::unique_ptr<Output> output_;
};

class InFloat32 : public Output {
 public:
  explicit InFloat32(std::unique_ptr<Output> output) : output_(std::move(output)) {
    in_order_along = output_->in_order_along;
  }

  absl::Status Write(const Region& region, const Tensor& block) override {
    WK_ASSIGN_OR_RETURN(const Tensor wide, ConvertedTo(DType::kFloat32, block));
    return output_->Write(region, wide);
  }
  absl::Status Close() override { return output_->Close(); }

 private:
  std::unique_ptr<Output> output_;
};

// Of the files, only NPY gets halves as they are.
absl::StatusOr<std::unique_ptr<Output>> OpenFormat(OutputRequest request) {
  const std::string& path = request.file.path;
  if (!IsHalf(request.type.dtype) || path.empty() || HasExtension(path, ".npy"))
    return OpenerFor(path)(request);
  request.type.dtype = DType::kFloat32;
  WK_ASSIGN_OR_RETURN(std::unique_ptr<Output> output, OpenerFor(path)(request));
  return std::make_unique<InFloat32>(std::move(output));
}

absl::StatusOr<std::unique_ptr<Output>> OpenOutput(OutputRequest request) {
  const OutputOpener open = OpenerFor(request.file.path);
  const InputFile* picture = MainFileOf(request.job);
  if (picture == nullptr || !picture->arrangement ||
      !picture->arrangement->Covers(request.type.shape) || open == OpenPicture || open == OpenWav ||
      open == OpenSamples)
    return OpenFormat(request);
  request.type.shape = picture->arrangement->Restored(request.type.shape);
  WK_ASSIGN_OR_RETURN(std::unique_ptr<Output> output, OpenFormat(request));
  return std::make_unique<InFileOrder>(*picture->arrangement, std::move(output));
}

// Holds the blocks of a pipe's result until its shape is known.
class Deferred : public Output {
 public:
  Deferred(OutputFile file, const Job& job, PendingFiles& pending)
      : file_(std::move(file)), job_(job), pending_(pending) {}

  absl::Status Write(const Region& region, const Tensor& block) override {
    return spool_.Write(region, block);
  }

  absl::Status Close() override {
    WK_ASSIGN_OR_RETURN(const Signature signature, CheckJob(job_));
    const TensorType& type = signature.outputs.at(file_.name);
    WK_ASSIGN_OR_RETURN(output_, OpenFormat({file_, job_, type, pending_}));
    if (output_->in_order_along && type.elements() > 0) {
      WK_ASSIGN_OR_RETURN(const Tensor whole, spool_.Read(Region::Whole(type.shape)));
      WK_RETURN_IF_ERROR(output_->Write(Region::Whole(type.shape), whole));
    } else {
      WK_RETURN_IF_ERROR(spool_.Replay(std::bind_front(&Output::Write, output_.get())));
    }
    return output_->Close();
  }

 private:
  OutputFile file_;
  const Job& job_;
  PendingFiles& pending_;
  Spool spool_;
  std::unique_ptr<Output> output_;
};

absl::StatusOr<std::unique_ptr<Output>> OpenForPipe(const OutputFile& file, const Job& job,
                                                    PendingFiles& pending) {
  const OutputOpener open = OpenerFor(file.path);
  const absl::StatusOr<TensorType> type = TypeForLength(job, file.name, kLongRecording);
  if ((open == OpenWav || open == OpenSamples) && type.ok())
    return OpenFormat({file, job, *type, pending});
  if (!file.path.empty() && file.path != "-")
    WK_RETURN_IF_ERROR(PendingFile::Create(file.path).status());
  return std::make_unique<Deferred>(file, job, pending);
}

// A short graph can ask for terabytes, and should not fill the disk to find out.
absl::Status CheckSpace(const OutputFile& file, const TensorType& type) {
  const OutputOpener open = OpenerFor(file.path);
  if (open == OpenSummary || open == OpenPicture || file.path == "-") return absl::OkStatus();
  const int64_t least = open == OpenArray || open == OpenStack ? type.bytes() : type.elements();
  std::error_code ignored;
  const std::optional<int64_t> free =
      FreeBytes(std::filesystem::absolute(file.path, ignored).parent_path());
  if (least <= free.value_or(least)) return absl::OkStatus();
  return PastLimit("output '", file.name, "' is ", ToString(type), " and takes at least ",
                   FormatBytes(least), ", but the disk has ", FormatBytes(*free), " free");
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
  return Invalid(
      "cannot write ", path,
      ": an output's name must end in .npy, .h5, .csv, .wav, .tif, .png, .svg, .sigmf-meta, "
      ".raw, or a format of samples such as .cf32");
}

std::vector<std::string> OutputFile::Files() const {
  if (path.empty() || path == "-") return {};
  if (!IsSigmf(path)) return {Canonical(path)};
  std::filesystem::path pair = path;
  return {Canonical(pair.replace_extension(".sigmf-data")),
          Canonical(pair.replace_extension(".sigmf-meta"))};
}

absl::StatusOr<std::vector<OutputFile>> ParseOutputs(const Graph& graph,
                                                     const std::vector<std::string>& texts) {
  std::vector<OutputFile> files;
  std::set<std::pair<std::string, std::string>> taken;  // Files, and datasets in them.
  for (const std::string& text : texts) {
    WK_ASSIGN_OR_RETURN(const auto named,
                        SplitNamed(text, "output", NamesOf(graph.data().outputs)));
    OutputFile& file = files.emplace_back(OutputFile{named.first, named.second});
    if (const InputName parts = InputName::Parse(file.path); TakesDatasets(parts.path))
      file = {file.name, parts.path, parts.member};
    WK_RETURN_IF_ERROR(CheckExtension(file.path));
    const std::string dataset = TakesDatasets(file.path) ? file.member.value_or(file.name) : "";
    if (!taken
             .emplace(file.path == "-" ? "-" : file.Files()[0],
                      (std::filesystem::path("/") / dataset).lexically_normal())
             .second)
      return Invalid(named.second, " is named as an output twice");
  }
  return files;
}

void WarnOfUnusedOptions(const Job& job, const JobOptions& options,
                         const std::vector<OutputFile>& files) {
  const auto any = [&](absl::string_view extensions) {
    return std::ranges::any_of(files, [&](const OutputFile& file) {
      return HasExtension(file.path == "-" ? "-.raw" : file.path, extensions);
    });
  };
  const bool writes_rate = any(".wav .sigmf-meta .sigmf-data .h5 .hdf5");
  if (job.output_format && !any(".wav .sigmf-meta .sigmf-data .raw"))
    Say("warning: --output-format has no effect: it is for WAV, SigMF, .raw and -");
  if (job.output_rate && !writes_rate)
    Say("warning: --output-rate has no effect: it is for WAV, SigMF and HDF5");
  if (job.with_axes && !any(".csv")) Say("warning: --axes has no effect: it is for CSV");
  const bool is_live = !job.pipes.empty() && std::ranges::count(files, "-", &OutputFile::path) > 0;
  WarnOfUnusedOptions(
      job, options,
      writes_rate || is_live || options.block_seconds || any(".png .svg") || job.with_axes);
}

absl::StatusOr<PendingFile*> PendingFiles::Add(const std::string& path, bool keeps) {
  const std::string key = Canonical(path);
  if (files_.contains(key)) return &files_.at(key);
  WK_ASSIGN_OR_RETURN(PendingFile file, PendingFile::Create(path));
  std::error_code error;
  if (keeps && std::filesystem::exists(path, error))
    std::filesystem::copy_file(path, file.PathWhileOpen(),
                               std::filesystem::copy_options::overwrite_existing, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot write " + path);
  return &files_.emplace(key, std::move(file)).first->second;
}

absl::Status PendingFiles::Commit() {
  const auto held = HoldOffSignals();
  for (auto& [path, file] : files_) WK_RETURN_IF_ERROR(file.Commit());
  return absl::OkStatus();
}

absl::StatusOr<Outputs> Outputs::Open(const std::vector<OutputFile>& files, const Job& job) {
  WK_ASSIGN_OR_RETURN(const Signature signature, job.pipes.empty() ? CheckJob(job) : Signature());
  for (const auto& [name, type] : signature.inputs) {
    if (!job.sources.contains(name))
      return Invalid("input '", name, "' needs a file: add -i ", name, "=FILE");
  }
  Outputs outputs;
  PendingFiles& pending = *outputs.pending_;
  for (const OutputFile& file : files) {
    if (file.member) WK_RETURN_IF_ERROR(pending.Add(file.path, /*keeps=*/true).status());
  }
  for (const OutputFile& file : files) {
    if (job.pipes.empty())
      WK_RETURN_IF_ERROR(About(file, CheckSpace(file, signature.outputs.at(file.name))));
    auto output = !job.pipes.empty()
                      ? OpenForPipe(file, job, pending)
                      : OpenOutput({file, job, signature.outputs.at(file.name), pending});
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
  return pending_->Commit();
}

}  // namespace wavekiln::cli
