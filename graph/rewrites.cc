#include "wavekiln/graph/rewrites.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "wavekiln/graph/evaluator.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/verify.h"

namespace wavekiln {
namespace {

// Equal primitives give equal hashes.
struct PrimitiveHash {
  size_t operator()(const prim::Input& input) const { return absl::HashOf(input.name); }
  size_t operator()(const prim::Iota&) const { return 0; }
  size_t operator()(const prim::Cascade&) const { return 1; }
  size_t operator()(const prim::Loop& loop) const { return loop.step->size(); }
  size_t operator()(const prim::Trace& trace) const { return trace.output; }
  size_t operator()(const prim::Sort& sort) const { return sort.first; }
  size_t operator()(const prim::Scatter& scatter) const { return scatter.run; }
  size_t operator()(const prim::Map& map) const { return absl::HashOf(map.expr); }
  size_t operator()(const prim::View& view) const { return absl::HashOf(view.index); }
  size_t operator()(const prim::Folding& f) const { return absl::HashOf(f.term, f.combine); }
  size_t operator()(const prim::Fft& fft) const { return absl::HashOf(fft.rank, fft.scale); }
  size_t operator()(const prim::Constant& constant) const {
    const std::span<const std::byte> bytes = constant.value.bytes();
    return absl::HashOf(
        absl::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  }
};

bool HasStandIns(const Program::Node& node) {
  if (const auto* loop = node.as<prim::Loop>())
    return std::ranges::any_of(loop->step->nodes, HasStandIns);
  if (const prim::Folding* fold = node.folding())
    return fold->term.Has(Opcode::kStandIn) || fold->finish.Has(Opcode::kStandIn);
  return node.as<prim::Map>() != nullptr && node.as<prim::Map>()->expr.Has(Opcode::kStandIn);
}

std::vector<bool> FoldableNodes(const Program& program) {
  // The size of the largest constant behind each node that the host can afford, or else 0.
  std::vector<int64_t> footprint(program.size());
  std::vector<bool> foldable(program.size());
  int64_t budget = kConstantWorkBudget;
  for (ValueId id = 0; id < program.size(); ++id) {
    const Program::Node& node = program[id];
    const auto known = [&](ValueId input) { return footprint[input] > 0; };
    if (node.as<prim::Input>() != nullptr || node.as<prim::Loop>() != nullptr ||
        HostWork(program, id) > budget ||
        !std::all_of(node.inputs.begin(), node.inputs.end(), known)) {
      continue;
    }
    budget -= HostWork(program, id);
    footprint[id] = node.as<prim::Constant>() != nullptr ? node.type.elements() : 1;
    for (const ValueId input : node.inputs) {
      footprint[id] = std::max(footprint[id], footprint[input]);
    }
    // A filter's spectrum is worth keeping, even though padding made it longer than its taps.
    if (node.as<prim::Fft>() != nullptr)
      footprint[id] = std::max(footprint[id], node.type.elements());
    foldable[id] = !node.inputs.empty() &&
                   node.type.elements() <= std::min(footprint[id], kConstantWorkBudget);
  }
  return foldable;
}

}  // namespace

Program Rewrite(const Program& program, Replacer replace) {
  Program result{{}, program.origins, program.signature, program.outputs, program.checks};
  ProgramBuilder builder(result);
  Values renamed;
  for (const Program::Node& node : program.nodes) {
    Values inputs;
    for (const ValueId input : node.inputs) inputs.push_back(renamed[input]);
    builder.set_origin(node.origin);
    const std::optional<Value> other = replace(static_cast<int>(renamed.size()), inputs, builder);
    renamed.push_back(other ? *other : builder.Add(node.primitive, inputs, node.type));
  }
  for (auto* list : {&result.outputs, &result.checks}) {
    for (Program::Named& named : *list) named.value = renamed[named.value].id();
  }
  return result;
}

Program FoldConstants(const Program& program) {
  const std::vector<bool> foldable = FoldableNodes(program);
  // Only those that something unfolded reads need their values kept.
  std::vector<ValueId> edge = ResultsOf(program);
  for (ValueId id = 0; id < program.size(); ++id) {
    if (!foldable[id])
      edge.insert(edge.end(), program[id].inputs.begin(), program[id].inputs.end());
  }
  std::erase_if(edge, [&](ValueId id) { return !foldable[id]; });
  std::sort(edge.begin(), edge.end());
  edge.erase(std::unique(edge.begin(), edge.end()), edge.end());

  const std::vector<Tensor> values = *EvaluateValues(program, edge);
  size_t next = 0;
  return Rewrite(program, [&](ValueId old, const Values&, ProgramBuilder& builder) {
    const bool folded = next < edge.size() && edge[next] == old;
    return folded ? std::optional(builder.Constant(values[next++])) : std::nullopt;
  });
}

Program Intern(const Program& program) {
  absl::flat_hash_map<size_t, Values> seen;
  return Rewrite(program, [&](ValueId old, const Values& inputs, ProgramBuilder& builder) {
    const Program::Node& node = program[old];
    std::vector<ValueId> ids;
    for (const Value& input : inputs) ids.push_back(input.id());
    Values& alike =
        seen[absl::HashOf(ids, node.type.shape, std::visit(PrimitiveHash(), node.primitive))];
    for (const Value& candidate : alike) {
      const Program::Node& other = builder.program()[candidate.id()];
      if (other.inputs == ids && other.type == node.type && other.primitive == node.primitive) {
        return candidate;
      }
    }
    return alike.emplace_back(builder.Add(node.primitive, inputs, node.type));
  });
}

Program RemoveDeadNodes(const Program& program) {
  const std::vector<bool> live = Ancestry(program, ResultsOf(program));
  return Rewrite(program, [&](ValueId old, const Values&, ProgramBuilder& builder) {
    // Only dead nodes read a dead node, so its replacement is never looked at.
    return live[old] ? std::nullopt : std::optional(Value(builder, -1));
  });
}

Program WithoutStandIns(Program program) {
  if (std::ranges::none_of(program.nodes, HasStandIns)) return program;
  const auto own_value = [](const Instruction& each, const Terms& operands) {
    return each.opcode == Opcode::kStandIn ? std::optional(operands[0]) : std::nullopt;
  };
  Program plain = Rewrite(
      program,
      [&](ValueId id, const Values& inputs, ProgramBuilder& builder) -> std::optional<Value> {
        if (!HasStandIns(program[id])) return std::nullopt;
        Primitive primitive = program[id].primitive;
        for (Expr* expr : ExprsOf(primitive)) *expr = expr->Rewritten(own_value);
        if (const auto* map = std::get_if<prim::Map>(&primitive))
          return Map(inputs, [&](const Terms& t) { return map->expr.Apply(t)[0]; });
        if (auto* loop = std::get_if<prim::Loop>(&primitive))
          loop->step =
              std::make_shared<const Program>(RemoveDeadNodes(WithoutStandIns(*loop->step)));
        return builder.Add(std::move(primitive), inputs, program[id].type);
      });
  plain.timelines = std::move(program.timelines);
  return plain;
}

absl::StatusOr<Program> Optimize(Program program) {
  WK_RETURN_IF_ERROR(Verify(program));
  for (const auto pass : {RemoveDeadNodes, FoldConstants, Intern, RemoveDeadNodes}) {
    program = pass(program);
    WK_RETURN_IF_ERROR(Verify(program));
  }
  return program;
}

}  // namespace wavekiln
