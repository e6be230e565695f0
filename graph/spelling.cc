#include "wavekiln/graph/spelling.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

constexpr size_t kLongestCompared = 64;
constexpr size_t kMostListed = 16;

// Levenshtein's distance, blind to case.
size_t Distance(absl::string_view a, absl::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const bool differs = absl::ascii_tolower(letter) != absl::ascii_tolower(b[j - 1]);
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (differs ? 1 : 0)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

absl::Status UnknownName(absl::string_view what, absl::string_view name,
                         const std::vector<std::string>& known) {
  const absl::string_view head = name.substr(0, kLongestCompared);
  const std::string problem =
      absl::StrCat("unknown ", what, " '", head, head.size() < name.size() ? "...'" : "'");
  const std::string* nearest = nullptr;
  size_t least = std::max<size_t>(2, head.size() / 3) + 1;
  for (const std::string& candidate : known) {
    const size_t distance =
        Distance(head, absl::string_view(candidate).substr(0, kLongestCompared));
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  if (nearest != nullptr) return Invalid(problem, "; did you mean '", *nearest, "'?");
  if (known.empty()) return Invalid(problem, "; there are none");
  if (known.size() > kMostListed) return Invalid(problem);
  return Invalid(problem, "; the choices are ", absl::StrJoin(known, ", "));
}

}  // namespace wavekiln
