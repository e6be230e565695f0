// One graph on each file of a folder or a list.

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/cli/commands.h"
#include "wavekiln/tools/cli/outputs.h"
#include "wavekiln/tools/cli/terminal.h"

namespace wavekiln::cli {
namespace {

namespace fs = std::filesystem;

fs::path Absolute(const fs::path& path) {
  std::error_code ignored;
  return fs::absolute(path, ignored).lexically_normal();
}

// Outputs are placed as these are under the root.
struct Corpus {
  fs::path root;
  std::vector<fs::path> files = {};
};

absl::StatusOr<Corpus> ListFolder(const fs::path& folder, const fs::path& outputs,
                                  const InputOptions& options) {
  Corpus corpus = {Absolute(folder)};
  std::error_code error;
  std::error_code ignored;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const bool is_hidden = absl::StartsWith(entry->path().filename().string(), ".");
    if (entry->is_directory(ignored)) {
      if (is_hidden || fs::equivalent(*entry, outputs, ignored)) entry.disable_recursion_pending();
    } else if (!is_hidden && IsRecording(entry->path(), options)) {
      corpus.files.push_back(*entry);
    }
  }
  if (error) return absl::ErrnoToStatus(error.value(), "cannot read all of " + folder.string());
  if (corpus.files.empty())
    return Invalid(folder.string(), " has no file with the extension of a recording");
  std::ranges::sort(corpus.files);
  return corpus;
}

absl::StatusOr<Corpus> ReadList(const std::string& path) {
  WK_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, int64_t{1} << 30));
  if (absl::StrContains(text, '\0'))
    return Invalid(path, " is not a list of files; save it as UTF-8 text, a name on each line");
  Corpus corpus;
  for (absl::string_view line : absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"),
                                               absl::ByAnyChar("\r\n"), absl::SkipWhitespace())) {
    const fs::path folder =
        Absolute(corpus.files.emplace_back(absl::StrCat(absl::StripAsciiWhitespace(line))))
            .parent_path();
    if (corpus.root.empty()) corpus.root = folder;
    while (*folder.lexically_relative(corpus.root).begin() == "..")
      corpus.root = corpus.root.parent_path();
  }
  if (corpus.files.empty()) return Invalid(path, " lists no file");
  return corpus;
}

// Each path is what replaces a file's extension.
absl::StatusOr<std::vector<OutputFile>> ParseEndings(const Graph& graph,
                                                     const std::vector<std::string>& formats) {
  const std::vector<std::string> names = NamesOf(graph.data().outputs);
  std::vector<OutputFile> endings;
  for (const std::string& format : formats.empty() ? std::vector<std::string>{"npy"} : formats) {
    const size_t equals = format.rfind('=');
    const std::string extension =
        absl::StrCat(".", absl::StripPrefix(format.substr(equals + 1), "."));
    WK_RETURN_IF_ERROR(CheckExtension("*" + extension));
    for (const std::string& name :
         equals == std::string::npos ? names : std::vector{format.substr(0, equals)}) {
      if (std::ranges::count(names, name) == 0) return UnknownName("output", name, names);
      if (names.size() > 1 && absl::StrContains(name, '/'))
        return Invalid("the name of output '", name, "' cannot be part of a file's");
      endings.push_back({name, (names.size() > 1 ? "." + name : "") + extension});
    }
  }
  return endings;
}

class Batch {
 public:
  Batch(Job job, const JobOptions& options, const RunOptions& run, const Device& device,
        std::vector<OutputFile> endings)
      : job_(std::move(job)),
        options_(options),
        run_(run),
        endings_(std::move(endings)),
        runner_(*job_.graph, device, Interruptible(job_)) {}

