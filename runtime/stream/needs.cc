#include "wavekiln/runtime/stream/needs.h"
#include "wavekiln/graph/bounds.h"

#include <algorithm>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"

namespace wavekiln {
namespace {

// The least that can be computed so as to have `wanted`.
Region Computed(const Program& program, const Pass& pass, ValueId id, Region wanted) {
  const int first = pass.given[id] ? wanted.rank() : FirstWholeAxis(program, id);
  for (int axis = 0; axis < wanted.rank(); ++axis) {
    if (axis >= first || pass.whole.contains({id, axis}))
      wanted = wanted.With(axis, 0, program[id].type.shape[axis]);
  }
  return wanted;
}

// Whether it is the first states of a cascade or a loop.
bool IsSeed(const Program::Node& node, size_t i) {
  const auto* loop = node.as<prim::Loop>();
  return loop != nullptr ? std::cmp_less(i, loop->states)
                         : node.as<prim::Cascade>() != nullptr && i == 2;
}

// Whether a scan of `earlier` can go on with the lines of `later`.
bool Continues(const Region& earlier, const Region& later, int axis) {
  return earlier.With(axis, 0, 0) == later.With(axis, 0, 0) &&
         later.start[axis] >= earlier.start[axis];
}

Region ScanRegion(const std::string& key, int axis, Region region, const Starts& carried,
                  const Starts& next, Starts& carries) {
  const auto carry = carried.find(key);
  const int64_t first = carry != carried.end() && Continues(carry->second, region, axis)
                            ? carry->second.start[axis]
                            : 0;
  region = region.With(axis, first, region.end(axis) - first);
  const auto wish = next.find(key);
  if (wish == next.end() || !Continues(region, wish->second, axis)) return region;
  carries.emplace(key, wish->second);
  return region.With(axis, first, std::max(region.end(axis), wish->second.start[axis]) - first);
}

bool IsVirtual(const Program& program, const Needs& needs, ValueId id) {
  const Program::Node& node = program[id];
  return !needs.given[id] &&
         (node.as<prim::View>() != nullptr || node.as<prim::Iota>() != nullptr || node.is_fill());
}

// How far each value's region moves when the patch moves by `step`. Raises `factor` above 1 if that
// step must be so many times longer.
void FollowShift(const Program& program, const Pass& pass, const Needs& needs, const Shape& step,
                 int64_t& factor) {
  std::map<ValueId, Shape> shifts;
  for (const ValueId id : pass.stored) shifts[id] = step;
  for (const ValueId fold : pass.folds) {
    for (const ValueId input : program[fold].inputs) shifts[input] = step;
  }
  for (ValueId id = program.size() - 1; id >= 0 && factor == 1; --id) {
    const Program::Node& node = program[id];
    if (!shifts.contains(id) || !needs.of[id] || pass.given[id]) continue;
    Shape shift = shifts[id];
    if (const auto* view = node.as<prim::View>()) {
      if (view->guard) shifts.emplace(node.inputs[1], shift);
      Shape middle = needs.of[id]->start;
      for (int axis = 0; axis < node.type.rank(); ++axis)
        middle[axis] += needs.of[id]->shape[axis] / 2;
      middle.push_back(0);  // What is looked up.
      shift.push_back(0);
      Shape moved;
      for (const Index& index : view->index) moved.push_back(index.Shift(middle, shift, factor));
      shifts.emplace(node.inputs[0], moved);
      continue;
    }
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      Shape moved;
      for (const std::optional<int> axis : AxesRead(program, id, i))
        moved.push_back(axis ? shift[*axis] : 0);
      shifts.emplace(node.inputs[i], moved);
    }
  }
}

}  // namespace

int64_t Pass::PatchCount() const {
  Shape counts;
  for (size_t axis = 0; axis < domain.size(); ++axis)
    counts.push_back(CeilDiv(domain[axis], patch[axis]));
  return Elements(counts);
}

Region Pass::PatchAt(int64_t number) const {
  Region region = Region::Whole(patch);
  const auto place = [&](int axis) {
    const int64_t count = CeilDiv(domain[axis], patch[axis]);
    region.start[axis] = number % count * patch[axis];
    number /= count;
  };
  if (!domain.empty()) place(inner_axis);
  for (int axis = region.rank() - 1; axis >= 0; --axis) {
    if (axis != inner_axis) place(axis);
  }
  return Overlap(region, Region::Whole(domain));
}

NodeKeys::NodeKeys(const Program& program) : program_(program) {
  absl::flat_hash_map<std::pair<absl::string_view, size_t>, int> counts;
  for (const Program::Node& node : program.nodes)
    earlier_.push_back(counts[{program.origins[node.origin].name, node.primitive.index()}]++);
}

std::string NodeKeys::Of(ValueId id) const {
  return absl::StrCat(program_.OriginOf(id).name, " ", program_[id].primitive.index(), " ",
                      earlier_[id]);
}

int FirstWholeAxis(const Program& program, ValueId id) {
  const Program::Node& node = program[id];
  if (const auto* fft = node.as<prim::Fft>()) return node.type.rank() - fft->rank;
  if (node.as<prim::Trace>() != nullptr) return program[node.inputs[0]].type.rank();
  const bool gives_states = node.as<prim::Cascade>() != nullptr && !RunningAxis(node);
  return node.type.rank() - (gives_states || node.is_shuffle() ? 1 : 0);
}

