// Messages about names that are not known.
#ifndef WAVEKILN_GRAPH_SPELLING_H_
#define WAVEKILN_GRAPH_SPELLING_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace wavekiln {

// "unknown <what> '<name>'", then the nearest of `known` or, if none is near, a short list of them.
absl::Status UnknownName(absl::string_view what, absl::string_view name,
                         const std::vector<std::string>& known);

// The `name` member of each element.
template <typename Range>
std::vector<std::string> NamesOf(const Range& range) {
  std::vector<std::string> names;
  names.reserve(std::size(range));
  for (const auto& element : range) names.emplace_back(element.name);
  return names;
}

template <typename Map>
std::vector<std::string> KeysOf(const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_SPELLING_H_
