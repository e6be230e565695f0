// A loop's step as the CPU runs it: a list of vector loops over small arrays. Each element of an
// array has a lane for each of the lines that are under way.

#ifndef WAVEKILN_RUNTIME_CPU_STEP_CODE_H_
#define WAVEKILN_RUNTIME_CPU_STEP_CODE_H_

#include "wavekiln/runtime/cpu/vector/loops.h"
#include "wavekiln/runtime/fuse/loop_code.h"

namespace wavekiln::cpu {

struct StepCode {
  // Of real values. Its offset is in bytes for each lane.
  struct Array {
    auto operator<=>(const Array&) const = default;  // NOLINT(modernize-use-nullptr)

    int64_t offset = 0;
    int64_t count = 0;
    DType dtype = DType::kBool;
    bool is_fixed = false;  // Whether it is the same at each step.
  };
  using Parts = absl::InlinedVector<Array, 2>;

  struct Op {
    enum Kind {
      kApply,
      kCopy,
      kSpread,  // Its operand's one element.
      kGather,  // From its first operand, at the int32 positions in its second.
    };

    Kind kind;
    Opcode opcode;
    Array result;
    absl::InlinedVector<Array, 3> operands;
  };

  static StepCode Of(const LoopCode& loop);

  int64_t bytes = 0;
  std::vector<std::pair<Array, Tensor>> tables;
  std::map<ValueId, Parts> values;  // Those of the loop's ports.
  std::vector<Op> once;
  std::vector<Op> step;
  std::vector<Op> advance;  // From the next states to the present ones.
};

// An op with its loop and its memory.
struct BoundOp {
  static BoundOp Of(const StepCode::Op& op, const Loops& loops, std::byte* memory,
                    const int& lanes);
  void Run() const { loop(result, operands[0], operands[1], operands[2], count); }

  Arithmetic::Loop loop;
  void* result;
  std::array<const void*, 3> operands;
  int64_t count;
};

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_STEP_CODE_H_
