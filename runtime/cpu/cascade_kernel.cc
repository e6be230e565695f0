// A tile of samples goes through all sections while it is in the first cache. Its lanes are other
// lines, or later runs of one line.

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "wavekiln/runtime/cpu/threads.h"
#include "wavekiln/runtime/cpu/tiling.h"

namespace wavekiln::cpu {
namespace {

class CascadeKernel final : public TiledKernel {
 public:
  explicit CascadeKernel(const KernelJob& job)
      : length_(job.code.cascade->length),
        sections_(static_cast<int>(job.code.cascade->sections)),
        lines_(Elements(job.kernel.shape) / job.kernel.shape.back()),
        gives_states_(job.code.cascade->cascade.gives_states),
        part_(job.code.inputs[1].result_type()) {
    const Shape& shape = job.kernel.shape;
    const int last = static_cast<int>(shape.size()) - 1;
    const std::vector<Code>& inputs = job.code.inputs;
    const Accesses accesses(job.code);
    frame_.variables = VariablesOf(job);
    tiling_ = Tiling(accesses.Collapse(shape, AxesBut(shape, {last}), frame_.variables));
    frame_.variables[last] = Index::Variable(kTermVariable, shape.back());
    frame_.variables[kTermVariable] = Index::Variable(kTermVariable, length_);
    frame_.variables[kSampleVariable] = Index::Variable(kSampleVariable, weights());
    sample_ = Compile(frame_, inputs[0]);
    weight_ = Compile(frame_, inputs[1]);
    frame_.variables[kSampleVariable] = Index::Variable(kSampleVariable, states());
    if (inputs.size() > 2) state_ = Compile(frame_, inputs[2]);
    store_ = Compile(frame_, job.code.store, &inputs.front());

    // Runs take twice the arithmetic, but need no other lines, for the lanes or for threads.
    Tiling across = tiling_;
    const int lines = across.ChooseLanes(accesses, kLanes);
    has_runs_ = length_ >= 2 * int64_t{kLanes} &&
                (lines < 8 || (lines_ < kManyLines && length_ >= frame_.capacity() &&
                               !accesses.RunAlong(*across.lane_axis())));
    if (!has_runs_) tiling_ = std::move(across);
  }

  std::string Describe() const override {
    return absl::StrCat(lines_, " lines, ", length_, " samples, ", sections_, " sections, ",
                        has_runs_ ? "runs" : "lines", " side by side");
  }

  void Run(const Launch& launch) const override {
    const double cost = static_cast<double>(lines_ * length_) *
                        (sample_.cost + (has_runs_ ? 8 : 4) * sections_ + store_.cost);
    ShareTasks(tiling_.count(), cost, launch.threads, [&](Share& share) {
      Machine machine(frame_, launch);
      const Room room = {machine.Take(weight_, weights()), machine.Take(sample_, states() * kLanes),
                         machine.Take(sample_, frame_.capacity())};
      machine.Sweep(weight_, kSampleVariable, {weights(), 1}, room.weights);
      for (int64_t number = 0; share.Next(number);)
        Filter(machine, room, tiling_.Enter(number, machine).lanes);
    });
  }

 private:
  static constexpr int kLanes = CascadeJob::kMostRuns;
  static constexpr int kManyLines = 8 * kLanes;

  struct Room {
    Fields weights;
    Fields states;
    Fields samples;
  };

  int weights() const { return prim::Cascade::kWeights * sections_; }
  int states() const { return 2 * sections_; }

  void Filter(Machine& machine, const Room& room, int lines) const {
    for (const auto& [data, size] : room.states.list)
      std::memset(data, 0, int64_t{states()} * lines * size);
    if (state_) machine.Sweep(*state_, kSampleVariable, {states(), lines}, room.states);
    for (int64_t first = 0; first < length_;) {
      const int64_t left = length_ - first;
      const int runs = has_runs_ && left >= kLanes ? kLanes : 1;
      const auto steps =
          static_cast<int>(std::min<int64_t>(frame_.capacity() / (runs * lines), left / runs));
      const Tile tile = {steps, runs * lines};
      machine.variable(kTermVariable) = {
          .base = first, .step = steps > 1 ? 1 : 0, .lane = runs > 1 ? steps : 0};
      machine.Run(sample_, tile, room.samples);
      for (size_t i = 0; i < room.samples.list.size(); ++i) {
        machine.loops().products.cascade[static_cast<int>(part_)](
            room.samples.list[i].data,
            {room.weights.list[0].data, sections_, room.states.list[i].data, tile, has_runs_});
      }
      if (!gives_states_) machine.Run(store_, tile, {}, room.samples);
      first += int64_t{steps} * runs;
    }
    if (gives_states_) machine.Sweep(store_, kTermVariable, {states(), lines}, {}, room.states);
  }

  int64_t length_;
  int sections_;
  int64_t lines_;
  bool gives_states_;
  DType part_;
  bool has_runs_ = false;
  Tiling tiling_;
  TileCode sample_;
  TileCode weight_;
  std::optional<TileCode> state_;
  TileCode store_;
};

}  // namespace

std::shared_ptr<const TiledKernel> MakeCascade(const KernelJob& job) {
  return std::make_shared<CascadeKernel>(job);
}

}  // namespace wavekiln::cpu
