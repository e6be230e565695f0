// A lane runs along its terms step by step. Lanes are other lines, or later runs of one long line.

#include <algorithm>
#include <bit>

#include "absl/strings/str_cat.h"
#include "wavekiln/runtime/cpu/folds.h"
#include "wavekiln/runtime/cpu/threads.h"
#include "wavekiln/runtime/cpu/tiling.h"

namespace wavekiln::cpu {
namespace {

constexpr int kLeastRun = 16;

class ScanKernel final : public TiledKernel {
 public:
  explicit ScanKernel(const KernelJob& job) : elements_(Elements(job.kernel.shape)) {
    const Shape& shape = job.kernel.shape;
    const int axis = FoldedAxes(job.program, job.kernel.folds()[0].reduce)[0];
    const Accesses accesses(job.code);
    frame_.variables = VariablesOf(job);
    frame_.variables[axis] = frame_.variables[kTermVariable];
    tiling_ = Tiling(accesses.Collapse(shape, AxesBut(shape, {axis}), frame_.variables));
    fold_.emplace(frame_, *job.code.fold);
    identity_ = Compile(frame_, job.code.fold->identity);
    store_ = Compile(frame_, job.code.store, &job.code.fold->identity);

    const int most_lanes = frame_.capacity() / kLeastRun;
    const int64_t runs = std::min<int64_t>(fold_->terms / kLeastRun, most_lanes);
    Tiling across = tiling_;
    const int lines = across.ChooseLanes(accesses, most_lanes);
    const bool lies_along =
        lines > 1 && accesses.Transposable(*across.lane_axis(), {kTermVariable, fold_->terms}) > 0;
    // Runs must be scanned among themselves, which is worth it only if they are many more.
    if (runs > 2 * lines || (lies_along && runs == most_lanes)) {
      runs_ = static_cast<int>(runs);
    } else {
      tiling_ = std::move(across);
      run_ = frame_.capacity() / lines;
    }
  }

  std::string Describe() const override {
    return absl::StrCat(elements_ / fold_->terms, " lines, ", fold_->terms, " terms, ",
                        DescribeTiles({run_, runs_ * tiling_.largest().lanes}));
  }

  void Run(const Launch& launch) const override {
    const double cost = static_cast<double>(elements_) * (2 * fold_->cost() + store_.cost);
    ShareTasks(tiling_.count(), cost, launch.threads, [&](Share& share) {
      Machine machine(frame_, launch);
      Scanner scanner(*this, machine);
      for (int64_t number = 0; share.Next(number);)
        scanner.Scan(tiling_.Enter(number, machine).lanes);
    });
  }

 private:
  class Scanner {
   public:
    Scanner(const ScanKernel& kernel, Machine& machine)
        : kernel_(kernel),
          machine_(machine),
          running_(machine.Take(kernel.identity_, kernel.frame_.capacity())),
          before_(Lanes()),
          spare_(Lanes()) {
      const int64_t tiles = kernel.fold_->terms / (kernel.run_ * kernel.runs_) + 2;
      for (int depth = std::bit_width<uint64_t>(tiles); depth >= 0; --depth)
        earlier_.push_back({Lanes(), Lanes()});
    }

    void Scan(int lines) {
      const int64_t terms = kernel_.fold_->terms;
      machine_.Run(kernel_.identity_, {1, lines}, earlier_[0].prefix);
      for (int64_t first = 0, done = 0; first < terms; ++done) {
        const auto steps = static_cast<int>(std::min<int64_t>(kernel_.run_, terms - first));
        const auto runs =
            static_cast<int>(std::min<int64_t>(kernel_.runs_, (terms - first) / steps));
        machine_.variable(kTermVariable) = {
            .base = first, .step = steps > 1 ? 1 : 0, .lane = runs > 1 ? steps : 0};
        ScanTile({steps, runs * lines}, lines, done);
        first += int64_t{steps} * runs;
      }
    }

   private:
    // Earlier tiles are merged in a tree, so that small terms are not lost against a large total.
    struct Stretch {
      Fields own;
      Fields prefix;  // With the stretches before it.
    };

    Fields Lanes() {
      return machine_.Take(kernel_.identity_, kernel_.frame_.capacity() / kLeastRun);
    }

    void Combine(const Fields& result, const Fields& a, const Fields& b, int count) {
      machine_.Run(kernel_.fold_->combine, {1, count}, result, a, b);
    }

    void ScanTile(Tile tile, int lines, uint64_t done) {
      const int lanes = tile.lanes;
      const int last = (tile.steps - 1) * lanes;
      machine_.Run(kernel_.fold_->term, tile, running_);
      for (int at = 0; at < last; at += lanes)
        Combine(running_ + (at + lanes), running_ + at, running_ + (at + lanes), lanes);

      // The totals of the runs up to each.
      before_.CopyFrom(running_ + last, lanes);
      for (int reach = lines; reach < lanes; reach *= 2) {
        Combine(spare_ + reach, before_, before_ + reach, lanes - reach);
        spare_.CopyFrom(before_, reach);
        std::swap(before_, spare_);
      }
      int top = std::popcount(done);
      const Fields& carried = earlier_[top].prefix;
      for (int filled = 0; filled < lanes; filled += std::max(filled, lines))
        (spare_ + filled)
            .CopyFrom(filled == 0 ? carried : spare_,
                      std::min(std::max(filled, lines), lanes - filled));
      if (lanes > lines) Combine(spare_ + lines, spare_ + lines, before_, lanes - lines);
      for (int at = 0; at <= last; at += lanes)
        Combine(running_ + at, spare_, running_ + at, lanes);
      machine_.Run(kernel_.store_, tile, {}, running_);

      earlier_[++top].own.CopyFrom(before_ + (lanes - lines), lines);
      for (; done % 2 == 1; done /= 2, --top)
        Combine(earlier_[top - 1].own, earlier_[top - 1].own, earlier_[top].own, lines);
      Combine(earlier_[top].prefix, earlier_[top - 1].prefix, earlier_[top].own, lines);
    }

    const ScanKernel& kernel_;
    Machine& machine_;
    Fields running_;  // For each element, the totals of its run so far.
    Fields before_;
    Fields spare_;
    std::vector<Stretch> earlier_;  // The first is empty.
  };

  int64_t elements_;
  Tiling tiling_;
  std::optional<TiledFold> fold_;
  TileCode identity_;
  TileCode store_;
  int run_ = kLeastRun;  // Terms in a lane.
  int runs_ = 1;         // Of one line, in a tile. With more than 1, that has no other line.
};

}  // namespace

std::shared_ptr<const TiledKernel> MakeScan(const KernelJob& job) {
  return std::make_shared<ScanKernel>(job);
}

}  // namespace wavekiln::cpu
