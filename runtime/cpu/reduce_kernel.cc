#include <algorithm>
#include <bit>

#include "absl/strings/str_cat.h"
#include "wavekiln/runtime/cpu/folds.h"
#include "wavekiln/runtime/cpu/threads.h"
#include "wavekiln/runtime/cpu/tiling.h"

namespace wavekiln::cpu {
namespace {

// With fewer tiles of results than this, long folds are cut into chunks for threads to share.
constexpr int64_t kBusyTasks = 128;
constexpr int64_t kLeastChunkElements = 1 << 16;

class ReduceKernel final : public TiledKernel {
 public:
  explicit ReduceKernel(const KernelJob& job) : shape_(job.kernel.shape) {
    const Accesses accesses(job.code);
    frame_.variables = VariablesOf(job);
    tiling_ =
        Tiling(accesses.SplitPeriods(accesses.Collapse(shape_, AxesBut(shape_), frame_.variables)));
    fold_.emplace(frame_, *job.code.fold);
    store_ = Compile(frame_, job.code.store, &job.code.fold->identity);
    if (!fold_->dot || fold_->terms == 1 ||
        !fold_->dot->ChooseTile(tiling_, fold_->terms, frame_.capacity(),
                                4 * job.limits.subgroup_size)) {
      if (!ChooseTileOfRuns(accesses)) ChooseTile(accesses);
    }

    const int64_t width = tiling_.largest().size();
    const int64_t wanted =
        std::min(kBusyTasks / tiling_.count(),
                 fold_->terms / std::max<int64_t>(kLeastChunkElements / width, 256));
    chunk_ = CeilDiv(CeilDiv(fold_->terms, fold_->count ? 1 : std::max<int64_t>(wanted, 1)),
                     fold_->abreast) *
             fold_->abreast;
    partials_ = Partials(frame_, *fold_, tiling_.count(), CeilDiv(fold_->terms, chunk_), width);
  }

  std::string Describe() const override {
    const Tile results = tiling_.largest();
    return absl::StrCat(ToString(shape_), ", ", fold_->terms, " terms, ",
                        DescribeTiles({results.steps * fold_->abreast, results.lanes}));
  }

  void Run(const Launch& launch) const override {
    const auto items = static_cast<double>(Elements(shape_));
    const int64_t chunks = partials_.chunks();
    const double cost = items * (static_cast<double>(fold_->terms) * fold_->cost() + store_.cost);
    ShareTasks(tiling_.count() * chunks, cost, launch.threads, [&](Share& share) {
      Machine machine(frame_, launch);
      Folder folder(*fold_, machine, frame_.capacity());
      for (int64_t task = 0; share.Next(task);) {
        const Tile tile = tiling_.Enter(task / chunks, machine);
        const int64_t first = task % chunks * chunk_;
        if (tile.size() == 0) continue;
        if (chunks == 1) {
          Compute(tile, machine, folder);
        } else {
          (partials_.Of(task / chunks, machine) + task % chunks * tile.size())
              .CopyFrom(folder.Fold(tile, first, std::min(first + chunk_, fold_->terms)),
                        tile.size());
        }
      }
    });
    if (chunks == 1) return;
    ShareTasks(tiling_.count(), items * static_cast<double>(chunks), launch.threads,
               [&](Share& share) {
                 Machine machine(frame_, launch);
                 Folder folder(*fold_, machine, frame_.capacity());
                 for (int64_t number = 0; share.Next(number);) {
                   const Tile tile = tiling_.Enter(number, machine);
                   if (tile.size() == 0) continue;
                   const Fields totals = partials_.Of(number, machine);
                   folder.MergeRows(totals, chunks, tile.size());
                   machine.Run(store_, tile, {}, totals);
                 }
               });
  }

