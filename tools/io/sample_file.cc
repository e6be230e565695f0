#include "wavekiln/tools/io/sample_file.h"

#include <filesystem>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {

std::string ExtensionOf(const std::string& path) {
  return absl::AsciiStrToLower(std::filesystem::path(path).extension().string());
}

bool HasExtension(const std::string& path, absl::string_view list) {
  const std::string extension = ExtensionOf(path);
  return !extension.empty() && absl::StrContains(absl::StrCat(list, " "), extension + " ");
}

absl::StatusOr<size_t> ChooseMember(const std::vector<std::string>& names,
                                    const std::optional<std::string>& wanted) {
  constexpr size_t kMostListed = 40;
  if (names.empty()) return Invalid("it holds no array of numbers");
  if (wanted) {
    const auto found = std::ranges::find(names, *wanted);
    if (found == names.end()) return UnknownName("array", *wanted, names);
    return found - names.begin();
  }
  if (names.size() == 1) return 0;
  return Invalid("it holds ", names.size(), " arrays; choose one as FILE:NAME, from ",
                 absl::StrJoin(std::span(names).first(std::min(names.size(), kMostListed)), ", "),
                 names.size() > kMostListed ? ", ..." : "");
}

TensorSource Transposed(TensorSource source, std::vector<int> perm) {
  TensorType type = {source.type.dtype, {}};
  for (const int axis : perm) type.shape.push_back(source.type.shape[axis]);
  return {type,
          [read = std::move(source.read),
           perm = std::move(perm)](const Region& region) -> absl::StatusOr<Tensor> {
            Region own = region;
            for (int axis = 0; axis < region.rank(); ++axis)
              own = own.With(perm[axis], region.start[axis], region.shape[axis]);
            WK_ASSIGN_OR_RETURN(const Tensor block, read(own));
            return Transposed(block, perm);
          }};
}

TensorSource Reversed(TensorSource source) {
  std::vector<int> perm(source.type.rank());
  std::iota(perm.rbegin(), perm.rend(), 0);
  return Transposed(std::move(source), perm);
}

}  // namespace wavekiln
