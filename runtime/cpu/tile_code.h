// A kernel's Code as the machine runs it: complex values in parts, and registers in slots.

#ifndef WAVEKILN_RUNTIME_CPU_TILE_CODE_H_
#define WAVEKILN_RUNTIME_CPU_TILE_CODE_H_

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "wavekiln/runtime/fuse/target.h"

namespace wavekiln::cpu {

// Beside the Kernel's own: the place of a row among those of its tile. Lookups follow it.
inline constexpr int kLaneVariable = kFirstLookupVariable;

// A load or a store with no arithmetic. Wherever no guard is negative, memory can stand in for it.
struct PlainAccess {
  bool operator==(const PlainAccess&) const = default;

  int memory;
  Index position;
  int parts;
  std::vector<Index> guards = {};
};

struct TileCode {
  static constexpr int kNone = -1;
  using Operands = absl::InlinedVector<int, 4>;

  struct Op {
    enum Kind : uint8_t {
      kLiteral,   // `bits`.
      kArgument,  // That of `number`.
      kApply,     // `opcode`, with the loop for `loop_type`.
      kChoose,    // A select by a guard, which costs nothing where that is the same everywhere.
      // The `opcode`, kAdd or kSub, of the products of two pairs of operands. With a second result,
      // those are the real and the imaginary parts of two factors, and it gives their product.
      kProducts,
      kNumber,
      kGuard,   // Whether none of `bounds` is negative.
      kLookup,  // Sets the variable `number` to its operand, clamped to [0, `bits`).
      kLoad,    // From the memory `number`, into a register for each part.
      kStore,
      kSkipUnless,  // To the op `number`, if the operand is false everywhere.
      kSkipIf,      // The same if it is true.
    };

    Kind kind;
    DType dtype;  // Of its results, or of what it stores.
    Operands operands = {};
    std::array<int, 2> results = {kNone, kNone};
    Opcode opcode = Opcode::kCast;
    DType loop_type = dtype;
    int number = 0;
    uint64_t bits = 0;
    Index index = {};
    std::vector<Index> bounds = {};
  };

  struct Register {
    int size;  // Of an element.
    int slot = kNone;
    // If set, it is that result, and nothing is lost by computing it where the result goes.
    int result = kNone;
  };

  // The op that gives a register its value.
  const Op& SourceOf(int result) const;
  // For a code that merges two lists of totals. If each result is one op on its own two, in that
  // order: those ops; else none.
  std::vector<Op> FieldwiseOps() const;
  // If the register is just what an op loads: that, and which part of it.
  std::optional<std::pair<PlainAccess, int>> LoadOf(int result) const;

  std::vector<Op> ops;
  std::vector<Register> registers;
  std::vector<int> results;
  double cost = 0;  // For each element, in additions.
};

// What the codes of one kernel have in common.
struct Frame {
  // The most elements of a tile, if its registers are to stay in a near cache.
  int capacity() const;
  // The number of a memory: first those that the kernel has for itself, then its buffers.
  int MemoryOf(const DraftStep::Buffer& buffer);

  Coords variables;  // What the Kernel's stand for.
  int own_memories = 0;
  std::vector<DraftStep::Buffer> buffers = {};
  int variable_count = kLaneVariable + 1;
  int slots = 1;
  int registers = 0;
  int widest = 4;
  // Code that streams through memory runs from the first cache. Other kernels have more to do for
  // each tile, and gain from larger ones.
  static constexpr int kStreamingBytes = 32 << 10;
  int register_bytes = 2 * kStreamingBytes;
  int64_t largest_int32 = 0;  // Of the indices that are used as such.
};

class TileBuilder {
 public:
  // The registers of a value.
  using Parts = absl::InlinedVector<int, 2>;
  using Values = std::vector<Parts>;
  using BinReader = std::function<Parts(TileBuilder&, int link, const Index& bin)>;

  explicit TileBuilder(Frame& frame, BinReader bins = {})
      : frame_(&frame), bins_(std::move(bins)) {}

  // The next ones, of the types of a code's results.
  Values ArgumentsLike(const Code& code);
  Parts Argument(DType dtype);
  Parts Literal(Scalar value, DType dtype);
  int Number(const Index& index, DType dtype);
  // On real values.
  int Apply(Opcode opcode, DType dtype, TileCode::Operands operands);
  Parts Select(int condition, const Parts& a, const Parts& b);
  Parts Load(int memory, DType dtype, const Index& position);

  Values Splice(const Code& code, const Values& arguments = {});
  TileCode Finish(const Values& results = {}) const;

 private:
  using Op = TileCode::Op;

  Parts Add(Op op, int results = 1);
  Parts ApplyLine(Opcode opcode, DType dtype, const Values& operands);
  void Store(int memory, DType dtype, const Index& position, const Parts& value);

  Frame* frame_;
  BinReader bins_;
  std::vector<Op> ops_;
  std::vector<int> sources_;  // The op of each register.
  int arguments_ = 0;
};

// With no arguments but those that `totals`, if given, has as results.
TileCode Compile(Frame& frame, const Code& code, const Code* totals = nullptr,
                 TileBuilder::BinReader bins = {});

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_TILE_CODE_H_
