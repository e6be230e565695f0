// The command line's grammar, and its exit statuses.

#include <CLI/CLI.hpp>
#include <cmath>
#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/tools/cli/commands.h"
#include "wavekiln/tools/cli/terminal.h"
#include "wavekiln/tools/jobs/quantities.h"

namespace wavekiln::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongCommandLine = 2;

std::string CheckAssignment(const std::string& text) {
  return text.find('=') == std::string::npos ? "'" + text + "' is not PARAM=VALUE" : "";
}

std::string CheckShapeText(const std::string& text) {
  const auto shape = ParseShape(text.substr(text.rfind('=') + 1), DType::kFloat32);
  return absl::StrCat(shape.status().message());
}

std::string CheckFormat(const std::string& text) {
  return absl::StrCat(SampleFormat::Parse(text).status().message());
}

std::string CheckPositive(const std::string& text) {
  double value = 0;
  const bool is_positive = absl::SimpleAtod(text, &value) && std::isfinite(value) && value > 0;
  return is_positive ? "" : "'" + text + "' is not a positive number";
}

CLI::Validator Hertz() {
  const auto convert = [](std::string& text) {
    const std::optional<double> rate = ParseHertz(text);
    if (!(rate > 0)) return "'" + text + "' is not a positive number, such as 48000, 44.1k or 2.4M";
    text = absl::StrFormat("%.17g", *rate);
    return std::string();
  };
  return {convert, ""};
}

