// Scans and reductions that go on from one patch to the next.

#ifndef WAVEKILN_RUNTIME_STREAM_FOLDS_H_
#define WAVEKILN_RUNTIME_STREAM_FOLDS_H_

#include <map>
#include <optional>

#include "wavekiln/graph/region.h"
#include "wavekiln/graph/value.h"

namespace wavekiln {

bool UsesPosition(const Expr& expr);
Tensor IdentityOf(const prim::Folding& folding, int field, const Shape& shape);

// The totals of what came before that have a say in a scan's later results.
std::vector<int> CarriedFields(const prim::Scan& scan);
// The scan with one more element at its start, which has the seeds as its totals. It gives one
// field of the totals, or else its own result.
Value SeededScan(const prim::Scan& scan, const Values& inputs, const std::map<int, Value>& seeds,
                 std::optional<int> field);

// One field of a reduction's totals. `position` stands for a term's, and terms count only where
// `is_real` is not 0.
Value PartialTotal(const prim::Reduce& reduce, Values inputs, int field,
                   const std::optional<Value>& position, const std::optional<Value>& is_real);

// A reduction's totals so far, with floats in double precision.
class HostTotals {
 public:
  static constexpr int64_t kMostElements = int64_t{1} << 26;

  HostTotals(const prim::Reduce& reduce, const Shape& result);

  // `fields` are the totals of a patch of the reduction's inputs.
  void Add(const Region& patch, const std::vector<Tensor>& fields);
  // The reduction is given again, since how it finishes may depend on the recording's length.
  Tensor Finish(const prim::Reduce& reduce) const;

 private:
  prim::Reduce reduce_;
  Shape shape_;
  std::vector<Scalar> totals_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_FOLDS_H_
