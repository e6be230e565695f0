#include "wavekiln/runtime/fuse/choices.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "wavekiln/runtime/fuse/spectrum.h"

namespace wavekiln {

void Choices::SetSubject(const Program& program) {
  if (!recall_) return;
  // With fewer elements than this, a job may leave part of a GPU idle.
  constexpr int64_t kLarge = 1 << 18;
  std::set<std::string> transforms;
  bool is_large = false;
  for (ValueId id = 0; id < program.size(); ++id) {
    const TensorType& type = program[id].type;
    is_large = is_large || type.elements() >= kLarge;
    if (program[id].as<prim::Fft>() != nullptr)
      transforms.insert(absl::StrCat(Name(type.dtype), " ", DescribeFft(program, id)));
  }
  subject_ = absl::StrCat(is_large ? "large; " : "small; ", absl::StrJoin(transforms, ", "));
  for (const Program::Origin& origin : program.origins)
    absl::StrAppend(&subject_, "; ", origin.name);
}

size_t Choices::Choose(const std::string& topic, const std::vector<std::string>& options) {
  if (!recall_ || options.size() < 2) return 0;
  const std::string question = absl::StrCat(topic, "\n", subject_);
  const auto [entry, is_new] = asked_.emplace(question, Question{topic, options});
  if (is_new) entry->second.answer = recall_(question);
  const auto answer = std::ranges::find(options, entry->second.answer);
  return answer == options.end() ? 0 : answer - options.begin();
}

}  // namespace wavekiln