Coords Relative(Coords coords, const Region& region) {
  for (int axis = 0; axis < region.rank(); ++axis)
    coords[axis] = Clamp(coords[axis] - region.start[axis], region.shape[axis]);
  return coords;
}

prim::View ViewOf(const prim::View& view, const Region& region) {
  Coords at = AxesOf(region.shape);
  for (int axis = 0; axis < region.rank(); ++axis) at[axis] = at[axis] + region.start[axis];
  prim::View part = view;
  if (view.guard) part.guard = view.guard->Substitute(at).WithSameSign();
  if (view.lookup) {
    part.lookup = Substitute(*view.lookup, at);
    at.push_back(Index::Variable(region.rank(), view.lookup_size));
  }
  part.index = Substitute(view.index, at);
  return part;
}

std::optional<Region> RegionRead(const Program& program, ValueId id, const Region& region,
                                 size_t i) {
  const Program::Node& node = program[id];
  const Shape& source = program[node.inputs[i]].type.shape;
  if (const auto* whole = node.as<prim::View>()) {
    const prim::View view = ViewOf(*whole, region);
    if (view.guard && (i == 1 ? view.guard->min() >= 0 : view.guard->max() < 0))
      return std::nullopt;
    if (i == 0) return Overlap(Reach(view.index), Region::Whole(source));
    return view.guard && i == 1 ? region : Overlap(Reach(*view.lookup), Region::Whole(source));
  }
  if (const std::optional<int> axis = RunningAxis(node);
      axis && IsSeed(node, i) && region.start[*axis] > 0)
    return std::nullopt;
  Region read = Region::Whole(source);
  for (int axis = 0; const std::optional<int> own : AxesRead(program, id, i)) {
    if (own)
      std::tie(read.start[axis], read.shape[axis]) =
          std::pair(region.start[*own], region.shape[*own]);
    ++axis;
  }
  return read;
}

Needs FindNeeds(const Program& program, const Pass& pass, const Region& patch,
                const Starts* carried, const Starts& next) {
  Needs needs = {std::vector<std::optional<Region>>(program.size()), pass.given, patch};
  const auto add = [&](ValueId id, const Region& region) {
    needs.of[id] = Hull(needs.of[id].value_or(region), region);
  };
  for (const ValueId id : pass.stored) add(id, patch);
  for (const ValueId fold : pass.folds) {
    for (const ValueId input : program[fold].inputs) add(input, patch);
  }
  std::optional<NodeKeys> keys;  // Few calls need them.
  for (ValueId id = program.size() - 1; id >= 0; --id) {
    if (!needs.of[id]) continue;
    const Program::Node& node = program[id];
    Region& region = *needs.of[id];
    region = Computed(program, pass, id, std::move(region));
    if (pass.given[id]) continue;
    if (const std::optional<int> axis = RunningAxis(node); axis && carried != nullptr) {
      if (!keys) keys.emplace(program);
      region = ScanRegion(keys->Of(id), *axis, region, *carried, next, needs.carries);
    }
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (const std::optional<Region> read = RegionRead(program, id, region, i))
        add(node.inputs[i], *read);
    }
  }
  return needs;
}

Starts StartsOf(const Program& program, const Needs& needs) {
  const NodeKeys keys(program);
  Starts starts;
  for (ValueId id = 0; id < program.size(); ++id) {
    if (needs.of[id] && (RunningAxis(program[id]) || program[id].as<prim::Input>() != nullptr))
      starts.emplace(keys.Of(id), *needs.of[id]);
  }
  return starts;
}

double WeightOf(const Program& program, const Needs& needs) {
  double weight = 0;
  for (ValueId id = 0; id < program.size(); ++id) {
    if (needs.of[id] && !IsVirtual(program, needs, id))
      weight += static_cast<double>(needs.of[id]->elements()) * SizeOf(program[id].type.dtype);
  }
  return weight;
}

Shape DomainIn(const Program& program, const Pass& pass) {
  return program[pass.stored.empty() ? program[pass.folds[0]].inputs[0] : pass.stored[0]]
      .type.shape;
}

Needs AllNeeds(const Program& program, const Pass& pass) {
  return FindNeeds(program, pass, Region::Whole(DomainIn(program, pass)));
}

ValueId Culprit(const Program& program, const Needs& needs) {
  const auto size = [&](ValueId id) { return needs.of[id] ? needs.of[id]->elements() : 0; };
  int64_t most = 0;
  for (ValueId id = 0; id < program.size(); ++id)
    most = std::max(most, IsVirtual(program, needs, id) ? 0 : size(id));
  const auto needs_much = [&](ValueId id) {
    int64_t largest = size(id);
    for (size_t i = 0; largest > 0 && i < program[id].inputs.size(); ++i) {
      if (const std::optional<Region> read = RegionRead(program, id, *needs.of[id], i))
        largest = std::max(largest, read->elements());
    }
    return 4 * largest >= most;
  };
  ValueId id = program.size() - 1;
  while (id > 0 && !needs_much(id)) --id;
  return id;
}

int64_t PeriodOf(const Program& program, const Pass& pass, const Region& patch, int axis) {
  const Needs needs = FindNeeds(program, pass, patch);
  Shape step(patch.rank());
  for (step[axis] = 1; step[axis] <= patch.shape[axis];) {
    int64_t factor = 1;
    FollowShift(program, pass, needs, step, factor);
    if (factor == 1) break;
    step[axis] = Elements({step[axis], factor});
  }
  return step[axis];
}

}  // namespace wavekiln
