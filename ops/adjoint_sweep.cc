#include "wavekiln/ops/adjoint_sweep.h"

#include <algorithm>
#include <set>

#include "wavekiln/ops/adjoint_rules.h"

namespace wavekiln {
namespace adjoint {
namespace {

bool CarriesGradient(const Program::Node& node) {
  return IsFloating(node.type.dtype) || node.as<prim::Loop>() != nullptr;
}

// Marks the sources, and what is computed from them through nodes that `passes`.
std::vector<bool> Descent(const Program& program, const std::set<ValueId>& sources,
                          bool (*passes)(const Program::Node&)) {
  std::vector<bool> marks(program.size());
  for (ValueId id = *sources.begin(); id < program.size(); ++id) {
    marks[id] =
        sources.contains(id) ||
        (passes(program[id]) && std::ranges::any_of(program[id].inputs, [&](ValueId input) -> bool {
           return marks[input];
         }));
  }
  return marks;
}

void Accumulate(Cotangents& sums, int number, const Value& more) {
  if (const std::optional<Term> fill = more.AsFill(); fill && *fill->literal() == Scalar()) return;
  const auto [sum, is_first] = sums.emplace(number, more);
  if (!is_first) sum->second = sum->second + more;
}

absl::StatusOr<Cotangents> OfPrimitive(const Turn& turn) {
  const Program::Node& node = turn.node;
  if (node.as<prim::View>() != nullptr) return OfView(turn);
  if (node.folding() != nullptr) return OfFold(turn);
  if (node.as<prim::Fft>() != nullptr) return OfFft(turn);
  if (node.as<prim::Cascade>() != nullptr) return OfCascade(turn);
  if (node.as<prim::Loop>() != nullptr) return OfLoop(turn);
  if (node.as<prim::Sort>() != nullptr) return OfSort(turn);
  if (node.as<prim::Scatter>() != nullptr) return OfScatter(turn);
  if (node.as<prim::Trace>() != nullptr) return turn.cotangents;
  Cotangents each;
  const Values inputs = turn.copies.Of(turn.inputs);
  for (const int i : turn.wanted)
    each.emplace(i, OfInput(node.as<prim::Map>()->expr, inputs, i, turn.cotangents.at(0)));
  return each;
}

}  // namespace

absl::StatusOr<Cotangents> OfEquivalent(
    const Turn& turn, absl::FunctionRef<absl::StatusOr<Value>(const Values&)> formula) {
  Values inputs = turn.inputs;
  Values variables;
  for (const int i : turn.wanted) variables.push_back(inputs[i] = Variable(inputs[i]));
  WK_ASSIGN_OR_RETURN(const Value result, formula(inputs));
  WK_ASSIGN_OR_RETURN(const Values found, PullBack({{result, turn.cotangents.at(0)}}, variables));
  Cotangents each;
  for (const int i : turn.wanted) each.emplace(i, found[each.size()]);
  return each;
}

}  // namespace adjoint

absl::StatusOr<Values> PullBack(const std::vector<Seed>& seeds, const Values& targets,
                                bool recomputes) {
  ProgramBuilder& builder = targets[0].builder();
  const Program& program = builder.program();
  std::set<ValueId> sources;
  for (const Value& target : targets) sources.insert(target.id());
  const std::vector<bool> varies = adjoint::Descent(program, sources, adjoint::CarriesGradient);

  adjoint::Copies copies = recomputes ? adjoint::Copies(program, varies) : adjoint::Copies();
  std::vector<adjoint::Cotangents> sums(varies.size());
  for (const auto& [value, cotangent] : seeds) {
    if (varies[value.id()]) adjoint::Accumulate(sums[value.id()], 0, cotangent);
  }
  for (auto id = static_cast<ValueId>(sums.size()) - 1; id >= 0; --id) {
    if (sums[id].empty() || sources.contains(id)) continue;
    adjoint::Turn turn = {program[id], {builder, id}, {}, {}, std::move(sums[id]), copies};
    for (const ValueId input : turn.node.inputs) {
      if (varies[input]) turn.wanted.push_back(static_cast<int>(turn.inputs.size()));
      turn.inputs.emplace_back(builder, input);
    }
    WK_ASSIGN_OR_RETURN(
        const adjoint::Cotangents each,
        Within("the gradient of " + program.OriginOf(id).description, adjoint::OfPrimitive(turn)));
    const auto* trace = turn.node.as<prim::Trace>();
    for (const auto& [i, cotangent] : each)
      adjoint::Accumulate(sums[turn.node.inputs[i]], trace != nullptr ? trace->output : 0,
                          cotangent);
  }
  Values results;
  for (const Value& target : targets)
    results.push_back(sums[target.id()].empty() ? adjoint::ZerosFor(target)
                                                : sums[target.id()].at(0));
  return results;
}

absl::Status CheckGradientFlows(const Value& y, const Value& x) {
  const Program& program = x.builder().program();
  if (adjoint::Descent(program, {x.id()}, adjoint::CarriesGradient)[y.id()])
    return absl::OkStatus();
  const std::vector<bool> depends =
      adjoint::Descent(program, {x.id()}, [](const Program::Node&) { return true; });
  const std::vector<bool> needed = Ancestry(program, {y.id()});
  for (ValueId id = x.id(); id <= y.id(); ++id) {
    if (depends[id] && needed[id] && !adjoint::CarriesGradient(program[id]))
      return Invalid(program.OriginOf(id).description, " has no gradient, since it computes in ",
                     Name(program[id].type.dtype), ", and y depends on x in no other way");
  }
  return absl::OkStatus();
}

}  // namespace wavekiln