  absl::Status Run(const Corpus& corpus, const std::string& input) {
    for (const fs::path& file : corpus.files) taken_.insert(Absolute(file));
    Progress progress("files", corpus.files.size());
    int64_t failed = 0;
    for (double done = 0; const fs::path& file : corpus.files) {
      const absl::Status status =
          RunFile(input, file, run_.outputs[0] / Absolute(file).lexically_relative(corpus.root));
      WK_RETURN_IF_ERROR(progress.Show(++done));
      if (status.ok()) continue;
      ++failed;
      Say(absl::StrCat((absl::StrContains(status.message(), file.string())
                            ? status
                            : Within(file.string(), status))
                           .message()));
    }
    if (run_.stats) SayPeak(runner_.peak_device_bytes());
    if (skipped_ > 0) Say(absl::StrCat("skipped ", skipped_, " that were finished"));
    return failed == 0 ? absl::OkStatus()
                       : Invalid(failed, " of ", corpus.files.size(), " files failed");
  }

 private:
  static BlockOptions Interruptible(const Job& job) {
    BlockOptions options = BlockOptionsOf(job);
    options.progress = [](double) { return CheckInterrupt(); };
    return options;
  }

  absl::Status RunFile(const std::string& input, const fs::path& path, fs::path stem) {
    std::vector<OutputFile> files = endings_;
    std::error_code error;
    stem.replace_extension();
    for (OutputFile& file : files) {
      file.path = stem.string() + file.path;
      if (!taken_.insert(Absolute(file.path)).second)
        return Invalid("its output ", file.path, " would replace an input, or another's output");
    }
    if (run_.skip_existing && std::ranges::all_of(files, [&](const OutputFile& file) {
          return fs::exists(file.path, error);
        })) {
      ++skipped_;
      return absl::OkStatus();
    }

    Job job = job_;
    for (const OutputFile& file : files) job.options.outputs.push_back(file.name);
    WK_RETURN_IF_ERROR(AddFile(job, input, path, options_.input));
    if (job.pipe) return Invalid("a pipe cannot be one of many files");
    fs::create_directories(stem.parent_path(), error);
    WK_ASSIGN_OR_RETURN(Outputs outputs, Outputs::Open(files, job));
    runner_.set_params(job.options.params);
    WK_RETURN_IF_ERROR(runner_.Run(job.sources, outputs.Sinks(), input));
    return outputs.Finish();
  }

  const Job job_;
  const JobOptions& options_;
  const RunOptions& run_;
  const std::vector<OutputFile> endings_;
  Blockwise runner_;
  std::set<fs::path> taken_;
  int64_t skipped_ = 0;
};

}  // namespace

absl::Status RunMany(const JobOptions& options, const RunOptions& run) {
  if (!run.list.empty() && !options.file.empty())
    return Invalid("give ", options.file, " or --list, not both");
  if (run.outputs.size() != 1 ||
      (CheckExtension(run.outputs[0]).ok() && !fs::is_directory(run.outputs[0])))
    return Invalid(
        run.list.empty() ? options.file + " is a directory, and " : "", "many files need one folder for their outputs: add -o FOLDER, and choose their format with "
        "--as");
  JobOptions shared = options;
  shared.file.clear();
  WK_ASSIGN_OR_RETURN(Job job, LoadJob(shared));
  std::vector<std::string> open = NamesOf(InputsOf(*job.graph));
  std::erase_if(open, [&](const std::string& name) { return job.options.inputs.contains(name); });
  if (open.size() != 1 || job.pipe)
    return Invalid("the files go to one input, but ", open.size(),
                   " have none; give the others with -i NAME=FILE");

  WK_ASSIGN_OR_RETURN(std::vector<OutputFile> endings, ParseEndings(*job.graph, run.formats));
  WK_ASSIGN_OR_RETURN(const Corpus corpus,
                      run.list.empty() ? ListFolder(options.file, run.outputs[0], options.input)
                                       : ReadList(run.list));
  std::error_code error;
  if (fs::create_directories(run.outputs[0], error); error)
    return absl::ErrnoToStatus(error.value(), "cannot make " + run.outputs[0]);
  WK_ASSIGN_OR_RETURN(const Device device, OpenDevice(options.device));
  return Batch(std::move(job), options, run, device, std::move(endings)).Run(corpus, open[0]);
}

}  // namespace wavekiln::cli
