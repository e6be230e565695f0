// A view that serves every patch, though what it reads sways. What differs among them is looked up.

#ifndef WAVEKILN_RUNTIME_STREAM_SWAY_H_
#define WAVEKILN_RUNTIME_STREAM_SWAY_H_

#include <functional>

#include "wavekiln/runtime/stream/motion.h"

namespace wavekiln {

// Makes a table for the patch with those needs.
using TableMaker = std::function<Tensor(const Needs&)>;

struct SwayingView {
  Shape shape;
  prim::View view;
  TableMaker table = {};  // If the view has a lookup.
};

// The needs of one patch, with each part as large as it ever is. What is computed past a part's
// true end is never used.
Needs Roomy(const Program& program, const Motions& motions, Needs needs);

// Nothing, if no one table can hold what differs.
std::optional<SwayingView> ViewAlong(const Edge& edge, const Motions& motions, const Needs& roomy);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_SWAY_H_
