#include "wavekiln/tools/import/gather.h"

#include "wavekiln/graph/scalar.h"
#include "wavekiln/tools/import/arrays.h"

namespace wavekiln::foreign {
namespace {

constexpr int kMostRampSteps = 256;
// Doubles hold integers exactly up to here, and cannot overflow on the way.
constexpr double kExact = 0x1p52;

// Integers that are first + the sum of steps[axis] * their coordinates. An axis of 1 has step 0.
struct Ramp {
  bool IsFlat() const { return std::ranges::count(steps, 0) == std::ssize(steps); }
  std::pair<double, double> Ends(const Shape& shape) const {
    std::pair ends(first, first);
    for (size_t axis = 0; axis < shape.size(); ++axis)
      (steps[axis] < 0 ? ends.first : ends.second) +=
          steps[axis] * static_cast<double>(shape[axis] - 1);
    return ends;
  }

  double first;
  std::vector<double> steps;
};

std::optional<Ramp> Measured(const Tensor& values) {
  const Shape& shape = values.shape();
  const auto at = [&](int64_t i) { return values.ComplexAt(i).real(); };
  Ramp ramp = {at(0), std::vector<double>(shape.size())};
  // Each block of the inner axes must be the one before it, plus the step.
  for (int64_t axis = std::ssize(shape) - 1, block = 1; axis >= 0; block *= shape[axis--]) {
    if (shape[axis] > 1) ramp.steps[axis] = at(block) - at(0);
    for (int64_t i = block; i < block * shape[axis]; ++i) {
      if (at(i) - at(i - block) != ramp.steps[axis]) return std::nullopt;
    }
  }
  return ramp;
}

// Only axes of size 1 may come and go.
std::optional<Ramp> Reshaped(const Ramp& ramp, const Shape& from, const Shape& to) {
  Ramp result = {ramp.first, {}};
  size_t axis = 0;
  for (const int64_t size : to) {
    while (size > 1 && axis < from.size() && from[axis] == 1) ++axis;
    if (size > 1 && (axis == from.size() || from[axis] != size)) return std::nullopt;
    result.steps.push_back(size > 1 ? ramp.steps[axis++] : 0);
  }
  return result;
}

std::optional<Ramp> FindRamp(Sym x, int& steps);

std::optional<Ramp> Derived(Sym x, int& steps) {
  const auto& [op, inputs, attrs, type, name, value] = x.node();
  if (op == "arange") return Ramp{0, {1}};
  std::vector<Ramp> of;
  for (const Sym input : inputs) {
    std::optional<Ramp> ramp = FindRamp(input, steps);
    if (!ramp) return std::nullopt;
    if (op == "reshape") return Reshaped(*ramp, input.shape(), x.shape());
    ramp->steps.insert(ramp->steps.begin(), std::max(x.rank() - input.rank(), 0), 0);
    of.push_back(*std::move(ramp));
  }
  if (op == "cast" || op == "broadcast_to") return of[0];
  const bool scales = op == "mul" && (of[0].IsFlat() || of[1].IsFlat());
  if (!scales && op != "add" && op != "sub") return std::nullopt;
  const double first = scales ? of[1].first : 1;
  const double second = scales ? of[0].first : op == "add" ? 1 : -1;
  Ramp result = {first * of[0].first + (scales ? 0 : second * of[1].first), {}};
  for (int axis = 0; axis < x.rank(); ++axis)
    result.steps.push_back(first * of[0].steps[axis] + second * of[1].steps[axis]);
  return result;
}

std::optional<Ramp> FindRamp(Sym x, int& steps) {
  if (++steps > kMostRampSteps || !IsSigned(x.dtype()) || IsFloating(x.dtype()) ||
      IsComplex(x.dtype()) || x.elements() == 0)
    return std::nullopt;
  std::optional<Ramp> ramp = x.node().value ? Measured(*x.node().value) : Derived(x, steps);
  if (!ramp) return std::nullopt;
  // Past these, the integers would wrap.
  const double most = std::min(kExact, static_cast<double>(Highest(x.dtype()).integer()));
  const auto [low, high] = ramp->Ends(x.shape());
  return low >= -most && high <= most ? ramp : std::nullopt;
}

// Each axis of the indices in turn takes frames of what is left, long enough for the later ones.
Sym Strided(Sym x, int axis, const Ramp& ramp, const Shape& shape) {
  const auto [low, high] = ramp.Ends(shape);
  x = Slice(x, axis, static_cast<int64_t>(low), static_cast<int64_t>(high) + 1);
  for (size_t i = 0; i < shape.size(); ++i, ++axis) {
    const auto hop = static_cast<int64_t>(std::abs(ramp.steps[i]));
    x = hop == 0 ? Unsqueeze(x, {axis}) : Frame(x, axis, x.size(axis) - hop * (shape[i] - 1), hop);
    if (ramp.steps[i] < 0) x = Op("flip", {x}, {{"axes", axis}});
    Shape repeated = x.shape();
    repeated[axis] = shape[i];
    x = BroadcastTo(x, repeated);
  }
  return Squeeze(x, {axis});
}

}  // namespace

Sym Gather(Sym data, Sym indices, int64_t axis) {
  int steps = 0;
  if (std::optional<Ramp> ramp = FindRamp(indices, steps)) {
    const auto size = static_cast<double>(data.size(axis));
    if (ramp->Ends(indices.shape()).second < 0) ramp->first += size;
    const auto [low, high] = ramp->Ends(indices.shape());
    if (low >= 0 && high < size) return Strided(data, data.Axis(axis), *ramp, indices.shape());
  }
  return Op("gather", {data, indices}, {{"axis", data.Axis(axis)}});
}

}  // namespace wavekiln::foreign
