#include "wavekiln/runtime/vulkan/geometry/tile_geometry.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "absl/strings/str_cat.h"
#include "wavekiln/runtime/vulkan/geometry/access.h"
#include "wavekiln/runtime/vulkan/geometry/geometry.h"

namespace wavekiln::vulkan {
namespace {

using Side = TileGeometry::Side;

// The model's costs are in instructions.
constexpr double kSharedLoadCost = 1;
constexpr double kGlobalLoadCost = 4;
constexpr double kStagingCost = 12;
constexpr double kLoopCost = 8;
constexpr double kResultCost = 16;
// An operand is staged if this many threads would read each of its elements.
constexpr int64_t kLeastSharers = 4;
constexpr int kMostUnrolledTerms = 16;
constexpr int kMostUnrolledProducts = 128;
constexpr int kMostPartsBytes = 128;
// These bound the terms that are added one after another, and so the rounding error.
constexpr int64_t kMostStageTerms = 256;
constexpr int64_t kMostStages = 256;
// Of the variables for places in a tile.
constexpr int kFirstPlace = kFirstLookupVariable;

// The least multiple of the numbers that an index divides just this variable by.
int64_t PeriodOf(const Index& index, const Index& variable) {
  int64_t period = 1;
  for (const auto& [atom, factor] : index.multiples()) {
    const bool divides =
        atom->kind == Index::Kind::kQuotient || atom->kind == Index::Kind::kRemainder;
    period =
        std::lcm(period, divides && atom->a == variable
                             ? atom->number
                             : std::lcm(PeriodOf(atom->a, variable), PeriodOf(atom->b, variable)));
  }
  return period;
}

// As a filter's samples do. Threads would read those far apart, and each would check for their
// ends.
bool SlidesWithTerms(const Index& local) {
  return local.Reads(2) && (local.Reads(0) || local.Reads(1));
}

class TilePlanner {
 public:
  explicit TilePlanner(const KernelJob& job)
      : job_(job),
        shape_(job.kernel.shape),
        fold_(*job.code.fold),
        totals_bytes_(FoldWorkOf(job.program, job.kernel.folds()).totals_bytes) {}

  std::vector<TileGeometry> CheapestFirst() {
    const std::optional<int> fastest = FastestAxis(shape_);
    if (!fastest || fold_.count || !AllLoadsRepeat()) return {};
    TrySides(SideOf(*fastest), {});
    for (int axis = *fastest - 1, tried = 0; axis >= 0 && tried < 2; --axis) {
      if (shape_[axis] == 1) continue;
      TrySides(SideOf(*fastest), SideOf(axis));
      ++tried;
    }
    return ByCost(std::move(found_));
  }

 private:
  bool AllLoadsRepeat() const {
    return std::ranges::all_of(fold_.term.lines, [&](const Code::Line& line) {
      const auto* load = line.as<ir::Load>();
      return load == nullptr ||
             load->position.max() - load->position.min() < Elements(shape_) * fold_.terms / 2;
    });
  }

  Side SideOf(int axis) const {
    Side side = {axis};
    for (const Code::Element& element : fold_.term.elements) {
      for (const Index& index : element.at)
        side.period = std::lcm(side.period, PeriodOf(index, Index::Variable(axis, shape_[axis])));
      // Then it cannot be tiled, unless the element is not needed.
      if (side.period > job_.limits.max_threads) return {axis};
    }
    return side;
  }

  // As many as fill the side, up to about `most`.
  Side WithThreads(Side side, int most, int parts) const {
    if (side.axis < 0) return side;
    side.parts = parts;
    const int64_t needed = CeilDiv(CeilDiv(shape_[side.axis], parts), side.period);
    side.threads =
        static_cast<int>(side.period * std::clamp<int64_t>(most / side.period, 1, needed));
    return side;
  }

