#include "wavekiln/tools/cli/guard.h"

#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"

namespace wavekiln::cli {

void FileSet::Add(const std::string& path) {
  if (const auto identity = os::IdentityOf(path)) identities_.insert(*identity);
}

void FileSet::Add(const InputName& input) {
  for (const std::string& path : input.Files()) Add(path);
}

bool FileSet::Contains(const std::string& path) const {
  const auto identity = os::IdentityOf(path);
  return identity && identities_.contains(*identity);
}

absl::Status CheckNothingIsLost(const std::vector<OutputFile>& outputs, const Job& job) {
  for (const auto& [name, input] : job.files) {
    FileSet read;
    read.Add(input.name);
    for (const OutputFile& output : outputs) {
      const std::vector<std::string> written = output.Files();
      const auto replaced =
          std::ranges::count_if(written, [&](const auto& path) { return read.Contains(path); });
      if (replaced > 0 && replaced < std::ssize(written))
        return Invalid("output ", output.path, " would replace a part of the input ",
                       input.name.path);
      if (replaced > 0 && input.name.member && !output.member)
        return Invalid("output ", output.path, " would replace all of the file that '",
                       *input.name.member, "' is read from");
    }
  }
  return absl::OkStatus();
}

}  // namespace wavekiln::cli
