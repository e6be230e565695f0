// The graph files of this folder, embedded as text.
#ifndef WAVEKILN_TOOLS_GRAPHS_BUILTIN_H_
#define WAVEKILN_TOOLS_GRAPHS_BUILTIN_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "wavekiln/graph/graph.h"

namespace wavekiln {

// Each file's text, by its name without the extension.
std::map<std::string, std::string> BuiltinGraphs();

absl::StatusOr<std::string> BuiltinGraphText(const std::string& name);
absl::StatusOr<Graph> LoadBuiltinGraph(const std::string& name);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_GRAPHS_BUILTIN_H_