CLI::Validator Bytes() {
  const auto convert = [](std::string& text) {
    const std::optional<int64_t> bytes = ParseBytes(text);
    if (!bytes) return "'" + text + "' is not a size such as 64M or 1.5G";
    text = absl::StrCat(*bytes);
    return std::string();
  };
  return {convert, ""};
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "wavekiln " WAVEKILN_VERSION);
    app_.require_subcommand(1);
    app_.footer("Example:\n  wavekiln run logmel speech.wav -o mel.png -o mel.npy");
    job_.warn = [](const std::string& message) { Say("warning: " + message); };
    AddJobCommands();
    AddConvert();
    AddMultiply();
    AddDevice(Add("selftest", "Check every family of ops on a device, and print a report", "",
                  [this] { return RunSelfTest(job_.device); }));
    AddListings();
  }

  int Execute(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (argc > 1 && argv[1][0] != '-' && app_.get_subcommands().empty()) {
        std::cerr << "wavekiln: " << UnknownName("command", argv[1], KeysOf(actions_)).message()
                  << "\n";
        return kWrongCommandLine;
      }
      return app_.exit(error) == 0 ? 0 : kWrongCommandLine;
    }
    absl::Status status = actions_.at(app_.get_subcommands()[0]->get_name())();
    if (!std::cout.flush()) status.Update(absl::DataLossError("cannot write to standard output"));
    if (!status.ok()) std::cerr << "wavekiln: " << status.message() << "\n";
    return status.ok() ? 0 : kFailure;
  }

 private:
  using Action = std::function<absl::Status()>;

  CLI::App* Add(const std::string& name, const std::string& summary, const std::string& example,
                Action action) {
    actions_.emplace(name, std::move(action));
    return app_.add_subcommand(name, summary)->footer("Example:\n  wavekiln " + name + example);
  }

  // An option that may be repeated, and takes one value each time.
  static CLI::Option* AddRepeated(CLI::App* command, const std::string& flags,
                                  std::vector<std::string>& values, const std::string& form,
                                  const std::string& help) {
    return command->add_option(flags, values, help)->allow_extra_args(false)->type_name(form);
  }

  void AddDevice(CLI::App* command) {
    command
        ->add_option("--device", job_.device.selector,
                     "A device's index, part of its name, vulkan, cpu, or auto: a GPU if there is "
                     "one, else cpu. run also takes a list such as 0,1, or all")
        ->type_name("N|NAME");
    command
        ->add_option("--threads", job_.device.threads,
                     "The most that the device cpu uses; default all cores")
        ->check(CLI::Range(1, 4096));
  }

  // Only Vulkan has shaders to show.
  absl::Status ExplainOnSuitableDevice() {
    if (format_ == ExplainFormat::kGlsl && job_.device.selector == "auto")
      job_.device.selector.clear();
    return Explain(job_, format_);
  }

  CLI::App* WithJob(CLI::App* command, bool takes_shapes) {
    command
        ->add_option("GRAPH", job_.graph,
                     "A .json, .onnx or .pb file, or the name of a built-in graph")
        ->required();
    command->add_option(
        "FILE", job_.file,
        "The graph's one input: audio, SigMF, raw samples, a picture, an array, a table, or -; "
        "or a folder of them, or a radio such as soapy:driver=rtlsdr. FILE:NAME picks an array or "
        "a column");
    AddRepeated(command, "-i,--input", job_.inputs, "[NAME=]FILE", "An input, by name");
    if (takes_shapes) {
      AddRepeated(command, "--shape", job_.shapes, "[NAME=][DTYPE:]2x3",
                  "An input's shape, in place of its file")
          ->check(CheckShapeText);
    }
    AddRepeated(command, "--set", job_.params, "PARAM=VALUE",
                "A value for a parameter of the graph")
        ->check(CheckAssignment);
    command
        ->add_option("--rate", job_.rate, "The sample rate, such as 2.4M, in place of the file's")
        ->type_name("HZ")
        ->transform(Hertz());
    command
        ->add_option("--format", job_.input.format,
                     "Of raw samples: cu8, cs8, cs16, cf32, s16, f32, or a SigMF datatype")
        ->type_name("FORMAT")
        ->check(CheckFormat);
    command
        ->add_option("--channels", job_.input.channels, "How many channels raw samples interleave")
        ->check(CLI::Range(1, 1 << 16));
    command->add_flag("--iq", job_.input.iq, "Take two real channels as I and Q");
    AddDevice(command);
    command->add_flag("--no-fuse", job_.no_fuse,
                      "Give each op its own step, and on Vulkan every FFT to VkFFT");
    return command;
  }

  void AddMemory(CLI::App* command) {
    command
        ->add_option("--memory", job_.memory, "The most device memory to use, such as 64M or 1.5G")
        ->transform(Bytes())
        ->option_text("SIZE");
  }

  void AddBlock(CLI::App* command) {
    command
        ->add_option("--block", job_.block_seconds,
                     "How much of a live input is worked on at a time; default 0.04")
        ->type_name("SECONDS")
        ->check(CheckPositive);
  }

  void AddRunOptions(CLI::App* run) {
    AddRepeated(run, "-o,--output", run_.outputs, "[NAME=]FILE",
                "Write an output as .npy, .h5, .csv, .wav, .tif, .png, .svg, .sigmf-meta or raw "
                "samples, or to - ; without any, print them");
    run->add_option("--output-rate", job_.output_rate,
                    "The sample rate to write, in place of the derived one")
        ->type_name("HZ")
        ->transform(Hertz());
    run->add_option(
           "--output-format", job_.output_format,
           "For -, .raw and SigMF, in place of the output's type; for WAV, in place of s16")
        ->type_name("FORMAT")
        ->check(CheckFormat);
    run->add_flag("--axes", job_.with_axes,
                  "Give a CSV file a heading, and a first column of frequencies or times");
    AddMemory(run);
    run->add_option(
           "--host-memory", job_.host_memory,
           "The most of the host's memory for what waits between passes; the rest is on disk")
        ->transform(Bytes())
        ->option_text("SIZE");
    AddBlock(run);
    run->add_option("--duration", run_.duration, "End a pipe or a radio after so long")
        ->type_name("SECONDS")
        ->check(CheckPositive);
    AddRepeated(run, "--input-rate", job_.input_rates, "NAME=HZ",
                "The sample rate of one of several pipes");
    run->add_option("--frequency", job_.tuning.frequency, "Tune a radio to it, such as 98.5M")
        ->type_name("HZ")
        ->transform(Hertz());
    run->add_option("--gain", job_.tuning.gain, "A radio's gain, in place of its own choice")
        ->type_name("DB");
    run->add_flag("--stats", run_.stats, "Say how much device memory was in use at most");
    run->add_option("--list", run_.list,
                    "Run on each file that this one lists, as on a folder; -o is then a folder")
        ->type_name("FILE");
    AddRepeated(run, "--as", run_.formats, "[NAME=]EXT",
                "For many files: the outputs' format; default npy");
    run->add_flag("--skip-existing", run_.skip_existing,
                  "For many files: skip those whose outputs exist");
  }

  void AddJobCommands() {
    CLI::App* run = WithJob(Add("run", "Run a graph", " logmel speech.wav -o mel.png -o mel.npy",
                                [this] { return Run(job_, run_); }),
                            false);
    AddRunOptions(run);

    CLI::App* explain =
        WithJob(Add("explain", "Show a graph's plan, without running it",
                    " logmel --shape 4x480000", [this] { return ExplainOnSuitableDevice(); }),
                true);
    AddMemory(explain);
    AddBlock(explain);
    const auto add_format = [&](const char* flag, ExplainFormat format, const char* help) {
      return explain->add_flag_callback(
          flag, [this, format] { format_ = format; }, help);
    };
    CLI::Option* json = add_format("--json", ExplainFormat::kJson, "As JSON");
    CLI::Option* dot =
        add_format("--dot", ExplainFormat::kDot, "As a Graphviz graph")->excludes(json);
    add_format("--glsl", ExplainFormat::kGlsl, "The generated shaders")
        ->excludes(json)
        ->excludes(dot);

    CLI::App* verify =
        WithJob(Add("verify", "Check this device against the host evaluator", " logmel speech.wav",
                    [this] { return Verify(job_, tolerance_); }),
                true);
    AddMemory(verify);
    verify
        ->add_option("--tolerance", tolerance_,
                     "The relative L2 error allowed; default 1e-4, or 1e-10 if all is float64")
        ->check(CheckPositive);

    CLI::App* bench =
        WithJob(Add("bench", "Time a graph, step by step and in all", " logmel --shape 4x480000",
                    [this] { return Bench(job_, runs_, json_); }),
                true);
    bench->add_option("--runs", runs_, "How many runs to time")
        ->check(CLI::Range(1, 100000))
        ->capture_default_str();
    bench->add_flag("--json", json_, "As JSON");

    WithJob(Add("tune", "Time a graph's choices of kernels on this device, and keep the best",
                " logmel --shape 16x480000", [this] { return TuneGraph(job_); }),
            true);
  }

  void AddConvert() {
    WithJob(
        Add("convert", "Write a model as a graph file, for inputs of given shapes",
            " mfcc.pb --shape 8x16000 -o mfcc.json", [this] { return Convert(job_, converted_); }),
        true)
        ->add_option("-o,--output", converted_, "The graph file")
        ->type_name("FILE.json")
        ->required();
  }

  void AddMultiply() {
    CLI::App* command =
        Add("multiply", "Multiply two integers of any size", " a.txt b.txt -o product.txt",
            [this] { return Multiply(multiply_, job_.device); });
    command->add_option("A", multiply_.a, "A text file with one integer, in decimal or 0x hex")
        ->required();
    command->add_option("B", multiply_.b, "Another")->required();
    command
        ->add_option("-o,--output", multiply_.output,
                     "Write the decimal product; without this, print it")
        ->type_name("FILE");
    AddDevice(command);
  }

  void AddListings() {
    Add("devices", "List the devices", "", PrintDevices);
    CLI::App* ops = Add("ops", "List the ops, or describe one", " rfft", [this] {
      return markdown_ ? PrintOpReference()
             : schema_ ? PrintSchema()
             : models_ ? PrintModelOps()
                       : PrintOps(name_);
    });
    CLI::Option* name = ops->add_option("NAME", name_, "An op to describe");
    CLI::Option* markdown =
        ops->add_flag("--markdown", markdown_, "Print the whole reference")->excludes(name);
    ops->add_flag("--schema", schema_, "Print the JSON Schema of graph files")
        ->excludes(name)
        ->excludes(markdown);
    ops->add_flag("--models", models_, "List the ONNX and TensorFlow ops that are supported")
        ->excludes(name)
        ->excludes(markdown)
        ->excludes("--schema");
    Add("graphs", "List the built-in graphs, or print one", " logmel > mine.json", [this] {
      return PrintGraphs(name_);
    })->add_option("NAME", name_, "A graph to print");
  }

  CLI::App app_{"Runs signal-processing graphs on any Vulkan GPU, or on the CPU.", "wavekiln"};
  std::map<std::string, Action> actions_;
  JobOptions job_;
  MultiplyOptions multiply_;
  RunOptions run_;
  ExplainFormat format_ = ExplainFormat::kText;
  std::optional<double> tolerance_;
  int runs_ = 9;
  bool json_ = false;
  std::string name_;
  bool markdown_ = false;
  bool schema_ = false;
  bool models_ = false;
  std::string converted_;
};

}  // namespace
}  // namespace wavekiln::cli

int main(int argc, char** argv) {
  try {
    return wavekiln::cli::CommandLine().Execute(argc, argv);
  } catch (const std::bad_alloc&) {
    std::cerr << "wavekiln: the host is out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "wavekiln: " << error.what() << "\n";
  }
  return wavekiln::cli::kFailure;
}
