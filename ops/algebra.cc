#include "wavekiln/ops/algebra.h"

namespace wavekiln {

Value Like(double number, const Value& x) {
  return x.builder().Fill(Like(number, Term::Literal({}, x.dtype())), {});
}

Value MapAll(Values inputs, absl::FunctionRef<Term(const Terms&)> function) {
  Shape shape;
  for (const Value& input : inputs) {
    shape.insert(shape.begin(), std::max<int64_t>(input.rank() - std::ssize(shape), 0), 1);
    for (int back = 1; back <= input.rank(); ++back) {
      if (const int64_t size = input.size(input.rank() - back); size != 1)
        shape.end()[-back] = size;
    }
  }
  for (Value& input : inputs) input = Broadcast(input, shape);
  return Map(inputs, function);
}

Term Combined(Term (*operation)(const Term&, const Term&), const Term& a, const Term& b) {
  if (operation == term::Mul || (operation == term::Div && !IsComplex(b.dtype())))
    return operation(a, b);
  const DType dtype = Promote(a.dtype(), b.dtype());
  return operation(term::Cast(a, dtype), term::Cast(b, dtype));
}

Value Combined(Term (*operation)(const Term&, const Term&), const Value& a, const Value& b) {
  return MapAll({a, b}, [&](const Terms& t) { return Combined(operation, t[0], t[1]); });
}

Term Choose(const Term& condition, const Term& if_true, const Term& if_false) {
  const DType dtype = Promote(if_true.dtype(), if_false.dtype());
  return term::Select(condition, term::Cast(if_true, dtype), term::Cast(if_false, dtype));
}

Value Choose(const Value& condition, const Value& if_true, const Value& if_false) {
  return MapAll({condition, if_true, if_false},
                [](const Terms& t) { return Choose(t[0], t[1], t[2]); });
}

Term Floored(const Term& x) {
  const Term nearest = term::Round(x, term::Rounding::kEven);
  return Choose(x < nearest, nearest - 1, nearest);
}

Term Polynomial(const std::vector<double>& coefficients, const Term& x) {
  Term sum = Like(coefficients.back(), x);
  for (size_t k = coefficients.size() - 1; k-- > 0;) sum = sum * x + coefficients[k];
  return sum;
}

}  // namespace wavekiln
