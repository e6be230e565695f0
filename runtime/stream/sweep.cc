#include "wavekiln/runtime/stream/sweep.h"

#include <bit>

#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

// 2^k or 3 x 2^k: few sizes, and none that wastes more than a third.
int64_t Bucket(int64_t least) {
  const auto power = static_cast<int64_t>(std::bit_ceil<uint64_t>(std::max<int64_t>(least, 16)));
  return power / 4 * 3 >= least ? power / 4 * 3 : power;
}

bool StaysInside(const Program& actual, const Needs& needs) {
  for (ValueId id = 0; id < actual.size(); ++id) {
    if (needs.of[id] &&
        Overlap(*needs.of[id], Region::Whole(actual[id].type.shape)) != *needs.of[id])
      return false;
  }
  return true;
}

}  // namespace

absl::StatusOr<Tensor> ReadChecked(const TensorSource& source, const Region& region) {
  const TensorType type = {source.type.dtype, region.shape};
  WK_ASSIGN_OR_RETURN(Tensor part, region.elements() > 0 ? source.read(region) : Tensor(type));
  if (part.type() == type) return part;
  return Invalid("a source gave ", ToString(part.type()), " for ", ToString(type));
}

Sweep::Sweep(const Program& program, const Pass& pass, std::vector<RegionWriter> writers)
    : writers_(std::move(writers)), keeps_order_(pass.only_axis.has_value()) {
  for (const ValueId fold : pass.folds)
    totals_.emplace_back(*program[fold].as<prim::Reduce>(), program[fold].type.shape);
}

Needs NeedsInTurn(const Program& program, const Pass& pass, int64_t number, const Starts& carried) {
  const Starts next = number + 1 < pass.PatchCount()
                          ? StartsOf(program, FindNeeds(program, pass, pass.PatchAt(number + 1)))
                          : Starts();
  return FindNeeds(program, pass, pass.PatchAt(number), &carried, next);
}

Needs Sweep::NextNeeds(const Program& program, const Pass& pass) const {
  return NeedsInTurn(program, pass, done_, carried_to_);
}

absl::Status Sweep::Step(const Program& program, const Pass& pass, const Sources& sources,
                         Crew& crew) {
  const Needs needs = NextNeeds(program, pass);
  return Start(CutBlock(program, pass, needs.patch, needs), needs, pass.domain, sources, crew);
}

absl::Status Sweep::StepPadded(const Program& endless, const Program& actual, const Pass& pass,
                               const Shape& domain, const Sources& sources, Crew& crew) {
  Pass own = pass;
  own.domain = domain;
  Region patch = own.PatchAt(done_);
  for (int axis = 0; axis < patch.rank(); ++axis) {
    if (domain[axis] != pass.domain[axis])
      patch.shape[axis] = std::min(Bucket(patch.shape[axis]), pass.patch[axis]);
  }
  const Starts next = done_ + 1 < own.PatchCount()
                          ? StartsOf(actual, FindNeeds(actual, own, own.PatchAt(done_ + 1)))
                          : Starts();
  const Needs needs = FindNeeds(endless, pass, patch, &carried_to_, next);
  const std::optional<Block> block = CutPaddedBlock(endless, actual, pass, patch, needs);
  was_unpadded_ = was_unpadded_ || !block;
  // Away from the end, the actual program's patches are the same for every length, and need no
  // tables.
  if (!block || (done_ > 0 && patch.shape == pass.patch && StaysInside(actual, needs)))
    return Step(actual, own, sources, crew);
  return Start(*block, needs, domain, sources, crew);
}

absl::Status Sweep::Start(const Block& block, const Needs& needs, const Shape& domain,
                          const Sources& sources, Crew& crew) {
  TensorMap inputs;
  for (const auto& [name, read] : block.reads) {
    const TensorSource& source = sources.at(read.value);
    const Region present = Overlap(*needs.of[read.value], Region::Whole(source.type.shape));
    const TensorType type = {source.type.dtype, present.shape};
    if (type.bytes() > crew.budget().bytes)
      return PlanWithin(block.program, crew.budget()).status();
    WK_ASSIGN_OR_RETURN(const Tensor part, ReadChecked(source, present));
    inputs.emplace(name, Reframed(part, present, read.region));
  }
  ++done_;
  carried_to_ = needs.carries;
  return crew.Start(block, inputs, carried_, keeps_order_,
                    [this, patch = needs.patch,
                     real = Overlap(needs.patch, Region::Whole(domain))](const TensorMap& results) {
                      for (size_t i = 0; i < writers_.size(); ++i)
                        WK_RETURN_IF_ERROR(writers_[i](
                            real, Reframed(results.at(Block::StoredName(i)), patch, real)));
                      for (size_t i = 0; i < totals_.size(); ++i)
                        totals_[i].Add(patch, Block::TotalsIn(results, i));
                      return absl::OkStatus();
                    });
}

void Sweep::Finish(const Program& program, const Pass& pass, Sources& sources) const {
  for (size_t i = 0; i < totals_.size(); ++i)
    sources[pass.folds[i]] =
        TensorSource::Of(totals_[i].Finish(*program[pass.folds[i]].as<prim::Reduce>()));
}

}  // namespace wavekiln
