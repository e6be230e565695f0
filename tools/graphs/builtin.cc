#include "wavekiln/tools/graphs/builtin.h"

#include "wavekiln/graph/graph_file.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/ops/standard.h"

namespace wavekiln {

std::map<std::string, std::string> BuiltinGraphs() {
  std::map<std::string, std::string> graphs;
  for (const auto& [file, text] : std::initializer_list<std::pair<const char*, const char*>>{
#include "graph_files.inc"
       }) {
    graphs.emplace(std::filesystem::path(file).stem(), text);
  }
  return graphs;
}

absl::StatusOr<std::string> BuiltinGraphText(const std::string& name) {
  const std::map<std::string, std::string> graphs = BuiltinGraphs();
  if (!graphs.contains(name)) return UnknownName("built-in graph", name, KeysOf(graphs));
  return graphs.at(name);
}

absl::StatusOr<Graph> LoadBuiltinGraph(const std::string& name) {
  WK_ASSIGN_OR_RETURN(const std::string text, BuiltinGraphText(name));
  return ParseGraph(text, StandardOps(), name);
}

}  // namespace wavekiln
