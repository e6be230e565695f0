#include "wavekiln/runtime/stream/controls.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "wavekiln/graph/evaluator.h"
#include "wavekiln/graph/lower.h"
#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

// In an endless program, only an axis of time is longer.
constexpr int64_t kLongestFixed = 1 << 24;

std::optional<int> AxisOfSpread(const Program::Node& node) {
  for (int axis = 0; axis < node.type.rank(); ++axis) {
    const auto reads = [&](const Index& index) { return index.Reads(axis); };
    if (node.type.shape[axis] > kLongestFixed &&
        std::ranges::none_of(node.as<prim::View>()->index, reads))
      return axis;
  }
  return std::nullopt;
}

// For each value: whether a reduction takes its elements as they are. Taps are spread that way, and
// would be far more to supply than the samples.
std::vector<bool> AreTerms(const Program& program) {
  std::vector<bool> are(program.size());
  for (ValueId id = program.size() - 1; id >= 0; --id) {
    const Program::Node& node = program[id];
    if (node.as<prim::Reduce>() == nullptr && (node.as<prim::View>() == nullptr || !are[id]))
      continue;
    for (const ValueId input : node.inputs) are[input] = true;
  }
  return are;
}

}  // namespace

absl::Status Controls::Start(const GraphData& graph, const TensorMap& first) {
  std::vector<std::string> names = KeysOf(graph.params);
  for (const GraphData::Input& input : graph.inputs) names.push_back(input.spec.name);
  for (const auto& [name, value] : first) {
    if (std::ranges::count(names, name) == 0) return UnknownName("input or parameter", name, names);
    const auto is_it = [&name = name](const GraphData::Input& input) {
      return input.spec.name == name;
    };
    if (std::ranges::none_of(graph.inputs, is_it)) params_.push_back(name);
    types_.emplace(name, value.type());
    WK_RETURN_IF_ERROR(Set(name, value));
  }
  values_ = pending_;
  return absl::OkStatus();
}

absl::StatusOr<std::pair<std::string, Tensor>> Controls::AsInput(const std::string& name,
                                                                 const Tensor& value) const {
  if (!types_.contains(name)) return UnknownName("control", name, KeysOf(types_));
  if (std::ranges::count(params_, name) == 0) {
    if (value.type() == types_.at(name)) return std::pair(name, value);
    return Invalid("control '", name, "' must stay ", ToString(types_.at(name)), ", but is given ",
                   ToString(value.type()));
  }
  if (value.elements() != 1 || IsComplex(value.dtype()))
    return Invalid("control '", name, "' is a parameter, so it must be one real number, not ",
                   ToString(value.type()));
  const double number =
      Convert(LoadScalar(value.dtype(), value.bytes().data(), 0), value.dtype(), DType::kFloat64)
          .real();
  if (!std::isfinite(number)) return Invalid("control '", name, "' must be finite, not ", number);
  return std::pair(ControlInput(name), *Tensor::From<double>({number}, {}));
}

absl::Status Controls::Set(const std::string& name, const Tensor& value) {
  WK_ASSIGN_OR_RETURN(auto input, AsInput(name, value));
  const std::lock_guard lock(mutex_);
  pending_.insert_or_assign(input.first, std::move(input.second));
  return absl::OkStatus();
}

void Controls::ForEachCandidate(const Program& program,
                                absl::FunctionRef<bool(ValueId, const std::string&)> visit) const {
  // The host computes only maps and views of controls and constants.
  enum Kind { kConstant, kControlled, kOther };
  std::vector<Kind> kinds;
  std::map<std::string, int> counts;
  for (const Program::Node& node : program.nodes) {
    const auto* input = node.as<prim::Input>();
    const bool is_view = node.as<prim::View>() != nullptr;
    Kind kind = input != nullptr && values_.contains(input->name) ? kControlled
                : is_view || node.as<prim::Map>() != nullptr || node.as<prim::Constant>() != nullptr
                    ? kConstant
                    : kOther;
    for (const ValueId earlier : node.inputs) kind = std::max(kind, kinds[earlier]);
    if (kind == kControlled && is_view && node.inputs.size() == 1) {
      const std::string& origin = program.origins[node.origin].name;
      if (visit(std::ssize(kinds), absl::StrCat(origin, " ", counts[origin]++))) kind = kOther;
    }
    kinds.push_back(kind);
  }
}

