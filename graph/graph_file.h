// Graph files: JSON, format 1. docs/graph-format.md describes it.
#ifndef WAVEKILN_GRAPH_GRAPH_FILE_H_
#define WAVEKILN_GRAPH_GRAPH_FILE_H_

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "wavekiln/graph/graph.h"

namespace wavekiln {

inline constexpr int kGraphFormat = 1;
// Of a file's own graph, apart from its inputs.
inline constexpr int kMaxNodes = 100000;
// Of a file's text, together with the files that it names.
inline constexpr int64_t kMaxGraphBytes = int64_t{1} << 30;

// `ops` must outlive the graph. Files that the graph names are read now.
absl::StatusOr<Graph> LoadGraph(const std::filesystem::path& path, const OpTable& ops);

// The same from text. `path` names it in messages, and its folder holds the files that it names.
absl::StatusOr<Graph> ParseGraph(const std::string& text, const OpTable& ops,
                                 const std::filesystem::path& path = "graph");

// The text is self-contained: constants are written into it.
absl::StatusOr<std::string> GraphToJson(const Graph& graph);

// The file appears whole or not at all.
absl::Status SaveGraph(const Graph& graph, const std::filesystem::path& path);

// One JSON value as an attribute, such as `128` or `[1, 2]`.
absl::StatusOr<Attr> ParseAttr(const std::string& text);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_GRAPH_FILE_H_
