#include "wavekiln/graph/value.h"

#include <algorithm>
#include <numeric>

#include "wavekiln/graph/term_math.h"
#include "wavekiln/graph/views.h"

namespace wavekiln {
namespace {

// A term for each input. Fills become literals; the others are added to `arguments`.
Terms TermsFor(const Values& inputs, Values& arguments) {
  Terms terms;
  for (const Value& input : inputs) {
    const std::optional<Term> fill = input.AsFill();
    terms.push_back(fill ? *fill
                         : Term::Argument(static_cast<int>(arguments.size()), input.dtype()));
    if (!fill) arguments.push_back(input);
  }
  return terms;
}

void DropUnread(Expr& expr, Values& arguments) {
  if (std::ranges::count(expr.code, Opcode::kArgument, &Instruction::opcode) ==
      std::ssize(arguments))
    return;
  Values read;
  for (Instruction& each : expr.code) {
    if (each.opcode == Opcode::kArgument)
      read.push_back(arguments[std::exchange(each.immediate.re, read.size())]);
  }
  arguments = std::move(read);
}

Terms ArgumentsLike(const Terms& like, int first) {
  Terms arguments;
  for (const Term& term : like) arguments.push_back(Term::Argument(first++, term.dtype()));
  return arguments;
}

prim::Folding FoldingOf(const Values& inputs, const Fold& fold) {
  Terms elements;
  for (const Value& input : inputs) {
    elements.push_back(Term::Argument(static_cast<int>(elements.size()), input.dtype()));
  }
  const Terms left = ArgumentsLike(fold.identity, 0);
  const Terms right = ArgumentsLike(fold.identity, static_cast<int>(left.size()));
  return {Expr::Of(fold.term(elements)), Expr::Of(fold.identity),
          Expr::Of(fold.combine(left, right)), Expr::Of({fold.finish(left)})};
}

}  // namespace

Value ProgramBuilder::Add(Primitive primitive, const Values& inputs, TensorType type) {
  std::vector<ValueId> ids;
  if (type.elements() == 0) {
    primitive = prim::Constant{Tensor(type)};
  } else {
    for (const Value& input : inputs) ids.push_back(input.id());
  }
  program_.nodes.push_back({std::move(primitive), std::move(ids), std::move(type), origin_});
  return {*this, program_.size() - 1};
}

Value ProgramBuilder::Constant(Tensor value) {
  TensorType type = value.type();
  return Add(prim::Constant{std::move(value)}, {}, std::move(type));
}

Value ProgramBuilder::Fill(const Term& literal, const Shape& shape) {
  return Add(prim::Map{Expr::Of({literal})}, {}, {literal.dtype(), shape});
}

Value ProgramBuilder::Iota(int64_t length) {
  return Add(prim::Iota{}, {}, {DType::kInt64, {length}});
}

void ProgramBuilder::Require(const Value& condition, const std::string& message) {
  const auto fault = [](const Term& x) { return term::Cast(term::Not(x), DType::kInt32); };
  RequireZero(Map(condition, fault), origin().description + ": " + message);
}

void ProgramBuilder::RequireZero(const Value& faults, const std::string& message) {
  std::vector<int> axes(faults.rank());
  std::iota(axes.begin(), axes.end(), 0);
  const Value any = Reduce({faults}, axes, Fold::With(term::Max, Term::Literal({}, DType::kInt32)));
  program_.checks.push_back({message, any.id()});
}

std::optional<Term> Value::AsFill() const {
  if (!node().is_fill()) return std::nullopt;
  return Term::Literal(node().as<prim::Map>()->expr.code[0].immediate, dtype());
}

Value Map(const Values& inputs, absl::FunctionRef<Term(const Terms&)> function) {
  Values arguments;
  const Term result = function(TermsFor(inputs, arguments));
  ProgramBuilder& builder = inputs[0].builder();
  if (result.literal() != nullptr) return builder.Fill(result, inputs[0].shape());
  Expr expr = Expr::Of({result});
  if (expr.code.size() == 1) return arguments[expr.code[0].immediate.re];
  DropUnread(expr, arguments);
  return builder.Add(prim::Map{std::move(expr)}, arguments, {result.dtype(), inputs[0].shape()});
}

Value Map(const Value& input, absl::FunctionRef<Term(const Term&)> function) {
  return Map(Values{input}, [&](const Terms& x) { return function(x[0]); });
}

Value CastTo(const Value& input, DType dtype) {
  return Map(input, [&](const Term& x) { return term::Cast(x, dtype); });
}

Value Scaled(const Value& input, double scale) {
  if (scale == 1) return input;
  return Map(input,
             [&](const Term& x) { return term::Mul(x, term::Number(scale, term::Real(x))); });
}

Value Variable(const Value& input) {
  const Term x = Term::Argument(0, input.dtype());
  return input.builder().Add(prim::Map{Expr::Of({term::StandIn(x, x)})}, {input}, input.type());
}

Value StandIn(const Value& value, const Value& model) {
  return Map({value, model}, [](const Terms& t) { return term::StandIn(t[0], t[1]); });
}

Fold Fold::With(Term (*operation)(const Term&, const Term&), const Term& identity) {
  return {[=](const Terms& x) { return Terms{term::Cast(x[0], identity.dtype())}; },
          {identity},
          [=](const Terms& a, const Terms& b) { return Terms{operation(a[0], b[0])}; }};
}

Fold Fold::Sum(DType dtype) { return With(term::Add, Term::Literal({}, dtype)); }

Fold Fold::Mean(DType dtype, int64_t count) {
  Fold fold = Sum(dtype);
  fold.finish = [count](const Terms& sum) {
    return term::Div(sum[0], term::Number(static_cast<double>(count), term::Real(sum[0])));
  };
  return fold;
}

Value Reduce(const Values& inputs, std::vector<int> axes, const Fold& fold,
             const std::optional<Value>& counts) {
  std::sort(axes.begin(), axes.end());
  Shape shape = inputs[0].shape();
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) shape.erase(shape.begin() + *axis);
  ProgramBuilder& builder = inputs[0].builder();
  if (inputs[0].elements() == 0) return builder.Fill(fold.finish(fold.identity), shape);

