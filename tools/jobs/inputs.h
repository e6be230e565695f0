// Opening an input by its name's extension.

#ifndef WAVEKILN_TOOLS_JOBS_INPUTS_H_
#define WAVEKILN_TOOLS_JOBS_INPUTS_H_

#include <set>

#include "wavekiln/graph/graph.h"
#include "wavekiln/tools/io/radio.h"
#include "wavekiln/tools/jobs/arrangement.h"

namespace wavekiln {

struct InputOptions {
  std::string format;  // Of raw samples, in place of the extension.
  int64_t channels = 1;
  bool iq = false;  // Two channels are I and Q.
};

// Which of those have had an effect.
struct UsedOptions {
  void Add(const UsedOptions& more) { *this = {raw || more.raw, iq || more.iq}; }
  // A warning for each that was given and has not.
  std::vector<std::string> DescribeOthers(const InputOptions& given) const;

  bool raw = false;
  bool iq = false;
};

// FILE or FILE:NAME. A colon is part of the file's name if that file is there.
struct InputName {
  static InputName Parse(const std::string& text);
  // Those that it is read from.
  std::vector<std::string> Files() const;

  std::string path;
  std::optional<std::string> member = {};
};

struct InputFile : SampleFile {
  InputName name;
  std::optional<Arrangement> arrangement = {};
  UsedOptions used = {};
};
absl::StatusOr<InputFile> OpenInput(const Graph& graph, const InputSpec& input,
                                    const std::string& text, const InputOptions& options);

// Standard input, a named pipe, a device or a radio: its length is not known, and it is read once.
struct Pipe : SampleStream {
  std::string name;  // For messages.
  UsedOptions used = {};
  bool is_radio = false;
};
bool IsPipe(const std::string& path, const InputOptions& options);
// Unless its samples are raw, this waits for its header.
absl::StatusOr<Pipe> OpenPipe(const InputSpec& input, const std::string& path,
                              const InputOptions& options);
inline bool IsRadio(const std::string& path) { return path.starts_with(kRadioPrefix.data()); }
absl::StatusOr<Pipe> OpenRadioPipe(const InputSpec& input, const std::string& path,
                                   const Tuning& tuning,
                                   const std::function<void(const std::string&)>& warn);

// Refuses a rate other than the one that the input declares.
absl::Status CheckRate(const InputSpec& input, const std::string& path, std::optional<double> rate);

// Whether a file in a folder is one to open. Tables and their like often only describe the others,
// and a video may lie beside the sound that was taken from it, under the same stem.
enum class Interest { kNone, kIfAlone, kUnlessTwinned, kAlways };
Interest InterestIn(const std::string& path, const InputOptions& options);

// The format that an extension such as .cu8 names.
std::optional<SampleFormat> RawFormatOf(const std::string& path);
inline bool IsHdf5(const std::string& path) {
  return HasExtension(path, ".h5 .hdf5 .hdf .nc .nwb .nxs");
}
// A name that can be opened: /dev/stdin for "-".
inline std::string OrStandardInput(const std::string& path) {
  return path == "-" ? "/dev/stdin" : path;
}

DType FirstDType(const InputSpec& input);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_JOBS_INPUTS_H_
