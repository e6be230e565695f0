// Walks along a line until an element is too high, in a logarithmic number of steps.

#ifndef WAVEKILN_OPS_WALKS_H_
#define WAVEKILN_OPS_WALKS_H_

#include "wavekiln/ops/array_parts.h"

namespace wavekiln {

// A binary tree of the greatest and the least elements of each line, [lines, samples].
class Walker {
 public:
  explicit Walker(const Value& x);

  struct Stop {
    Value place;
    Value least;  // Of the level, and of the elements that were passed.
  };
  // Each of these is [lines, walks]. A walk goes from `start` up to the first element that is NaN
  // or above its level, or to `end`. With `falls`, it goes to the first that is not above its
  // level.
  absl::StatusOr<Stop> Walk(const Value& start, const Value& end, const Value& level,
                            bool falls) const;

 private:
  Value TreeOf(const Value& x, Term (*pick)(const Term&, const Term&)) const;

  int64_t leaves_;
  Value most_;
  Value least_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_WALKS_H_
