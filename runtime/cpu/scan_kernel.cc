// A lane runs along its terms step by step. Lanes are other lines, or later runs of one long line.

#include <algorithm>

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
    const bool lies_along = lines > 1 && accesses.Transposable(*across.lane_axis(), {kTermVariable, fold_->terms}) > 0;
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
      const auto take = [&] { return machine.Take(identity_, frame_.capacity()); };
      State state = {machine, take(), take(), take(), take()};
      for (int64_t number = 0; share.Next(number);) ScanLines(state, tiling_.Enter(number, machine).lanes);
    });
  }

 private:
  struct State {
    Machine& machine;
    Fields running;  // For each element, the totals of its run so far.
    Fields carried;  // For each line, those of the earlier tiles.
    Fields before;   // For each lane, those of all that comes before its run.
    Fields spare;
  };

  void ScanLines(State& state, int lines) const {
    auto& [machine, running, carried, before, spare] = state;
    const auto combine = [&](const Fields& result, const Fields& a, const Fields& b, int count) {
      state.machine.Run(fold_->combine, {1, count}, result, a, b);
    };
    machine.Run(identity_, {1, lines}, carried);
    for (int64_t first = 0; first < fold_->terms;) {
      const auto steps = static_cast<int>(std::min<int64_t>(run_, fold_->terms - first));
      const auto runs = static_cast<int>(std::min<int64_t>(runs_, (fold_->terms - first) / steps));
      const int lanes = runs * lines;
      const int last = (steps - 1) * lanes;
      machine.variable(kTermVariable) = {.base = first, .step = steps > 1 ? 1 : 0, .lane = runs > 1 ? steps : 0};
      machine.Run(fold_->term, {steps, lanes}, running);
      for (int at = 0; at < last; at += lanes) combine(running + (at + lanes), running + at, running + (at + lanes), lanes);

      before.CopyFrom(carried, lines);
      (before + lines).CopyFrom(running + last, lanes - lines);
      for (int reach = 1; reach < runs; reach *= 2) {
        combine(spare + reach, before, before + reach, runs - reach);
        spare.CopyFrom(before, reach);
        std::swap(before, spare);
      }
      // These come last, so that small terms are not lost against a large total.
      for (int at = 0; at <= last; at += lanes) combine(running + at, before, running + at, lanes);
      carried.CopyFrom(running + (last + lanes - lines), lines);
      machine.Run(store_, {steps, lanes}, {}, running);
      first += int64_t{steps} * runs;
    }
  }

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
