#include "wavekiln/graph/expr.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"

namespace wavekiln {
namespace {

Terms TermsOfCode(const Expr& expr, Expr::Replacer replace) {
  Terms values;
  for (const Instruction& instruction : expr.code) {
    const auto& [opcode, dtype, from, immediate] = instruction;
    Terms operands;
    for (int i = 0; i < InfoOf(opcode).arity; ++i) operands.push_back(values[from[i]]);
    const std::optional<Term> other = replace(instruction, operands);
    values.push_back(
        other                         ? *other
        : opcode == Opcode::kArgument ? Term::Argument(static_cast<int>(immediate.re), dtype)
        : opcode == Opcode::kLiteral  ? Term::Literal(immediate, dtype)
        : opcode == Opcode::kPosition ? Term::Position()
                                      : Term::Apply(opcode, dtype, std::move(operands)));
  }
  return values;
}

Terms ResultsAmong(const Terms& values, const Expr& expr) {
  Terms terms;
  for (const int result : expr.results) terms.push_back(values[result]);
  return terms;
}

}  // namespace

struct Term::Node {
  Instruction instruction;
  Terms operands = {};
};

Term::Term(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}

Term Term::Argument(int number, DType dtype) {
  return Term(Node{{Opcode::kArgument, dtype, {}, Scalar::Int(number)}});
}

Term Term::Literal(Scalar value, DType dtype) {
  return Term(Node{{Opcode::kLiteral, dtype, {}, value}});
}

Term Term::Position() { return Term(Node{{Opcode::kPosition, DType::kInt32}}); }

Term Term::Apply(Opcode opcode, DType result, Terms operands) {
  const Node& first = *operands[0].node_;
  if (first.instruction.opcode == Opcode::kComplex) {
    if (opcode == Opcode::kReal) return first.operands[0];
    if (opcode == Opcode::kImag) return first.operands[1];
  }
  std::array<Scalar, 3> values;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].literal() == nullptr) return Term(Node{{opcode, result}, std::move(operands)});
    values[i] = *operands[i].literal();
  }
  return Literal(
      wavekiln::Apply(opcode, operands[0].dtype(), result, values[0], values[1], values[2]),
      result);
}

DType Term::dtype() const { return node_->instruction.dtype; }

const Scalar* Term::literal() const {
  return node_->instruction.opcode == Opcode::kLiteral ? &node_->instruction.immediate : nullptr;
}

Expr Expr::Of(const Terms& results) {
  Expr expr;
  absl::flat_hash_map<const Term::Node*, int> visited;
  absl::flat_hash_map<Instruction, int> numbers;
  const auto append = [&](const auto& self, const Term& term) -> int {
    const Term::Node* node = term.node_.get();
    if (const auto found = visited.find(node); found != visited.end()) return found->second;
    Instruction instruction = node->instruction;
    for (size_t i = 0; i < node->operands.size(); ++i) {
      instruction.operands[i] = self(self, node->operands[i]);
    }
    const auto [entry, is_new] = numbers.emplace(instruction, expr.code.size());
    if (is_new) expr.code.push_back(instruction);
    return visited[node] = entry->second;
  };
  for (const Term& result : results) expr.results.push_back(append(append, result));
  return expr;
}

Terms Expr::ApplyEach(const Terms& arguments, const Term& position) const {
  return TermsOfCode(*this, [&](const Instruction& each, const Terms&) -> std::optional<Term> {
    if (each.opcode == Opcode::kArgument) return arguments[each.immediate.re];
    return each.opcode == Opcode::kPosition ? std::optional(position) : std::nullopt;
  });
}

Terms Expr::Apply(const Terms& arguments, const Term& position) const {
  return ResultsAmong(ApplyEach(arguments, position), *this);
}

Expr Expr::Rewritten(Replacer replace) const {
  return Of(ResultsAmong(TermsOfCode(*this, replace), *this));
}

bool Expr::Has(Opcode opcode) const {
  return std::ranges::find(code, opcode, &Instruction::opcode) != code.end();
}

int Expr::Cost() const {
  int cost = 0;
  for (const Instruction& instruction : code) cost += InfoOf(instruction.opcode).cost;
  return cost;
}

void ExprRunner::Run(std::span<const Scalar> arguments, std::span<Scalar> results,
                     int64_t position) {
  for (size_t i = 0; i < registers_.size(); ++i) {
    const auto& [opcode, dtype, from, immediate] = expr_.code[i];
    switch (opcode) {
      case Opcode::kArgument:
        registers_[i] = arguments[immediate.re];
        break;
      case Opcode::kLiteral:
        registers_[i] = immediate;
        break;
      case Opcode::kPosition:
        registers_[i] = Scalar::Int(position);
        break;
      default:
        registers_[i] = Apply(opcode, expr_.code[from[0]].dtype, dtype, registers_[from[0]],
                              registers_[from[1]], registers_[from[2]]);
    }
  }
  for (size_t i = 0; i < expr_.results.size(); ++i) results[i] = registers_[expr_.results[i]];
}

}  // namespace wavekiln
