// The interpreter: it runs tile code, with one vector loop for each instruction.

#ifndef WAVEKILN_RUNTIME_CPU_MACHINE_H_
#define WAVEKILN_RUNTIME_CPU_MACHINE_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "wavekiln/runtime/cpu/foresight.h"
#include "wavekiln/runtime/cpu/kernel.h"
#include "wavekiln/runtime/cpu/patterns.h"

namespace wavekiln::cpu {

// Arrays that go together, such as the totals of a fold or the parts of a row.
struct Fields {
  struct Field {
    std::byte* data;
    int size;  // Of an element.
  };

  // So many elements further on.
  Fields operator+(int64_t elements) const;
  void CopyFrom(const Fields& source, int64_t elements) const;

  absl::InlinedVector<Field, 6> list = {};
};

// For one thread, during one run of a kernel.
class Machine {
 public:
  struct Register {
    const void* data;
    Varies varies;
  };

  Machine(const Frame& frame, const Launch& launch);

  const Loops& loops() const { return loops_; }
  Pattern& variable(int id) { return variables_[id]; }
  std::byte*& memory(int number) { return memories_[number]; }
  Foresight& foresight() { return foresight_; }
  // These last as long as the machine. The second has room for a code's results.
  Scratch& scratch() { return scratch_; }
  Fields Take(const TileCode& code, int64_t elements);

  // The code's arguments are `a` and then `b`. If `results` are given it fills them, and they may
  // be either of those. The tile is within the frame's capacity.
  void Run(const TileCode& code, Tile tile, const Fields& results = {}, const Fields& a = {},
           const Fields& b = {});
  // Runs it on any number of steps, tile by tile, as `variable` counts them.
  void Sweep(const TileCode& code, int variable, Tile whole, Fields results,
             const Fields& arguments = {});
  // As the last run left it.
  Register ResultOf(const TileCode& code, int i) const { return registers_[code.results[i]]; }

  PatternFinder Finder(Tile tile, PatternFinder::Terms terms = {}) {
    return {variables_, tile, scratch_, terms};
  }

 private:
  using Op = TileCode::Op;

  // A load or a store of a whole register.
  struct Transfer {
    const Op& op;
    Moves::Move loop;
    int size;
    int pitch;
    std::byte* re;
    std::byte* im;
  };

  // Where a register is to be computed.
  void* Place(int number, Varies varies);
  // The register's values, written out in `spare` if they vary less than that.
  const void* Spread(int number, Varies varies, void* spare);
  void Apply(const Op& op);
  void Products(const Op& op);
  void Number(const Op& op);
  void Guard(const Op& op);
  void Lookup(const Op& op);
  // The next tile is likely to go on where these bytes of its memory end.
  void Expect(const Op& op, int64_t offset, int64_t bytes);
  // The first piece of the part `rest` of the tile, which starts at `origin`.
  std::pair<Pattern, Tile> FindPiece(const Op& op, Tile origin, Tile rest);
  // That piece, and then the others.
  void Move(const Transfer& transfer, Tile origin, Tile rest, Pattern at, Tile piece);
  void Load(const Op& op);
  // What a load does over all steps of a sweep, if it keeps to one stride.
  std::optional<Pattern> Foresee(const Op& load, Tile whole);
  void Store(const Op& op);
  // Whether the register is that value everywhere.
  bool IsAll(int number, bool value) const;

  const Loops& loops_;
  const int capacity_;
  const int own_memories_;
  Scratch& scratch_ = Scratch::OfThisThread();
  const Scratch::Scope scope_{scratch_};
  std::vector<std::byte*> memories_;
  std::vector<Pattern> variables_;
  Register* registers_;
  std::byte** slots_;
  std::array<std::byte*, 4> spares_;
  Foresight foresight_;

  // Of the run that is under way.
  const TileCode* code_ = nullptr;
  Tile tile_ = {};
  const Fields* results_ = nullptr;
  // In a sweep: for each op, and where the tile starts.
  const std::optional<Pattern>* foreseen_ = nullptr;
  int first_step_ = 0;
};

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_MACHINE_H_
