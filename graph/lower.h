// Graph -> Program.
#ifndef WAVEKILN_GRAPH_LOWER_H_
#define WAVEKILN_GRAPH_LOWER_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/graph/binder.h"
#include "wavekiln/graph/graph.h"
#include "wavekiln/graph/op_call.h"
#include "wavekiln/graph/program.h"

namespace wavekiln {

// What expansions may know of a live run. Each parameter among `controls` becomes a float64 input,
// with the name that ControlInput gives.
struct Liveness {
  int64_t block = 0;  // About how many samples come at a time.
  std::vector<std::string> controls = {};
};
inline std::string ControlInput(const std::string& param) { return "$" + param; }

// Binds what is open, and expands the nodes that the outputs need. The result is not optimized.
absl::StatusOr<Program> Lower(const Graph& graph, const Bindings& bindings,
                              const Liveness& live = {});

// The types of a graph's nodes while it grows, with nothing bound. A node is expanded once, however
// many later ones are asked about. The graph must outlive this.
class Typer {
 public:
  explicit Typer(const Graph& graph) : graph_(graph.data()) {}
  Typer(const Typer&) = delete;
  Typer& operator=(const Typer&) = delete;

  absl::StatusOr<TensorType> TypeOf(int node);

 private:
  absl::StatusOr<OpCall::Input> ValueOf(int node);

  const GraphData& graph_;
  const Bindings none_ = {};
  std::optional<Binder> binder_;
  size_t params_checked_ = 0;  // By the binder.
  Program program_;
  ProgramBuilder builder_{program_};
  std::vector<std::optional<OpCall::Input>> values_;
};

// Expands a graph with one output as part of an op, whose inputs take the place of its own. Plans
// and messages name the op's node for all of it, unless it `keeps_names`.
absl::StatusOr<Value> LowerInPlace(const Graph& graph, const OpCall& call, const Attrs& params,
                                   bool keeps_names = false);
// The same for any number of outputs.
absl::StatusOr<Values> LowerOutputs(const Graph& graph, const OpCall& call, const Attrs& params,
                                    bool keeps_names = false);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_LOWER_H_
