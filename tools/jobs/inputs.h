// Opening an input by its name's extension.

#ifndef WAVEKILN_TOOLS_JOBS_INPUTS_H_
#define WAVEKILN_TOOLS_JOBS_INPUTS_H_

#include "wavekiln/graph/graph.h"
#include "wavekiln/tools/io/samples.h"

namespace wavekiln {

struct InputOptions {
  std::string format;  // Of raw samples, in place of the extension.
  int64_t channels = 1;
  bool iq = false;  // Two channels of audio are I and Q.
};

// Standard input, a named pipe or a device: its length is not known, and it is read once.
struct Pipe {
  std::string path;
  SampleDecoder decoder;
};
absl::StatusOr<std::optional<Pipe>> FindPipe(const InputSpec& input, const std::string& path,
                                             const InputOptions& options);

absl::StatusOr<SampleFile> OpenInput(const InputSpec& input, const std::string& path,
                                     const InputOptions& options);
// Refuses a rate other than the one that the input declares.
absl::Status CheckRate(const InputSpec& input, const std::string& path, std::optional<double> rate);
// Whether a file in a folder is one to open.
bool IsRecording(const std::string& path, const InputOptions& options);

// With its dot, in lower case.
std::string ExtensionOf(const std::string& path);
// The format that an extension such as .cu8 names.
std::optional<SampleFormat> RawFormatOf(const std::string& path);

DType FirstDType(const InputSpec& input);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_JOBS_INPUTS_H_
