// A loop's kernel: its step, fused and pulled as any program is.

#ifndef WAVEKILN_RUNTIME_FUSE_LOOP_CODE_H_
#define WAVEKILN_RUNTIME_FUSE_LOOP_CODE_H_

#include "wavekiln/runtime/fuse/target.h"

namespace wavekiln {

// Loads and stores are of the step's own values, which are dense, as are those outside.
struct LoopCode {
  // A map, or a reduction that is not ragged.
  struct Stage {
    Shape shape;
    KernelCode code;
  };
  struct Port {
    ValueId inner;
    ValueId outer;
  };
  struct State : Port {
    ValueId next;  // What a stage has stored.
  };
  struct Result : Port {
    std::optional<int64_t> step;  // These two are as in prim::Trace.
    std::optional<ValueId> offset;
  };

  // For people.
  std::string Describe() const;

  int64_t lines;
  int64_t steps;
  std::map<ValueId, TensorType> types = {};  // Of those that are loaded or stored.
  std::vector<Stage> stages = {};
  std::vector<State> states = {};
  std::vector<Port> streams = {};
  std::vector<Port> fixed = {};
  std::vector<Result> results = {};
};

// With only what the kernel's roots need.
LoopCode PullLoop(const KernelJob& job, const Target& target);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_FUSE_LOOP_CODE_H_
