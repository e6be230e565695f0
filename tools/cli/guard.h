// Keeping outputs from replacing inputs.

#ifndef WAVEKILN_TOOLS_CLI_GUARD_H_
#define WAVEKILN_TOOLS_CLI_GUARD_H_

#include "wavekiln/tools/cli/outputs.h"

namespace wavekiln::cli {

// Files that exist, by what they are, whichever links, mounts or spellings lead to them.
class FileSet {
 public:
  void Add(const std::string& path);
  void Add(const InputName& input);
  bool Contains(const std::string& path) const;

 private:
  std::set<std::pair<uint64_t, uint64_t>> identities_;
};

// For a run on one recording. An input that is named outright as an output may be replaced.
absl::Status CheckNothingIsLost(const std::vector<OutputFile>& outputs, const Job& job);

}  // namespace wavekiln::cli

#endif  // WAVEKILN_TOOLS_CLI_GUARD_H_
