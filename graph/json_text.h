// JSON text to a document, with the checks that a file from anywhere needs.
#ifndef WAVEKILN_GRAPH_JSON_TEXT_H_
#define WAVEKILN_GRAPH_JSON_TEXT_H_

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace wavekiln {

struct JsonText {
  nlohmann::json root;
  // The line on which each element of the top-level list "nodes" starts, if they are objects.
  std::vector<int> node_lines;
  // The same for the lists "nodes" of all "subgraphs", one after another.
  std::vector<int> subgraph_node_lines;
  // The keys of each top-level object, in the text's order, which `root` does not keep.
  std::map<std::string, std::vector<std::string>> keys;
};

// Refuses bad syntax, deep nesting and repeated keys, each with its line.
absl::StatusOr<JsonText> ParseJson(const std::string& text);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_JSON_TEXT_H_
