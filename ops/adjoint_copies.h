// What the backward pass computes again, so that the forward pass need not store it: short chains
// of maps, and short transforms of what is in memory anyway.

#ifndef WAVEKILN_OPS_ADJOINT_COPIES_H_
#define WAVEKILN_OPS_ADJOINT_COPIES_H_

#include <map>

#include "wavekiln/graph/value.h"

namespace wavekiln::adjoint {

class Copies {
 public:
  // It makes none.
  Copies() = default;
  Copies(const Program& program, const std::vector<bool>& varies);

  // The value itself, or its copy. That may be rounded otherwise.
  Value Of(const Value& x);
  Values Of(Values values);

 private:
  std::vector<int> depths_;  // Of the chain that ends in each node. With 0, it has no copy.
  std::map<ValueId, Value> made_;
};

}  // namespace wavekiln::adjoint

#endif  // WAVEKILN_OPS_ADJOINT_COPIES_H_