void Controls::FindSpreads(const Program& endless, int64_t samples) {
  const std::vector<bool> are_terms = AreTerms(endless);
  ForEachCandidate(endless, [&](ValueId id, const std::string& key) {
    const std::optional<int> axis = AxisOfSpread(endless[id]);
    if (!axis || are_terms[id] || endless[endless[id].inputs[0]].type.elements() > kLongestFixed)
      return false;
    Program slice = endless;
    const auto length =
        static_cast<long double>(std::exchange(slice.nodes[id].type.shape[*axis], 1));
    slice.outputs = {{key, id}};
    slice.checks.clear();
    spreads_.emplace(key, Spread{id, *axis, length / samples, RemoveDeadNodes(slice)});
    return true;
  });
}

Sources Controls::SourcesFor(const Program& program) {
  Sources sources;
  for (ValueId id = 0; id < program.size(); ++id) {
    const auto* input = program[id].as<prim::Input>();
    if (input == nullptr || !values_.contains(input->name)) continue;
    sources[id] = {program[id].type, [&value = values_.at(input->name)](const Region& region) {
                     return Reframed(value, Region::Whole(value.shape()), region);
                   }};
  }
  ForEachCandidate(program, [&](ValueId id, const std::string& key) {
    const auto found = spreads_.find(key);
    if (found == spreads_.end()) return false;
    TensorType slice = program[id].type;
    if (found->second.axis < slice.rank()) slice.shape[found->second.axis] = 1;
    if (slice != found->second.slice.nodes.back().type) return false;
    sources[id] = {program[id].type, std::bind_front(Read, std::ref(found->second))};
    return true;
  });
  return sources;
}

Tensor Controls::Read(Spread& spread, const Region& region) {
  const int axis = spread.axis;
  spread.read = std::max(spread.read, region.end(axis));
  auto next = spread.slices.upper_bound(region.start[axis]);
  Tensor result = Tensor::Uninitialized({std::prev(next)->second.dtype(), region.shape});
  const int64_t bytes =
      Elements({region.shape.begin() + axis + 1, region.shape.end()}) * SizeOf(result.dtype());
  for (int64_t first = region.start[axis]; first < region.end(axis);) {
    const Tensor& whole = std::prev(next)->second;
    const Tensor slice = Reframed(whole, Region::Whole(whole.shape()), region.With(axis, 0, 1));
    const int64_t end =
        std::min(next == spread.slices.end() ? INT64_MAX : (next++)->first, region.end(axis));
    for (int64_t line = 0; line < slice.type().bytes() / bytes; ++line) {
      std::byte* run =
          &result.mutable_bytes()[(line * region.shape[axis] + first - region.start[axis]) * bytes];
      std::memcpy(run, &slice.bytes()[line * bytes], bytes);
      for (int64_t done = 1; done < end - first; done *= 2)
        std::memcpy(run + done * bytes, run, std::min(done, end - first - done) * bytes);
    }
    first = end;
  }
  return result;
}

absl::Status Controls::Apply(int64_t sample) {
  TensorMap changes;
  {
    const std::lock_guard lock(mutex_);
    changes.swap(pending_);
  }
  if (changes.empty()) return absl::OkStatus();
  for (auto& [name, value] : changes) values_.at(name) = std::move(value);
  for (auto& [key, spread] : spreads_) {
    WK_ASSIGN_OR_RETURN(const std::vector<Tensor> slice,
                        EvaluateValues(spread.slice, ResultsOf(spread.slice), values_));
    spread.slices.insert_or_assign(
        std::max<int64_t>(std::llround(sample * spread.ratio), spread.read), slice[0]);
  }
  return absl::OkStatus();
}

void Controls::Trim(const std::list<Lane>& lanes) {
  for (auto& [key, spread] : spreads_) {
    int64_t oldest = spread.read;
    for (const Lane& lane : lanes)
      oldest = std::min(oldest, lane.OldestOf(spread.view, spread.axis));
    spread.slices.erase(spread.slices.begin(), std::prev(spread.slices.upper_bound(oldest)));
  }
}

}  // namespace wavekiln
