// Scalar expressions: Term builds one as a tree, and Expr holds it as a flat list.
#ifndef WAVEKILN_GRAPH_EXPR_H_
#define WAVEKILN_GRAPH_EXPR_H_

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "wavekiln/graph/opcode.h"

namespace wavekiln {

struct Instruction {
  Opcode opcode;
  DType dtype;
  std::array<int, 3> operands = {};  // Earlier instructions.
  Scalar immediate = {};             // A literal's value or an argument's number.

  bool operator==(const Instruction&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const Instruction& i) {
    return H::combine(std::move(state), i.opcode, i.dtype, i.operands, i.immediate);
  }
};

// A cheap, immutable handle. Operands must have the types that the opcode takes; the verifier
// checks them.
class Term {
 public:
  static Term Argument(int number, DType dtype);
  static Term Literal(Scalar value, DType dtype);
  // Inside a reduction: which of its terms this is, as an int32.
  static Term Position();
  // Literal operands are folded.
  static Term Apply(Opcode opcode, DType result, std::vector<Term> operands);

  DType dtype() const;
  // The value if this is a literal, or else null.
  const Scalar* literal() const;

 private:
  friend struct Expr;
  struct Node;
  explicit Term(Node node);

  std::shared_ptr<const Node> node_;
};

using Terms = std::vector<Term>;

// Straight-line code with no instruction twice.
struct Expr {
  static Expr Of(const Terms& results);

  DType result_type(int i = 0) const { return code[results[i]].dtype; }
  int Cost() const;
  // Its results for these arguments.
  Terms Apply(const Terms& arguments, const Term& position = Term::Position()) const;
  // The same for each instruction.
  Terms ApplyEach(const Terms& arguments, const Term& position) const;
  // `replace` gets an instruction and its new operands, and gives its term, or nothing for a copy.
  using Replacer = absl::FunctionRef<std::optional<Term>(const Instruction&, const Terms&)>;
  Expr Rewritten(Replacer replace) const;
  bool Has(Opcode opcode) const;

  bool operator==(const Expr&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const Expr& expr) {
    return H::combine(std::move(state), expr.code, expr.results);
  }

  std::vector<Instruction> code;
  std::vector<int> results;
};

// Runs an Expr on the host, many times over.
class ExprRunner {
 public:
  explicit ExprRunner(const Expr& expr) : expr_(expr), registers_(expr.code.size()) {}

  // `results` may overlap `arguments`.
  void Run(std::span<const Scalar> arguments, std::span<Scalar> results, int64_t position = 0);

 private:
  const Expr& expr_;
  std::vector<Scalar> registers_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_EXPR_H_
