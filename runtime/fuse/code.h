// The kernel IR: each phase of a kernel as a list of scalar instructions. One back end prints it,
// and the other runs it.

#ifndef WAVEKILN_RUNTIME_FUSE_CODE_H_
#define WAVEKILN_RUNTIME_FUSE_CODE_H_

#include <optional>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "wavekiln/runtime/fuse/kernel.h"

namespace wavekiln {

// What a line of code does. Indices are in the Kernel's variables, and are in range whatever the
// guards say. So a back end may run both sides of a branch, and then choose.
namespace ir {

struct Literal {
  Scalar value;
};
// One of the values that the phase is given.
struct Argument {
  int number;
};
// Any opcode but a leaf.
struct Apply {
  Opcode opcode;
};
// The value of an index, as an int32 or an int64.
struct Number {
  Index index;
};
// Whether an index is 0 or more.
struct Guard {
  Index index;
};
// Gives an index variable the value of its operand, clamped to [0, size).
struct Lookup {
  int variable;
  int64_t size;
};
// Positions count elements from the start of the memory of `home`.
struct Load {
  ValueId home;
  Index position;
};
struct Store {
  ValueId home;
  Index position;
};
// What a link has kept of one bin of its row.
struct Bin {
  int link;
  Index bin;
};
// If(condition) ... Else(condition, a) ... EndIf(condition, a, b). The last is a where the
// condition holds, else b. Nothing after it reads the lines of the two sides.
struct If {};
struct Else {};
struct EndIf {};

}  // namespace ir

struct Code {
  struct Line {
    template <typename Action>
    const Action* as() const {
      return std::get_if<Action>(&action);
    }
    // Null, if it has none.
    const Index* index() const;

    std::variant<ir::Literal, ir::Argument, ir::Apply, ir::Number, ir::Guard, ir::Lookup, ir::Load,
                 ir::Store, ir::Bin, ir::If, ir::Else, ir::EndIf>
        action;
    DType dtype;
    absl::InlinedVector<int, 3> operands = {};  // Earlier lines.
  };

  // A line outside of any branch, that holds the element of a value at those coordinates.
  struct Element {
    ValueId value;
    Coords at;
    int line;
  };

  static Code Of(const Expr& expr);

  DType result_type(int i = 0) const { return lines[results[i]].dtype; }
  // For each line: whether it depends on the variable. A branch counts as a whole.
  std::vector<bool> DependsOn(int variable) const;
  // For each line: whether the results or the stores need it, if the `given` ones are known.
  std::vector<bool> Needed(const std::vector<bool>& given) const;
  // Roughly, in simple operations on a device that is slow at float64.
  int64_t Work() const;

  std::vector<Line> lines;
  std::vector<int> results;
  std::vector<Element> elements = {};  // A view comes after its source.
};

// Folds that share a loop. Their totals are the running values of all, one after another.
struct FoldCode {
  // Of two lines of the term.
  struct Product {
    int a;
    int b;
    bool is_negated = false;
  };
  // For the real part of a total, and perhaps for the imaginary one.
  using Products = std::vector<std::vector<Product>>;

  int variable;  // It counts the terms.
  int64_t terms;
  Code identity;
  Code term;
  Code combine;               // Its arguments are two lists of totals.
  std::optional<Code> count;  // Of the terms that a ragged fold takes.
  // For each total, if all are floating dot products: what a term adds to it. The products need not
  // be rounded, unlike those of a map.
  std::vector<Products> products = {};
};

struct LinkCode {
  prim::Fft fft;
  int64_t length;  // On the real side, if any.
  DType result;    // Of the transform.
  Code load;       // A sample. Its arguments are the totals of the means.
  Code keep;       // From a bin, its argument, to what is kept of it.
};

struct CascadeCode {
  prim::Cascade cascade;
  int64_t length;
  int64_t sections;
};

struct KernelCode {
  Code store;  // Its arguments are the totals of the fold, or the result of the lines.
  std::optional<FoldCode> fold = {};
  std::optional<FoldCode> means = {};
  std::vector<LinkCode> links = {};  // As in Kernel::Rows::chain.
  std::optional<CascadeCode> cascade = {};
  std::vector<Code> inputs = {};  // For lines: an element of each, at its LineCoords.
};

// The one walk through the maps and views that fusion has inlined. Nothing is read or computed
// twice in a phase, unless on both sides of a branch.
KernelCode Pull(const Program& program, const Fusion& fusion, const Kernel& kernel);
// The same for one value that a kernel reads, with its axes as the variables.
Code PullValue(const Program& program, const Fusion& fusion, ValueId id);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_FUSE_CODE_H_
