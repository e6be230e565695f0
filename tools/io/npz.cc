#include "wavekiln/tools/io/npz.h"

#include "absl/strings/strip.h"
#include "wavekiln/graph/npy.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/io/archive.h"

namespace wavekiln {

absl::StatusOr<SampleFile> OpenNpz(const std::string& path,
                                   const std::optional<std::string>& name) {
  std::vector<std::string> names;
  WK_RETURN_IF_ERROR(Archive::ForEach(path, [&](absl::string_view member, Archive&) {
    if (absl::ConsumeSuffix(&member, ".npy")) names.emplace_back(member);
    return absl::OkStatus();
  }));
  WK_ASSIGN_OR_RETURN(const size_t chosen, ChooseMember(names, name));
  absl::StatusOr<std::shared_ptr<OpenFile>> array = Invalid("it changed while it was read");
  WK_RETURN_IF_ERROR(Archive::ForEach(path, [&](const std::string& member, Archive& archive) {
    if (member == names[chosen] + ".npy") array = archive.Unpacked();
    return absl::OkStatus();
  }));
  WK_RETURN_IF_ERROR(array.status());
  WK_ASSIGN_OR_RETURN(TensorSource source, Within(names[chosen], NpySource(*array)));
  return SampleFile{std::move(source)};
}

}  // namespace wavekiln