  void TrySides(const Side& first, const Side& second) {
    const int threads = MapThreads(job_.limits);
    std::set<std::array<int, 4>> tried;
    for (const auto& [parts0, parts1] :
         {std::pair(4, 1), {8, 1}, {2, 1}, {4, 4}, {2, 2}, {1, 4}, {1, 8}}) {
      if ((second.axis < 0 && parts1 > 1) || parts0 * parts1 * totals_bytes_ > kMostPartsBytes ||
          // Neighbouring threads should be one wide access apart.
          (first.period == 1 && parts0 > 2 && parts0 * totals_bytes_ > 2 * kWideBytes) ||
          (first.period == 1 && parts0 == 8))
        continue;
      for (const int all : {threads, threads / 4}) {
        const Side a = WithThreads(first, second.axis < 0 ? all : std::min(all, 16), parts0);
        const Side b = WithThreads(second, all / a.threads, parts1);
        if (a.threads * b.threads > job_.limits.max_threads ||
            !tried.insert({a.threads, a.parts, b.threads, b.parts}).second)
          continue;
        for (const int64_t terms :
             std::set<int64_t>{std::min(kMostStageTerms, fold_.terms), 64, 32, 16}) {
          if (terms <= fold_.terms) Try({{a, b}, terms});
        }
      }
    }
  }

  void Try(TileGeometry tile) {
    tile.unrolled = static_cast<int>(std::min<int64_t>(
        {kMostUnrolledTerms, kMostUnrolledProducts / tile.parts(), tile.stage_terms}));
    tile.stages = CeilDiv(fold_.terms, tile.stage_terms);
    tile.grid = shape_;
    for (const Side& side : tile.sides) {
      if (side.axis >= 0) tile.grid[side.axis] = CeilDiv(shape_[side.axis], side.extent());
    }
    if (!FindOperands(tile) || !Fit(tile)) return;
    if (const double cost = CostOf(tile); cost < PlainCost(tile))
      found_.emplace(cost, std::move(tile));
  }

  // From the term's results back, the first elements that the tile reads more than once.
  bool FindOperands(TileGeometry& tile) const {
    Coords variables = AxesOf(tile.grid);
    variables.resize(kFirstLookupVariable);
    for (int i = 0; i < 2 && tile.sides[i].axis >= 0; ++i) {
      const Side& side = tile.sides[i];
      variables[side.axis] =
          variables[side.axis] * side.extent() + Index::Variable(kFirstPlace + i, side.extent());
    }
    variables[kTermVariable] = Index::Variable(kTermVariable, tile.stages) * tile.stage_terms +
                               Index::Variable(kFirstPlace + 2, tile.stage_terms);
    const Code& term = fold_.term;
    std::vector<bool> given(term.lines.size());
    std::vector<bool> needed = term.Needed(given);
    for (auto element = term.elements.rbegin(); element != term.elements.rend(); ++element) {
      if (!needed[element->line] || job_.program[element->value].is_fill() ||
          std::ranges::any_of(element->at, IsLookedUp))
        continue;
      if (std::optional<TileGeometry::Operand> operand = OperandOf(tile, *element, variables)) {
        tile.operands.push_back(*std::move(operand));
        given[element->line] = true;
        needed = term.Needed(given);
      }
    }
    for (size_t i = 0; i < needed.size(); ++i) {
      if (needed[i] && term.lines[i].index() != nullptr) return false;
    }
    return std::ranges::any_of(tile.operands, &TileGeometry::Operand::is_staged);
  }

  static std::optional<TileGeometry::Operand> OperandOf(const TileGeometry& tile,
                                                        const Code::Element& element,
                                                        const Coords& variables) {
    const Shape extents = {tile.sides[0].extent(), tile.sides[1].extent(), tile.stage_terms};
    TileGeometry::Operand operand = {element.value, element.line};
    for (const Index& index : Substitute(element.at, variables)) {
      const auto parts = index.Separated(kFirstPlace);
      if (!parts) return std::nullopt;
      Coords places(kFirstPlace);
      std::ranges::copy(AxesOf(extents), std::back_inserter(places));
      const Index local = parts->second.Substitute(places);
      operand.origin.push_back(parts->first + local.min());
      operand.local.push_back(local - local.min());
      operand.box.push_back(local.max() - local.min() + 1);
    }
    if (2 * Elements(operand.box) > Elements(extents)) return std::nullopt;
    const int64_t reads = tile.threads() * ReadsOf(tile, operand, tile.stage_terms);
    operand.is_staged = reads >= kLeastSharers * Elements(operand.box) ||
                        std::ranges::any_of(operand.local, SlidesWithTerms);
    return operand;
  }

