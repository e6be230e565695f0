// Settles what a Graph leaves open: parameters, open sizes and the types of inputs.
#ifndef WAVEKILN_GRAPH_BINDER_H_
#define WAVEKILN_GRAPH_BINDER_H_

#include <string>

#include "absl/status/statusor.h"
#include "wavekiln/graph/graph.h"
#include "wavekiln/graph/signature.h"

namespace wavekiln {

class Binder {
 public:
  // Checks the bindings against the graph. Both must outlive the binder.
  static absl::StatusOr<Binder> Create(const GraphData& graph, const Bindings& bindings);

  // `value` with each Param replaced.
  absl::StatusOr<Attr> Resolve(const Attr& value) const;

  absl::StatusOr<TensorType> TypeOf(const InputSpec& input) const;

 private:
  Binder(const GraphData& graph, const Bindings& bindings)
      : graph_(&graph), bindings_(&bindings), sizes_(bindings.sizes) {}

  absl::Status CheckNames() const;
  absl::Status Match(const InputSpec& input, const TensorType& data);
  absl::StatusOr<int64_t> SizeOf(const Attr& size) const;

  const GraphData* graph_;
  const Bindings* bindings_;
  Sizes sizes_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_BINDER_H_
