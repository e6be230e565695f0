// The adjoints of scalar expressions. Opcodes are real, so a complex value is just its two parts.

#include "wavekiln/ops/adjoint_rules.h"

namespace wavekiln::adjoint {
namespace {

// The cotangent of one part of an instruction.
struct Share {
  Share With(const Term& other) const { return {other, is_negated, may_be_masked}; }
  Share Negated() const { return {term, !is_negated, may_be_masked}; }
  Share Where(const Term& condition) const {
    return {Choose(condition, term, Like(0, term)), is_negated, true};
  }
  Share Unless(const Term& condition) const {
    return {Choose(condition, Like(0, term), term), is_negated, true};
  }

  Term term;
  bool is_negated = false;     // Kept apart, so that a sum of products stays one.
  bool may_be_masked = false;  // Then it must stay 0, even beside a factor that is not finite.
};

class TermSweep {
 public:
  TermSweep(const Expr& expr, Terms values, const Term& cotangent)
      : expr_(expr), values_(std::move(values)), shares_(expr.code.size()) {
    Give(expr.results[0], {term::Real(cotangent)});
    if (IsComplex(cotangent.dtype())) Give(expr.results[0], {term::Imag(cotangent)}, 1);
    for (auto i = static_cast<int>(shares_.size()) - 1; i >= 0; --i) {
      for (const int part : {0, 1}) {
        if (shares_[i][part]) Visit(i, part, *shares_[i][part]);
      }
    }
  }

  Term OfArgument(int number, DType dtype) const {
    std::array parts = {Term::Literal({}, PartOf(dtype)), Term::Literal({}, PartOf(dtype))};
    for (size_t i = 0; i < shares_.size(); ++i) {
      if (expr_.code[i].opcode != Opcode::kArgument ||
          expr_.code[i].immediate != Scalar::Int(number))
        continue;
      for (const int part : {0, 1}) {
        if (const auto& share = shares_[i][part])
          parts[part] = share->is_negated ? -share->term : share->term;
      }
    }
    return IsComplex(dtype) ? term::Complex(parts[0], parts[1]) : parts[0];
  }

 private:
  void Give(int instruction, const Share& more, int part = 0) {
    if (!IsFloating(expr_.code[instruction].dtype)) return;
    std::optional<Share>& sum = shares_[instruction][part];
    if (!sum) {
      sum = more;
      return;
    }
    const bool are_alike = sum->is_negated == more.is_negated;
    sum = {are_alike         ? sum->term + more.term
           : more.is_negated ? sum->term - more.term
                             : more.term - sum->term,
           are_alike && more.is_negated, sum->may_be_masked || more.may_be_masked};
  }

  // For a result that may not be finite: where the cotangent is 0, so is this.
  static Share Guarded(const Share& g, const Term& result) {
    return g.With(Choose(term::IsZero(g.term), g.term, result));
  }

  static Share Times(const Share& g, const Term& factor) {
    if (g.term.literal() != nullptr && g.term.literal()->real() == 1) return g.With(factor);
    return g.may_be_masked && factor.literal() == nullptr ? Guarded(g, g.term * factor)
                                                          : g.With(g.term * factor);
  }

  // At a kink, or at the pole of a root, the derivative is taken to be 0.
  static Share Over(const Share& g, const Term& divisor) {
    return g.With(
        Choose(term::IsZero(g.term) || term::IsZero(divisor), Like(0, divisor), g.term / divisor));
  }

  void Visit(int i, int part, const Share& g) {
    using enum Opcode;
    const auto [first, second, third] = expr_.code[i].operands;
    const Term& a = values_[first];
    switch (expr_.code[i].opcode) {
      case kCast:
        return Give(first, g.With(term::Cast(g.term, Floating(a.dtype()))));
      case kSelect:
        Give(second, g.Where(a), part);
        return Give(third, g.Unless(a), part);
      case kStandIn:
        return Give(second, g, part);
      case kComplex:
        return Give(part == 0 ? first : second, g);
      case kReal:
        return Give(first, g);
      case kImag:
        return Give(first, g, 1);
      default:
        for (int k = 0; const Share& share :
                        OfArithmetic(expr_.code[i].opcode, g, a, values_[second], values_[i]))
          Give(expr_.code[i].operands[k++], share);
    }
  }

  static std::vector<Share> OfArithmetic(Opcode opcode, const Share& g, const Term& a,
                                         const Term& b, const Term& result) {
    using enum Opcode;
    const auto quotient = [&](const Term& divisor) {
      return divisor.literal() != nullptr ? g.With(g.term / divisor) : Guarded(g, g.term / divisor);
    };
    switch (opcode) {
      case kAdd:
        return {g, g};
      case kSub:
        return {g, g.Negated()};
      case kNeg:
        return {g.Negated()};
      case kMul:
        return {Times(g, b), Times(g, a)};
      case kDiv:
        return {quotient(b), Guarded(g, g.term / b * result).Negated()};
      case kAbs:
        return {g.With(g.term * term::CopySign(Like(1, a), a)).Unless(term::IsZero(a))};
      case kMin:
      case kMax: {
        const Share even = g.With(Choose(Equals(a, b), g.term * 0.5, g.term));
        return {even.Where(Equals(a, result)), even.Where(Equals(b, result))};
      }
      case kPow:
        return {Guarded(g, g.term * b * term::Pow(a, b - 1)).Unless(term::IsZero(b)),
                Guarded(g, g.term * result * term::Log(a)).Unless(term::IsZero(a))};
      case kCopySign:
        return {Times(g, term::CopySign(Like(1, a), a) * term::CopySign(Like(1, b), b))};
      case kSqrt:
        return {Over(g, result + result)};
      case kHypot:
        return {Times(Over(g, result), a), Times(Over(g, result), b)};
      case kExp:
        return {Guarded(g, g.term * result)};
      case kLog:
        return {quotient(a)};
      case kSin:
        return {Times(g, term::Cos(a))};
      case kCos:
        return {Times(g, term::Sin(a)).Negated()};
      case kAtan2:
        return {Times(Over(g, a * a + b * b), b), Times(Over(g, a * a + b * b), a).Negated()};
      default:  // Leaves, and what is constant between its steps.
        return {};
    }
  }

  const Expr& expr_;
  Terms values_;
  std::vector<std::array<std::optional<Share>, 2>> shares_;
};

}  // namespace

Value OfInput(const Expr& expr, const Values& inputs, int number, const Value& cotangent,
              const std::optional<Value>& positions) {
  Values operands = {cotangent};
  operands.insert(operands.end(), inputs.begin(), inputs.end());
  if (positions) operands.push_back(*positions);
  return Map(operands, [&](const Terms& t) {
    return TermSweep(expr, expr.ApplyEach({t.begin() + 1, t.end()}, t.back()), t[0])
        .OfArgument(number, Floating(inputs[number].dtype()));
  });
}

}  // namespace wavekiln::adjoint
