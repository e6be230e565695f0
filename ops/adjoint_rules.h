// The adjoint of each primitive.

#ifndef WAVEKILN_OPS_ADJOINT_RULES_H_
#define WAVEKILN_OPS_ADJOINT_RULES_H_

#include <map>

#include "wavekiln/ops/adjoint_copies.h"
#include "wavekiln/ops/adjoint_sweep.h"
#include "wavekiln/ops/array_parts.h"

namespace wavekiln::adjoint {

// By the number of an input. One that is missing is zero.
using Cotangents = std::map<int, Value>;

// One node's turn.
struct Turn {
  ProgramBuilder& builder() const { return result.builder(); }

  Program::Node node;
  Value result;
  Values inputs;
  std::vector<int> wanted;  // Of the inputs.
  Cotangents cotangents;    // That of the result is number 0; a loop has one for each trace.
  Copies& copies;
};

inline Value ZerosFor(const Value& x) {
  return x.builder().Fill(Term::Literal({}, Floating(x.dtype())), x.shape());
}

// The cotangent of one input of an expression, given that of its first result.
Value OfInput(const Expr& expr, const Values& inputs, int number, const Value& cotangent,
              const std::optional<Value>& positions = {});

// Those of a formula that gives the same result from the same inputs.
absl::StatusOr<Cotangents> OfEquivalent(
    const Turn& turn, absl::FunctionRef<absl::StatusOr<Value>(const Values&)> formula);

absl::StatusOr<Cotangents> OfView(const Turn& turn);
absl::StatusOr<Cotangents> OfFold(const Turn& turn);
Cotangents OfFft(const Turn& turn);
absl::StatusOr<Cotangents> OfCascade(const Turn& turn);
absl::StatusOr<Cotangents> OfLoop(const Turn& turn);
Cotangents OfSort(const Turn& turn);
Cotangents OfScatter(const Turn& turn);

}  // namespace wavekiln::adjoint

#endif  // WAVEKILN_OPS_ADJOINT_RULES_H_
