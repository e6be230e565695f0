#include "wavekiln/graph/step.h"

#include <algorithm>
#include <numbers>

#include "wavekiln/graph/loops.h"
#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/scatters.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/term_math.h"
#include "wavekiln/graph/views.h"

namespace wavekiln {
namespace {

constexpr int64_t kMostPrimitives = 4096;
constexpr int64_t kMostElements = 1 << 24;
constexpr int64_t kMostPoints = 1024;

absl::Status TooLong() {
  return PastLimit("its step expands to more than ", kMostPrimitives, " primitives");
}

// Each round folds in the total that ends twice as far back.
Value ScanAsTree(const prim::Scan& scan, Values inputs) {
  const Value position = PositionsIn(inputs[0].builder(), inputs[0].shape(), scan.axis);
  const auto each_total = [&](const Values& operands, absl::FunctionRef<Terms(Terms)> totals) {
    Values fields;
    for (size_t k = 0; k < scan.identity.results.size(); ++k)
      fields.push_back(Map(operands, [&](const Terms& t) { return totals(t)[k]; }));
    return fields;
  };
  inputs.push_back(position);
  Values totals = each_total(inputs, [&](const Terms& t) { return scan.term.Apply(t, t.back()); });
  const int64_t length = position.size(scan.axis);
  for (int64_t back = 1; back < length; back *= 2) {
    Values operands;
    for (const Value& total : totals)
      operands.push_back(
          ViewedAlong(total, scan.axis, length, [&](const Index& i) { return Max(i - back, 0); }));
    operands.insert(operands.end(), totals.begin(), totals.end());
    operands.push_back(position);
    totals = each_total(operands, [&](const Terms& t) {
      const Term is_done = term::Less(t.back(), term::Number(static_cast<double>(back), t.back()));
      Terms both = scan.combine.Apply(t);
      for (size_t k = 0; k < both.size(); ++k)
        both[k] = term::Select(is_done, t[both.size() + k], both[k]);
      return both;
    });
  }
  return Map(totals, [&](const Terms& t) { return scan.finish.Apply(t)[0]; });
}

// Terms past the count are the identity.
Value RaggedAsWhole(prim::Reduce reduce, Values inputs, const TensorType& type) {
  inputs.back() = Viewed(inputs.back(), inputs[0].shape(), [&](Coords at) {
    for (auto axis = reduce.axes.rbegin(); axis != reduce.axes.rend(); ++axis)
      at.erase(at.begin() + *axis);
    return at;
  });
  Terms arguments;
  for (const Value& input : inputs)
    arguments.push_back(Term::Argument(std::ssize(arguments), input.dtype()));
  Terms terms = reduce.term.Apply(arguments);
  const Terms identity = reduce.identity.Apply({});
  for (size_t k = 0; k < terms.size(); ++k)
    terms[k] = term::Select(term::Less(Term::Position(), arguments.back()), terms[k], identity[k]);
  reduce.term = Expr::Of(terms);
  reduce.ragged = false;
  return inputs[0].builder().Add(std::move(reduce), inputs, type);
}

// `count` results of a transform of `length` points. If x has fewer, they are the first bins of a
// real signal, and only the real parts of the results count.
Value TimesMatrix(const Value& x, int axis, int64_t length, int64_t count, bool inverse) {
  const int64_t given = x.size(axis);
  Tensor matrix(TensorType{x.dtype(), {count, given}});
  std::byte* bytes = matrix.mutable_bytes().data();
  for (int64_t i = 0; i < matrix.elements(); ++i) {
    const int64_t j = i % given;
    const double turns = static_cast<double>(i / given * j % length) / static_cast<double>(length);
    const double weight = given < length && 2 * j % length != 0 ? 2 : 1;
    StoreScalar(Scalar::Complex(std::polar(weight, (inverse ? 2 : -2) * std::numbers::pi * turns)),
                x.dtype(), bytes, i);
  }
  const int last = x.rank() - 1;
  const Value rows = WithUnitAxis(MovedAxis(x, axis, last), last);
  Shape terms = rows.shape();
  terms[last] = count;
  Fold sum = Fold::Sum(x.dtype());
  sum.term = [](const Terms& t) { return Terms{term::Mul(t[0], t[1])}; };
  const Value factors = Broadcast(x.builder().Constant(std::move(matrix)), terms);
  return MovedAxis(Reduce({Broadcast(rows, terms), factors}, {last + 1}, sum), last, axis);
}

absl::StatusOr<Value> FftAsProducts(const Program& step, ValueId id, const Value& signal) {
  const prim::Fft& fft = *step[id].as<prim::Fft>();
  if (fft.is_modular()) return Invalid("a step cannot hold an NTT");
  const TensorType& type = step[id].type;
  Value x = CastTo(signal, *ComplexOf(PartOf(type.dtype)));
  for (int axis = type.rank() - fft.rank; const int64_t length : FftLengths(step, id)) {
    if (length > kMostPoints)
      return PastLimit("its step has an FFT of ", length, " points; the limit there is ",
                       kMostPoints);
    x = TimesMatrix(x, axis, length, type.shape[axis], fft.inverse);
    ++axis;
  }
  return Scaled(CastTo(x, type.dtype), fft.scale);
}

// The part of `x` whose first axes, of the shape `outer`, have that flat position.
Value ItemOf(const Value& x, const Shape& outer, int64_t position) {
  const Shape shape = x.shape();
  return Viewed(x, {shape.begin() + std::ssize(outer), shape.end()}, [&](Coords at) {
    const Coords first = Unflatten(position, outer);
    at.insert(at.begin(), first.begin(), first.end());
    return at;
  });
}

// Its traces.
absl::StatusOr<Values> Unrolled(const Program::Node& node, const Values& inputs,
                                ProgramBuilder& builder) {
  const prim::Loop& loop = *node.as<prim::Loop>();
  const Program& step = *loop.step;
  const Shape& extent = node.type.shape;
  if (builder.program().size() + Elements({Elements(extent), step.size()}) > 4 * kMostPrimitives)
    return TooLong();
  std::vector<Values> parts(step.outputs.size());
  Values given = inputs;
  for (int64_t turn = 0; turn < Elements(extent); ++turn) {
    for (int i = 0; i < loop.states && turn % extent.back() == 0; ++i)
      given[i] = ItemOf(inputs[i], {extent.begin(), extent.end() - 1}, turn / extent.back());
    for (int i = loop.states; i < loop.states + loop.streams; ++i)
      given[i] = ItemOf(inputs[i], extent, turn);
    for (int i = 0; const Value& result : Inlined(step, given, builder)) {
      if (i < loop.states) given[i] = result;
      parts[i++].push_back(WithUnitAxis(result, 0));
    }
  }
  Values traces;
  for (const Values& part : parts) {
    Shape shape = part[0].shape();
    shape.insert(shape.erase(shape.begin()), extent.begin(), extent.end());
    traces.push_back(Reshaped(Joined(part, 0), shape));
  }
  return traces;
}

// A cascade becomes a loop, which is left for another call.
absl::StatusOr<Program> Expanded(const Program& step) {
  absl::Status status;
  std::map<ValueId, Values> traces;
  const auto expand = [&](ValueId id, const Values& inputs,
                          ProgramBuilder& builder) -> absl::StatusOr<Value> {
    const Program::Node& node = step[id];
    if (const auto* scan = node.as<prim::Scan>()) return ScanAsTree(*scan, inputs);
    if (const auto* trace = node.as<prim::Trace>()) return traces.at(node.inputs[0])[trace->output];
    if (const auto* scatter = node.as<prim::Scatter>())
      return ScatterAsSum(*scatter, inputs, node.type.shape.back());
    if (node.as<prim::Sort>() != nullptr) return Invalid("a step cannot hold a sort");
    if (node.is_ragged()) return RaggedAsWhole(*node.as<prim::Reduce>(), inputs, node.type);
    if (node.as<prim::Fft>() != nullptr) return FftAsProducts(step, id, inputs[0]);
    if (node.as<prim::Cascade>() != nullptr) {
      WK_ASSIGN_OR_RETURN(const Values looped, LoopedCascade(inputs));
      return looped[1];
    }
    if (node.as<prim::Loop>() == nullptr) return builder.Add(node.primitive, inputs, node.type);
    WK_ASSIGN_OR_RETURN(traces[id], Unrolled(node, inputs, builder));
    return traces[id][0];
  };
  Program result = Rewrite(step, [&](ValueId id, const Values& inputs, ProgramBuilder& builder) {
    const absl::StatusOr<Value> value = status.ok() ? expand(id, inputs, builder) : status;
    status = value.status();
    return value.value_or(Value(builder, 0));
  });
  WK_RETURN_IF_ERROR(status);
  return result;
}

}  // namespace

absl::StatusOr<Program> PlainStep(const Program& step) {
  WK_ASSIGN_OR_RETURN(Program plain, Optimize(step));
  const auto is_compound = [](const Program::Node& node) {
    return RunningAxis(node) || node.is_ragged() || node.is_shuffle() ||
           node.as<prim::Fft>() != nullptr;
  };
  while (std::ranges::any_of(plain.nodes, is_compound)) {
    WK_ASSIGN_OR_RETURN(plain, Expanded(plain));
    WK_ASSIGN_OR_RETURN(plain, Optimize(std::move(plain)));
  }
  if (plain.size() > kMostPrimitives) return TooLong();
  int64_t elements = 0;
  for (const Program::Node& node : plain.nodes) {
    if (!node.is_data() && (elements += node.type.elements()) > kMostElements)
      return PastLimit("the values in its step have more than 2^24 elements in all");
  }
  return plain;
}

}  // namespace wavekiln