  prim::Reduce reduce{FoldingOf(inputs, fold), std::move(axes), counts.has_value()};
  Values operands = inputs;
  if (counts) operands.push_back(*counts);
  const DType dtype = reduce.finish.result_type();
  return builder.Add(std::move(reduce), operands, {dtype, std::move(shape)});
}

Value Scan(const Values& inputs, int axis, const Fold& fold) {
  prim::Scan scan{FoldingOf(inputs, fold), axis};
  const DType dtype = scan.finish.result_type();
  return inputs[0].builder().Add(std::move(scan), inputs, {dtype, inputs[0].shape()});
}

Value Transform(const Value& input, prim::Fft fft, int64_t result_length) {
  const int last = input.rank() - 1;
  const DType complex = *ComplexOf(PartOf(input.dtype()));
  TensorType result{fft.real && fft.inverse ? PartOf(complex) : complex, input.shape()};
  result.shape[last] = result_length;
  if (result.elements() == 0) return input.builder().Constant(Tensor(result));

  // A transform of length 1 changes nothing but the type.
  const int64_t length = fft.inverse ? result_length : input.size(last);
  if (fft.real && length == 1) {
    fft.real = false;
    return CastTo(Transform(CastTo(input, complex), fft, 1), result.dtype);
  }
  Shape kept = input.shape();
  const auto units = std::remove(kept.end() - fft.rank, kept.end() - (fft.real ? 1 : 0), 1);
  fft.rank -= static_cast<int>(kept.end() - (fft.real ? 1 : 0) - units);
  kept.erase(units, kept.end() - (fft.real ? 1 : 0));
  if (fft.rank == 0) return Scaled(input, fft.scale);

  const Value source = Reshaped(input, kept);
  if (fft.real) kept.back() = result_length;
  return Reshaped(input.builder().Add(fft, {source}, {result.dtype, kept}), result.shape);
}

}  // namespace wavekiln
