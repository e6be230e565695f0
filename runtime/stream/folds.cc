#include "wavekiln/runtime/stream/folds.h"

#include <algorithm>
#include <set>

#include "wavekiln/graph/term_math.h"
#include "wavekiln/graph/views.h"

namespace wavekiln {
namespace {

// Adds the arguments below `count` that a result depends on.
void AddArguments(const Expr& expr, int result, int count, std::set<int>& arguments) {
  std::vector<bool> used(expr.code.size());
  used[expr.results[result]] = true;
  for (int i = expr.results[result]; i >= 0; --i) {
    if (!used[i]) continue;
    const Instruction& instruction = expr.code[i];
    if (instruction.opcode == Opcode::kArgument && instruction.immediate.integer() < count)
      arguments.insert(static_cast<int>(instruction.immediate.re));
    for (int j = 0; j < InfoOf(instruction.opcode).arity; ++j) used[instruction.operands[j]] = true;
  }
}

Fold FoldOf(const prim::Folding& folding, std::optional<int> field) {
  return {.term = {},
          .identity = folding.identity.Apply({}),
          .combine =
              [&folding](Terms a, const Terms& b) {
                a.insert(a.end(), b.begin(), b.end());
                return folding.combine.Apply(a);
              },
          .finish =
              [&folding, field](const Terms& totals) {
                return field ? totals[*field] : folding.finish.Apply(totals)[0];
              }};
}

}  // namespace

bool UsesPosition(const Expr& expr) {
  return std::ranges::count(expr.code, Opcode::kPosition, &Instruction::opcode) > 0;
}

Tensor IdentityOf(const prim::Folding& folding, int field, const Shape& shape) {
  const Term identity = folding.identity.Apply({})[field];
  Tensor tensor(TensorType{identity.dtype(), shape});
  std::byte* bytes = tensor.mutable_bytes().data();
  for (int64_t i = 0; i < Elements(shape); ++i)
    StoreScalar(*identity.literal(), identity.dtype(), bytes, i);
  return tensor;
}

std::vector<int> CarriedFields(const prim::Scan& scan) {
  const int count = static_cast<int>(scan.identity.results.size());
  std::set<int> fields;
  AddArguments(scan.finish, 0, count, fields);
  for (int round = 0; round < count; ++round) {
    for (const int field : std::set(fields)) AddArguments(scan.combine, field, count, fields);
  }
  return {fields.begin(), fields.end()};
}

Value SeededScan(const prim::Scan& scan, const Values& inputs, const std::map<int, Value>& seeds,
                 std::optional<int> field) {
  Values operands;
  for (const Value& input : inputs)
    operands.push_back(Padded(input, scan.axis, 1, 0, PadMode::kEdge));
  for (const auto& [seeded, seed] : seeds) operands.push_back(Broadcast(seed, operands[0].shape()));
  Fold fold = FoldOf(scan, field);
  fold.term = [&](const Terms& x) {
    Terms starts = fold.identity;
    for (size_t next = inputs.size(); const auto& entry : seeds) starts[entry.first] = x[next++];
    Terms terms = scan.term.Apply(x);
    for (size_t i = 0; i < terms.size(); ++i)
      terms[i] = term::Select(term::IsZero(Term::Position()), starts[i], terms[i]);
    return terms;
  };
  return Scan(operands, scan.axis, fold);
}

Value PartialTotal(const prim::Reduce& reduce, Values inputs, int field,
                   const std::optional<Value>& position, const std::optional<Value>& is_real) {
  const size_t count = inputs.size();
  if (position) inputs.push_back(*position);
  if (is_real) inputs.push_back(*is_real);
  Fold fold = FoldOf(reduce, field);
  fold.term = [&](const Terms& x) {
    Terms terms = reduce.term.Apply(x, position ? x[count] : Term::Position());
    for (size_t i = 0; is_real && i < terms.size(); ++i)
      terms[i] = term::Select(term::IsZero(x.back()), fold.identity[i], terms[i]);
    return terms;
  };
  return Reduce(inputs, reduce.axes, fold);
}

HostTotals::HostTotals(const prim::Reduce& reduce, const Shape& result)
    : reduce_(reduce), shape_(result) {
  const Terms identity = reduce.identity.Apply({});
  for (int64_t i = 0; i < Elements(result); ++i) {
    for (const Term& field : identity) totals_.push_back(*field.literal());
  }
}

void HostTotals::Add(const Region& patch, const std::vector<Tensor>& fields) {
  Region kept = patch;
  for (auto axis = reduce_.axes.rbegin(); axis != reduce_.axes.rend(); ++axis) {
    kept.start.erase(kept.start.begin() + *axis);
    kept.shape.erase(kept.shape.begin() + *axis);
  }
  const size_t k = fields.size();
  ExprRunner combine(reduce_.combine);
  std::vector<Scalar> pair(2 * k);
  const Region whole = Region::Whole(shape_);
  ForEachRun(Overlap(kept, whole), kept, whole, [&](int64_t read, int64_t written, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      const auto totals = std::span(totals_).subspan((written + i) * k, k);
      std::ranges::copy(totals, pair.begin());
      for (size_t f = 0; f < k; ++f)
        pair[k + f] = LoadScalar(fields[f].dtype(), fields[f].bytes().data(), read + i);
      combine.Run(pair, totals);
    }
  });
}

Tensor HostTotals::Finish(const prim::Reduce& reduce) const {
  Tensor result(TensorType{reduce.finish.result_type(), shape_});
  std::byte* bytes = result.mutable_bytes().data();
  ExprRunner finish(reduce.finish);
  const size_t k = reduce.identity.results.size();
  for (int64_t i = 0; i < Elements(shape_); ++i) {
    Scalar value;
    finish.Run(std::span(totals_).subspan(i * k, k), {&value, 1});
    StoreScalar(value, result.dtype(), bytes, i);
  }
  return result;
}

}  // namespace wavekiln