  // The distinct elements that one thread reads for so many terms.
  static int64_t ReadsOf(const TileGeometry& tile, const TileGeometry::Operand& operand,
                         int64_t terms) {
    Coords own;
    for (int i = 0; const Side& side : tile.sides)
      own.push_back(Index::Variable(i++, side.parts) * (side.period > 1 ? side.threads : 1));
    own.push_back(Index::Variable(2, terms));
    const Shape counts = {tile.sides[0].parts, tile.sides[1].parts, terms};
    int64_t hull = 1;
    std::set<int> moving;
    for (const Index& index : Substitute(operand.local, own)) {
      hull *= index.max() - index.min() + 1;
      for (const int id : index.Variables()) moving.insert(id);
    }
    int64_t combinations = 1;
    for (const int id : moving) combinations *= counts[id];
    return std::min(hull, combinations);
  }

  bool Fit(TileGeometry& tile) const {
    int64_t bytes = int64_t{tile.threads()} * tile.sides[0].parts * totals_bytes_;
    int64_t turns = tile.stage_terms / tile.unrolled + 4;
    for (const TileGeometry::Operand& operand : tile.operands) {
      if (!operand.is_staged) continue;
      const DType dtype = job_.program[operand.value].type.dtype;
      const int size = std::max(SizeOf(dtype), IsComplex(dtype) ? 8 : 4);
      bytes += (Elements(operand.box) + 4) * size;
      turns += 2 * CeilDiv(Elements(operand.box), tile.threads()) + 8;
    }
    if (bytes > job_.limits.shared_bytes) return false;
    tile.shared_bytes = static_cast<int>(bytes);

    const int64_t last_turns = 4 * tile.parts() + 4;
    const int64_t threads = Elements(tile.grid) * tile.threads();
    // A second dispatch is worth it only if workgroups are few and long.
    const int64_t to_be_busy = std::max(CeilDiv(tile.stages, CeilDiv(kBusyThreads / 4, threads)),
                                        CeilDiv(2 * kMostStageTerms, tile.stage_terms));
    tile.chunk = std::min({to_be_busy, tile.stages, kMostStages,
                           (job_.limits.max_loop_iterations - last_turns) / turns});
    tile.loop_iterations = tile.chunk * turns + last_turns;
    return tile.chunk > 0;
  }

  // For each term of each result.
  double CostOf(const TileGeometry& tile) const {
    const auto products = static_cast<double>(tile.parts() * tile.unrolled);
    const auto stage = static_cast<double>(tile.threads() * tile.parts() * tile.stage_terms);
    double cost = 1 + kLoopCost / products + kResultCost / static_cast<double>(fold_.terms);
    for (const TileGeometry::Operand& operand : tile.operands) {
      cost += (operand.is_staged ? kSharedLoadCost : kGlobalLoadCost) *
              static_cast<double>(ReadsOf(tile, operand, tile.unrolled)) / products;
      if (operand.is_staged)
        cost += kStagingCost * static_cast<double>(Elements(operand.box)) / stage;
    }
    // Idle threads cost as much as busy ones, and much shared memory leaves room for few threads.
    const int64_t threads =
        CeilDiv(tile.threads(), job_.limits.subgroup_size) * job_.limits.subgroup_size;
    const double waste = static_cast<double>(Elements(tile.grid) * threads * tile.parts()) /
                         static_cast<double>(Elements(shape_));
    return cost * waste * CrowdingOf(tile.shared_bytes / static_cast<double>(threads), job_.limits);
  }

  // The same with a thread for each result.
  static double PlainCost(const TileGeometry& tile) {
    return 2 + kGlobalLoadCost * static_cast<double>(tile.operands.size());
  }

  const KernelJob& job_;
  const Shape& shape_;
  const FoldCode& fold_;
  const int totals_bytes_;
  std::multimap<double, TileGeometry> found_;
};

}  // namespace

std::string TileGeometry::Describe() const {
  return absl::StrCat("tiles of ", sides[1].extent(), " x ", sides[0].extent(), " x ", stage_terms,
                      " for ", sides[1].threads, " x ", sides[0].threads, " threads");
}

std::vector<TileGeometry> PlanTiles(const KernelJob& job) {
  return TilePlanner(job).CheapestFirst();
}

}  // namespace wavekiln::vulkan