 private:
  // A sum of products is far slower at an edge of its data, so a tile that has one is halved.
  void Compute(Tile tile, Machine& machine, Folder& folder) const {
    if (!MeetsEdge(tile, machine))
      return machine.Run(store_, tile, {}, folder.Fold(tile, 0, fold_->terms));
    Pattern& lanes = machine.variable(tiling_.lane_axis()->variable);
    const Pattern whole = lanes;
    const int half = static_cast<int>(std::bit_floor<unsigned>(tile.lanes - 1));
    for (const auto& [first, count] : {std::pair(0, half), {half, tile.lanes - half}}) {
      lanes = {whole.base + first * whole.lane, whole.step, count > 1 ? whole.lane : 0};
      Compute({tile.steps, count}, machine, folder);
    }
  }

  bool MeetsEdge(Tile tile, Machine& machine) const {
    if (!fold_->dot || fold_->abreast > 1 || fold_->count || tile.lanes == 1 || tile.size() <= 16)
      return false;
    const auto terms = static_cast<int>(std::min<int64_t>(fold_->terms, INT32_MAX));
    if (fold_->dot->IsStraight(machine, tile, 0, terms)) return false;
    Pattern& lanes = machine.variable(tiling_.lane_axis()->variable);
    const Pattern whole = lanes;
    const bool has_inside =
        std::ranges::any_of(std::array{0, tile.lanes / 2, tile.lanes - 1}, [&](int lane) {
          lanes = {whole.base + lane * whole.lane, whole.step};
          return fold_->dot->IsStraight(machine, {tile.steps, 1}, 0, terms);
        });
    lanes = whole;
    return has_inside;
  }

  // Short runs of terms from looked-up places are transposed, where single ones would be gathered.
  bool ChooseTileOfRuns(const Accesses& accesses) {
    constexpr int kShortest = 4;
    constexpr int kLongest = 32;
    const int64_t run = accesses.LookedUpRun({kTermVariable, fold_->terms});
    // Where guards tell terms apart, a tile of several would take every branch.
    const auto picks_terms = [](const TileCode::Op& op) {
      return std::ranges::any_of(op.bounds, [](const Index& i) { return i.Reads(kTermVariable); });
    };
    if (run < kShortest || run > kLongest || std::ranges::any_of(fold_->term.ops, picks_terms))
      return false;
    fold_->abreast = static_cast<int>(run);
    tiling_.ChooseLanes(accesses,
                        frame_.capacity() / static_cast<int>(std::bit_ceil<uint64_t>(run)));
    return true;
  }

  // Results fill the tile if they lie well and are enough. Else terms run along its steps, beside
  // as many results as it takes to make it large.
  void ChooseTile(const Accesses& accesses) {
    constexpr int kWide = 256;
    frame_.register_bytes = Frame::kStreamingBytes;
    const int capacity = frame_.capacity();
    const Axis terms = {kTermVariable, fold_->terms};
    Tiling filled = tiling_;
    filled.Fill(accesses, capacity);
    const Axis* lanes = filled.lane_axis();
    const bool is_across =
        lanes != nullptr && terms.size > 1 && accesses.Transposable(*lanes, terms) > 0.25;
    if (terms.size == 1 || (lanes != nullptr && !is_across && filled.largest().size() >= kWide)) {
      tiling_ = std::move(filled);
      return;
    }
    int most_lanes = capacity;
    if (is_across) {
      const bool is_long = terms.size >= (lanes->size < 8 ? 64 : capacity / 2);
      most_lanes = is_long ? 1 : std::max<int>(capacity / std::bit_ceil<uint64_t>(terms.size), 16);
    }
    fold_->abreast = static_cast<int>(
        std::min<int64_t>(capacity / tiling_.ChooseLanes(accesses, most_lanes), terms.size));
  }

  Shape shape_;
  Tiling tiling_;
  std::optional<TiledFold> fold_;
  TileCode store_;
  int64_t chunk_;  // In terms.
  Partials partials_;
};

}  // namespace

std::shared_ptr<const TiledKernel> MakeReduction(const KernelJob& job) {
  return std::make_shared<ReduceKernel>(job);
}

}  // namespace wavekiln::cpu
