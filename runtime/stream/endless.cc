#include "wavekiln/runtime/stream/endless.h"

#include "wavekiln/runtime/stream/driver.h"

namespace wavekiln {
namespace {

std::optional<ValueId> FindKey(const Program& program, const Program& other, ValueId id) {
  const std::string key = NodeKeys(other).Of(id);
  const NodeKeys keys(program);
  for (ValueId own = 0; own < program.size(); ++own) {
    if (keys.Of(own) == key) return own;
  }
  return std::nullopt;
}

bool HaveSamePatch(const Program& a, const Pass& a_pass, const Program& b, const Pass& b_pass,
                   int64_t number) {
  const Region patch = a_pass.PatchAt(number);
  if (number >= b_pass.PatchCount() || b_pass.PatchAt(number) != patch) return false;
  const Needs a_needs = FindNeeds(a, a_pass, patch);
  const Needs b_needs = FindNeeds(b, b_pass, patch);
  const Block a_block = CutBlock(a, a_pass, patch, a_needs);
  const Block b_block = CutBlock(b, b_pass, patch, b_needs);
  return StartsOf(a, a_needs) == StartsOf(b, b_needs) && a_block.tables == b_block.tables &&
         HaveSameWork(a_block.program, b_block.program);
}

// Whether what is left of the pass after `done` patches needs nothing that the endless one would
// have dropped.
bool LooksNoFurtherBack(const Program& endless, const Pass& pass, const Program& program,
                        const Pass& own, int64_t done) {
  const int axis = pass.inner_axis;
  const Region patch = pass.PatchAt(done);
  if (own.domain[axis] <= patch.start[axis]) return true;
  const Starts kept = StartsOf(endless, FindNeeds(endless, pass, patch));
  const Starts wanted = StartsOf(
      program,
      FindNeeds(program, own,
                patch.With(axis, patch.start[axis], own.domain[axis] - patch.start[axis])));
  return std::ranges::all_of(wanted, [&](const auto& entry) {
    return kept.contains(entry.first) &&
           Hull(kept.at(entry.first), entry.second).start == kept.at(entry.first).start;
  });
}

}  // namespace

std::optional<Pass> Translated(const Pass& pass, const Program& endless, const Program& program) {
  Pass own = pass;
  std::map<ValueId, ValueId> same;
  for (size_t i = 0; i < endless.outputs.size(); ++i)
    same[endless.outputs[i].value] = program.outputs[i].value;
  for (ValueId& fold : own.folds) {
    const std::optional<ValueId> found = FindKey(program, endless, fold);
    if (!found || program[*found].type != endless[fold].type) return std::nullopt;
    same[endless[fold].inputs[0]] = program[*found].inputs[0];
    fold = *found;
  }
  for (ValueId& id : own.stored) id = same.at(id);
  // Scans go on with the lines that they have.
  own.whole.clear();
  for (const auto& [id, axis] : pass.whole) {
    const std::optional<ValueId> scan =
        RunningAxis(endless[id]) ? FindKey(program, endless, id) : std::nullopt;
    if (scan) own.whole.emplace(*scan, axis);
  }
  own.given.clear();
  for (const Program::Node& node : program.nodes)
    own.given.push_back(node.as<prim::Input>() != nullptr);
  own.domain = DomainIn(program, own);
  return own;
}

bool HoldsForLength(const Program& endless, const Pass& pass, const Program& program,
                    int64_t number) {
  const Pass plain = *Translated(pass, endless, endless);
  const std::optional<Pass> own = Translated(pass, endless, program);
  return own && HaveSamePatch(endless, plain, program, *own, number) &&
         LooksNoFurtherBack(endless, plain, program, *own, number + 1);
}

}  // namespace wavekiln
