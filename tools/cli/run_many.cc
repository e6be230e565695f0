// One graph on each file of a folder or a list.

#include <deque>
#include <future>
#include <mutex>
#include <set>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/cli/commands.h"
#include "wavekiln/tools/cli/guard.h"
#include "wavekiln/tools/cli/outputs.h"
#include "wavekiln/tools/cli/terminal.h"

namespace wavekiln::cli {
namespace {

namespace fs = std::filesystem;

fs::path Absolute(const fs::path& path) {
  std::error_code ignored;
  return fs::absolute(path, ignored).lexically_normal();
}
fs::path FileOf(const fs::path& input) { return Absolute(InputName::Parse(input).path); }

// Outputs are placed as these are under the root.
struct Corpus {
  fs::path root;
  std::vector<fs::path> files = {};
};

std::vector<fs::path> Wanted(std::map<Interest, std::vector<fs::path>> found) {
  std::vector<fs::path>& wanted = found[Interest::kAlways];
  std::vector<fs::path>& others = found[Interest::kIfAlone];
  std::set<fs::path> stems;
  for (fs::path path : wanted) stems.insert(path.replace_extension());
  for (const fs::path& path : found[Interest::kUnlessTwinned])
    (stems.contains(fs::path(path).replace_extension()) ? others : wanted).push_back(path);
  if (wanted.empty()) return others;
  if (!others.empty())
    Say(absl::StrCat("passed over ", others.size(), " beside the recordings, such as ",
                     std::ranges::min(others).string(), "; --list can name those"));
  return wanted;
}

absl::StatusOr<Corpus> ListFolder(const fs::path& folder, const fs::path& outputs,
                                  const InputOptions& options) {
  Corpus corpus = {Absolute(folder)};
  std::map<Interest, std::vector<fs::path>> found;
  std::error_code error;
  std::error_code ignored;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const bool is_hidden = absl::StartsWith(entry->path().filename().string(), ".");
    if (entry->is_directory(ignored)) {
      if (is_hidden || fs::equivalent(*entry, outputs, ignored)) entry.disable_recursion_pending();
    } else if (!is_hidden) {
      found[InterestIn(entry->path(), options)].push_back(*entry);
    }
  }
  if (error) return absl::ErrnoToStatus(error.value(), "cannot read all of " + folder.string());
  corpus.files = Wanted(std::move(found));
  if (corpus.files.empty())
    return Invalid(folder.string(), " has no file with the extension of a recording");
  std::ranges::sort(corpus.files);
  return corpus;
}

absl::StatusOr<Corpus> ReadList(const std::string& path) {
  WK_ASSIGN_OR_RETURN(const std::string text, ReadFile(OrStandardInput(path), int64_t{1} << 30));
  if (absl::StrContains(text, '\0'))
    return Invalid(path, " is not a list of files; save it as UTF-8 text, a name on each line");
  Corpus corpus;
  for (absl::string_view line : absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"),
                                               absl::ByAnyChar("\r\n"), absl::SkipWhitespace())) {
    const fs::path folder =
        FileOf(corpus.files.emplace_back(absl::StrCat(absl::StripAsciiWhitespace(line))))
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

std::vector<OutputFile> Named(std::vector<OutputFile> endings, const std::string& stem) {
  for (OutputFile& file : endings) file.path.insert(0, stem);
  return endings;
}

// Several files are under way at once, so that the host's work on one overlaps the device's on
// another.
class Batch {
 public:
  Batch(Job job, const JobOptions& options, const RunOptions& run, std::vector<Device> devices,
        std::vector<OutputFile> endings, std::string input)
      : job_(std::move(job)),
        options_(options),
        run_(run),
        devices_(std::move(devices)),
        endings_(std::move(endings)),
        input_(std::move(input)) {}

  absl::Status Run(const Corpus& corpus) {
    progress_.emplace("files", corpus.files.size());
    for (const fs::path& file : corpus.files) inputs_.Add(InputName::Parse(file));
    for (const auto& [name, file] : job_.files) inputs_.Add(file.name);
    inputs_.Add(run_.list);
    for (const fs::path& file : corpus.files)
      Plan(file, run_.outputs[0] / FileOf(file).lexically_relative(corpus.root));
    WorkInThreads(
        std::clamp<int64_t>(std::min<int64_t>(std::thread::hardware_concurrency() + 1,
                                              CeilDiv(std::ssize(waiting_), std::ssize(devices_))),
                            1, kMostThreads));
    waiting_ = std::move(too_large_);
    WorkInThreads(1);
    if (run_.stats) SayShares(devices_, files_, "files");
    if (skipped_ + failed_ < std::ssize(corpus.files)) {
      Job whole = job_;
      whole.used.Add(used_);
      WarnOfUnusedOptions(whole, options_, Named(endings_, "any"));
    }
    if (run_.stats) SayPeak(peak_);
    if (skipped_ > 0) Say(absl::StrCat("skipped ", skipped_, " that were finished"));
    return failed_ == 0 ? absl::OkStatus()
                        : Invalid(failed_, " of ", corpus.files.size(), " files failed");
  }

 private:
  static constexpr int64_t kMostThreads = 4;
  struct Item {
    fs::path path;
    std::vector<OutputFile> outputs;
  };

  void Plan(const fs::path& path, fs::path stem) {
    Item item = {path, Named(endings_, stem.replace_extension())};
    std::error_code ignored;
    bool is_finished = run_.skip_existing;
    for (const OutputFile& file : item.outputs) {
      for (const std::string& written : file.Files()) {
        if (inputs_.Contains(written) || !taken_.insert(written).second)
          return Report(path, Invalid("its output ", file.path,
                                      " would replace an input, or another's output"));
      }
      is_finished = is_finished && fs::exists(file.path, ignored);
    }
    skipped_ += is_finished ? 1 : 0;
    is_finished ? Report(path, absl::OkStatus()) : waiting_.push_back(std::move(item));
  }

  void Report(const fs::path& file, const absl::Status& status) {
    progress_->Show(++done_);
    if (status.ok()) return;
    ++failed_;
    Say(absl::StrCat((absl::StrContains(status.message(), file.string())
                          ? status
                          : Within(file.string(), status))
                         .message()));
  }

  // So many for each device.
  void WorkInThreads(int64_t count) {
    std::vector<std::future<int64_t>> peaks(count * devices_.size());
    for (size_t i = 0; i < peaks.size(); ++i)
      peaks[i] = std::async(std::launch::async, &Batch::Work, this, i % devices_.size(), count);
    std::vector<int64_t> totals(devices_.size());
    for (size_t i = 0; i < peaks.size(); ++i) totals[i % devices_.size()] += peaks[i].get();
    peak_ = std::max(peak_, std::ranges::max(totals));
  }

  // With one share of the memory. A file that needs more is left for later.
  int64_t Work(size_t device, int64_t shares) {
    BlockOptions options = BlockOptionsOf(job_);
    options.memory = options.memory.value_or(devices_[device].info().memory_bytes / 2) / shares;
    if (options.host_memory) *options.host_memory /= shares * std::ssize(devices_);
    options.on_notice = [this](const std::string& notice) {
      const std::lock_guard lock(mutex_);
      if (notices_.insert(notice).second) Say(notice);
    };
    Blockwise runner(*job_.graph, devices_[device], options);
    std::unique_lock lock(mutex_);
    while (!waiting_.empty()) {
      const Item item = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      Job job = job_;
      const absl::Status status = RunFile(item, job, runner);
      lock.lock();
      used_.Add(job.used);
      files_[device] += status.ok() ? 1 : 0;
      shares > 1 && absl::IsResourceExhausted(status) ? too_large_.push_back(item)
                                                      : Report(item.path, status);
    }
    return runner.peak_device_bytes();
  }

  absl::Status RunFile(const Item& item, Job& job, Blockwise& runner) const {
    for (const OutputFile& file : item.outputs) job.options.outputs.push_back(file.name);
    WK_RETURN_IF_ERROR(AddFile(job, input_, item.path, options_.input));
    std::error_code ignored;
    fs::create_directories(fs::path(item.outputs[0].path).parent_path(), ignored);
    WK_ASSIGN_OR_RETURN(Outputs outputs, Outputs::Open(item.outputs, job));
    runner.set_params(job.options.params);
    WK_RETURN_IF_ERROR(runner.Run(job.sources, outputs.Sinks(), input_));
    return outputs.Finish();
  }

  const Job job_;
  const JobOptions& options_;
  const RunOptions& run_;
  const std::vector<Device> devices_;
  const std::vector<OutputFile> endings_;
  const std::string input_;
  FileSet inputs_;
  std::set<std::string> taken_;
  int64_t peak_ = 0;
  int64_t skipped_ = 0;

  std::mutex mutex_;  // Guards those below while threads work.
  std::deque<Item> waiting_;
  std::deque<Item> too_large_;
  std::set<std::string> notices_;
  UsedOptions used_;
  std::vector<int64_t> files_ = std::vector<int64_t>(devices_.size());  // That each has done.
  std::optional<Progress> progress_;
  double done_ = 0;
  int64_t failed_ = 0;
};

}  // namespace

absl::Status RunMany(const JobOptions& options, const RunOptions& run) {
  if (!run.list.empty() && !options.file.empty())
    return Invalid("give ", options.file, " or --list, not both");
  if (run.outputs.size() != 1 ||
      (CheckExtension(run.outputs[0]).ok() && !fs::is_directory(run.outputs[0])))
    return Invalid(
        run.list.empty() ? options.file + " is a directory, and " : "",
        "many files need one folder for their outputs: add -o FOLDER, and choose their format with "
        "--as");
  JobOptions shared = options;
  shared.file.clear();
  WK_ASSIGN_OR_RETURN(Job job, LoadJob(shared));
  std::vector<std::string> open = NamesOf(InputsOf(*job.graph));
  std::erase_if(open, [&](const std::string& name) { return job.options.inputs.contains(name); });
  if (open.size() != 1)
    return Invalid("the files go to one input, but ", open.size(),
                   " have none; give the others with -i NAME=FILE");

  WK_ASSIGN_OR_RETURN(std::vector<OutputFile> endings, ParseEndings(*job.graph, run.formats));
  WK_ASSIGN_OR_RETURN(const Corpus corpus,
                      run.list.empty() ? ListFolder(options.file, run.outputs[0], options.input)
                                       : ReadList(run.list));
  std::error_code error;
  if (fs::create_directories(run.outputs[0], error); error)
    return absl::ErrnoToStatus(error.value(), "cannot make " + run.outputs[0]);
  WK_ASSIGN_OR_RETURN(const std::vector<Device> devices, OpenDevicesToRun(options.device));
  return Batch(std::move(job), options, run, devices, std::move(endings), open[0]).Run(corpus);
}

}  // namespace wavekiln::cli
