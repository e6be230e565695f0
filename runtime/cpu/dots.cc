#include "wavekiln/runtime/cpu/dots.h"

#include <algorithm>
#include <bit>

namespace wavekiln::cpu {
namespace {

using Op = TileCode::Op;

// With fewer, adding up the lanes of a vector costs more than the products.
constexpr int kLeastInnerTerms = 256;

// The memory of the other factor of a plain sum.
constexpr int kOne = -1;
constexpr float kFloatOne = 1;
constexpr double kDoubleOne = 1;

}  // namespace

std::optional<Dot> Dot::Find(const TileCode& term, const TileCode& combine, TileCode lookups,
                             int variable) {
  const std::vector<Op> merges = combine.FieldwiseOps();
  if (std::ranges::count(merges, Opcode::kAdd, &Op::opcode) != std::ssize(term.results) ||
      std::ranges::any_of(lookups.ops, [&](const Op& op) { return op.index.Reads(variable); }))
    return std::nullopt;
  Dot dot;
  dot.part_ = term.SourceOf(term.results[0]).dtype;
  dot.variable_ = variable;
  dot.lookups_ = std::move(lookups);
  for (int result = 0; result < std::ssize(term.results); ++result) {
    const Op& op = term.SourceOf(term.results[result]);
    if (op.dtype != dot.part_ || !IsFloating(op.dtype)) return std::nullopt;
    if (const Loaded alone = term.LoadOf(term.results[result])) {
      if (!dot.AddProduct(alone, std::pair(PlainAccess{kOne, 0, 1}, 0), {result, {}, false, 1}))
        return std::nullopt;
      continue;
    }
    if (op.kind != Op::kProducts && (op.kind != Op::kApply || op.opcode != Opcode::kMul))
      return std::nullopt;
    const bool is_imaginary = term.results[result] == op.results[1];
    for (size_t i = 0; i < op.operands.size(); i += 2) {
      const bool subtracts = i > 0 && op.opcode == Opcode::kSub && !is_imaginary;
      const int other = op.operands[is_imaginary ? 3 - i : i + 1];
      if (!dot.AddProduct(term.LoadOf(op.operands[i]), term.LoadOf(other),
                          {result, {}, i > 0, subtracts ? -1 : 1}))
        return std::nullopt;
    }
  }
  return dot;
}

bool Dot::AddProduct(const Loaded& first, const Loaded& second, Product product) {
  if (!first || !second || first->first == second->first) return false;
  if (factors_.empty()) factors_ = {first->first, second->first};
  const int place = first->first == factors_[0] ? 0 : 1;
  product.parts[place] = first->second;
  product.parts[1 - place] = second->second;
  products_.push_back(product);
  return first->first == factors_[place] && second->first == factors_[1 - place];
}

bool Dot::ChooseTile(Tiling& tiling, int64_t terms, int capacity, int vector_bytes) const {
  constexpr int kLeastLanes = 8;
  const std::vector<Axis>& axes = tiling.axes();
  auto products = static_cast<double>(terms);
  for (const Axis& axis : axes) products *= static_cast<double>(axis.size);
  const auto stride = [&](int factor, int axis) {
    // Within a period, it may move by less than 1.
    const Index& position = factors_[factor].position;
    const bool moves = axes[axis].unit == 1 && position.Reads(axes[axis].variable);
    return std::max<int64_t>(StrideAlong(position, axes[axis]), moves ? 1 : 0);
  };
  int lanes = -1;
  int wide = 0;
  for (int axis = 0; axis < std::ssize(axes); ++axis) {
    for (const int factor : {0, 1}) {
      const Index& position = factors_[factor].position;
      const int64_t own = stride(factor, axis);
      const bool is_reused = products >= 2 * static_cast<double>(position.max() - position.min());
      if (axes[axis].size >= kLeastLanes && stride(1 - factor, axis) == 0 &&
          (own == 1 || (own > 1 && is_reused)) && (lanes < 0 || own <= stride(wide, lanes)))
        std::tie(lanes, wide) = std::pair(axis, factor);
    }
  }
  if (lanes < 0) {
    if (terms < kLeastInnerTerms || !IsInner(terms)) return false;
    tiling.SetLanes(static_cast<int>(axes.size()) - 1,
                    static_cast<int>(kLeastInnerTerms * capacity / terms / 8));
    return true;
  }
  // A plain sum of what is read once is bound by memory, which a few lanes would read badly.
  if (factors_[1].memory == kOne && axes[lanes].size < 8 * kLeastLanes) return false;
  int steps = -1;
  for (int axis = 0; axis < std::ssize(axes); ++axis) {
    if (axis != lanes && (steps < 0 || stride(wide, axis) <= stride(wide, steps))) steps = axis;
  }
  // Steps that have the wide factor in common hold two vectors of it. Those that share a window
  // leave room for eight.
  const int vector = vector_bytes / SizeOf(part_);
  int most = capacity;
  if (steps >= 0 && stride(wide, steps) < stride(wide, lanes)) {
    const auto count =
        static_cast<int>(std::bit_ceil<uint64_t>(std::min<int64_t>(axes[steps].size, capacity)));
    most = std::max(capacity / count, (stride(wide, steps) == 0 ? 2 : 8) * vector);
  }
  // Short lines share the trouble at their ends.
  if (steps >= 0 && axes[lanes].size < 8 * int64_t{capacity})
    most = std::min(
        most, std::max<int>(capacity / std::bit_floor<uint64_t>(axes[steps].size), 32 * vector));
  if (stride(wide, lanes) > 1) {
    constexpr int64_t kWindowElements = 1 << 14;
    const int64_t fitting =
        kWindowElements / std::min({stride(wide, lanes), terms, int64_t{kMostTerms}});
    most = std::min(most, std::max<int>(std::bit_floor<uint64_t>(fitting), 8 * vector));
  }
  tiling.SetSteps(steps, capacity / tiling.SetLanes(lanes, most));
  return true;
}

std::optional<std::array<Pattern, 2>> Dot::Locate(Machine& machine, Tile tile, int64_t first,
                                                  PatternFinder::Terms terms) const {
  machine.Run(lookups_, tile);
  machine.variable(variable_) = {.base = first, .term = 1};
  PatternFinder finder = machine.Finder(tile, terms);
  const std::optional<Pattern> a = finder.Find(factors_[0]);
  const std::optional<Pattern> b = a ? finder.Find(factors_[1]) : std::nullopt;
  return b ? std::optional(std::array{*a, *b}) : std::nullopt;
}

bool Dot::IsStraight(Machine& machine, Tile tile, int64_t first, int terms) const {
  const Scratch::Scope scope(machine.scratch());
  return Locate(machine, tile, first, {terms}).has_value();
}

bool Dot::Run(Machine& machine, Tile tile, int64_t first, int terms, const int32_t* counts,
              const Fields& totals) const {
  const Scratch::Scope scope(machine.scratch());
  const std::optional<std::array<Pattern, 2>> at = Locate(machine, tile, first, {terms, counts});
  if (!at) return false;
  if (counts == nullptr && tile.steps == 1 && terms >= kLeastInnerTerms && (*at)[0].term == 1 &&
      (*at)[1].term == 1 && factors_[0].parts == factors_[1].parts && !(*at)[0].has_tables() &&
      !(*at)[1].has_tables() &&
      (tile.lanes == 1 || std::max((*at)[0].lane, (*at)[1].lane) >= terms)) {
    AddUpAlong(machine, *at, tile.lanes, terms, totals);
    return true;
  }
  const int wide = (*at)[1].varies_by_lane() ? 1 : 0;
  const auto factor = [&](int i) {
    const void* one = part_ == DType::kFloat32 ? static_cast<const void*>(&kFloatOne) : &kDoubleOne;
    const int memory = factors_[i].memory;
    return DotJob::Factor{memory == kOne ? one : machine.memory(memory), (*at)[i],
                          factors_[i].parts};
  };
  const DotJob job = {factor(wide), factor(1 - wide), terms, counts, tile};
  const bool lies_well = job.wide.parts == 1 && (tile.lanes == 1 || job.wide.at.lane == 1);
  if (job.narrow.at.varies_by_lane() || job.wide.at.lanes != nullptr ||
      job.wide.at.each != nullptr || (counts != nullptr && !lies_well))
    return false;
  AddUp(machine, job, wide, totals);
  return true;
}

bool Dot::IsInner(int64_t terms) const {
  return factors_[0].parts == factors_[1].parts &&
         std::ranges::all_of(factors_, [&](const PlainAccess& factor) {
           return factor.guards.empty() && StrideAlong(factor.position, {variable_, terms}) == 1 &&
                  factor.position.size() == std::ssize(factor.position.multiples());
         });
}

void Dot::AddUpAlong(Machine& machine, const std::array<Pattern, 2>& at, int lanes, int terms,
                     const Fields& totals) const {
  const int parts = factors_[0].parts;
  for (int lane = 0; lane < lanes; ++lane) {
    const auto start = [&](int i) {
      return machine.memory(factors_[i].memory) +
             (at[i].base + at[i].OfLane(lane)) * parts * SizeOf(part_);
    };
    std::array<double, 4> sums = {};
    machine.loops().products.inner[static_cast<int>(part_)](start(0), start(1), terms, parts,
                                                            sums.data());
    double total = 0;
    for (const auto& [result, of, adds, sign] : products_) {
      total = (adds ? total : 0) + sign * sums[2 * of[0] + of[1]];
      StoreScalar(Scalar::Float(total), part_, totals.list[result].data, lane);
    }
  }
}

void Dot::AddUp(Machine& machine, DotJob job, int wide, const Fields& totals) const {
  const Scratch::Scope scope(machine.scratch());
  const std::optional<Window> window = WindowFor(machine, job, job.wide.parts);
  for (int step = 0; !window && step < job.tile.steps; ++step) {
    DotJob one = job;
    one.tile.steps = 1;
    for (Pattern* at : {&one.wide.at, &one.narrow.at})
      *at = {.base = at->OfStep(step), .lane = at->lane, .term = at->term};
    AddUp(machine, one, wide, totals + int64_t{step} * job.tile.lanes);
  }
  if (!window) return;
  const auto* const narrow = static_cast<const std::byte*>(job.narrow.memory);
  job.places = window->places;
  for (const auto& [result, parts, adds, sign] : products_) {
    job.wide = {window->planes[parts[wide]], window->at};
    job.narrow.memory = narrow + int64_t{parts[1 - wide]} * SizeOf(part_);
    job.adds = adds;
    job.sign = sign;
    machine.loops().products.dot[static_cast<int>(part_)](totals.list[result].data, job);
  }
}

// Where lanes are `stride` apart and read much the same, all that they read is dealt into that many
// rows: the lanes then find each term side by side, and nothing is moved twice. Else each term gets
// a row.
std::optional<Dot::Window> Dot::WindowFor(Machine& machine, const DotJob& job, int parts) const {
  constexpr int kManySteps = 16;
  const Pattern& at = job.wide.at;
  const int lanes = job.tile.lanes;
  const bool is_shared = job.tile.steps == 1 || !at.varies_by_step();
  // Rows that are far apart would push each other out of the cache before the next step.
  const bool crowds = job.counts == nullptr && is_shared && job.tile.steps >= kManySteps &&
                      std::abs(at.term) > 2 * int64_t{lanes};
  if (parts == 1 && (lanes == 1 || at.lane == 1) && !crowds) return Window{{job.wide.memory}, at};

  const int size = SizeOf(part_);
  std::array<std::byte*, 2> planes = {};
  const auto move = [&](const Pattern& from, Tile tile, int64_t column, int64_t pitch) {
    machine.loops().moves.load[std::countr_zero<unsigned>(size)](
        const_cast<void*>(job.wide.memory), from, tile, planes[0] + column * size,
        parts == 2 ? planes[1] + column * size : nullptr, pitch);
  };
  const auto [min, max] = machine.Finder({job.tile.steps, 1}, {job.terms}).RangeOf(at);
  const int64_t stride = at.lane;
  const int64_t span = max - min + 1;
  const int64_t total = span + (lanes - 1) * stride;
  const int64_t by_terms = int64_t{job.terms} * lanes * (is_shared ? 1 : job.tile.steps);
  if (stride < 1 || total >= by_terms) {
    if (!is_shared) return std::nullopt;
    for (int i = 0; i < parts; ++i) planes[i] = machine.scratch().Take(by_terms * size);
    move({.base = at.OfStep(0), .step = at.term, .lane = at.lane}, {job.terms, lanes}, 0, lanes);
    return Window{{planes[0], planes[1]}, {.lane = 1, .term = lanes}};
  }

  // Rows are transposed in fours.
  const int64_t rows = stride > 1 ? CeilDiv(std::min(stride, span), 4) * 4 : 1;
  const int64_t pitch = InOddLines(CeilDiv(total, stride) * size) / size;
  for (int i = 0; i < parts; ++i) planes[i] = machine.scratch().Take(rows * pitch * size);
  const int64_t whole = total < rows ? 0 : (total - rows) / stride + 1;
  move({.base = min, .step = 1, .lane = stride}, {static_cast<int>(rows), static_cast<int>(whole)},
       0, pitch);
  for (int64_t column = whole; column * stride < total; ++column) {
    move({.base = min + column * stride, .step = 1},
         {static_cast<int>(std::min({stride, span, total - column * stride})), 1}, column, pitch);
  }
  Window window = {{planes[0], planes[1]}, at};
  window.at.base -= min;
  if (stride == 1) return window;
  auto* const places = machine.scratch().Take<int32_t>(span);
  for (int64_t i = 0; i < span; ++i)
    places[i] = i < stride ? static_cast<int32_t>(i * pitch) : places[i - stride] + 1;
  window.places = places;
  return window;
}

}  // namespace wavekiln::cpu
