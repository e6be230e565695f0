// One thread takes each line, and adds up its patches. A tile is one run of each of some patches.

#include <algorithm>
#include <bit>

#include "absl/strings/str_cat.h"
#include "wavekiln/runtime/cpu/line_kernel.h"

namespace wavekiln::cpu {
namespace {

class ScatterKernel final : public LineKernel {
 public:
  explicit ScatterKernel(const KernelJob& job)
      : LineKernel(job),
        scatter_(*job.lines().as<prim::Scatter>()),
        dtype_(job.lines().type.dtype) {
    frame_.variables[kSampleVariable] = Index::Variable(kSampleVariable, scatter_.elements());
    place_ = Compile(frame_, job.code.inputs[0]);
    element_ = Compile(frame_, job.code.inputs[1]);
  }

  std::string Describe() const override {
    return absl::StrCat(lines_, " lines, ", length_, " patches of ", scatter_.elements());
  }

  // Unsigned integers wrap as signed ones should.
  void Run(const Launch& launch) const override {
    if (PartOf(dtype_) == DType::kFloat32) return Run<float>(launch);
    if (PartOf(dtype_) == DType::kFloat64) return Run<double>(launch);
    return SizeOf(PartOf(dtype_)) == 4 ? Run<uint32_t>(launch) : Run<uint64_t>(launch);
  }

 private:
  template <typename T>
  void Run(const Launch& launch) const {
    return IsComplex(dtype_) ? Run<T, 2>(launch) : Run<T, 1>(launch);
  }

  // The parts of a total lie together, since places are far apart.
  template <typename T, int kParts>
  void Run(const Launch& launch) const {
    using Total = std::array<T, kParts>;
    const int run = scatter_.run;
    const int most = frame_.capacity() / static_cast<int>(std::bit_ceil<unsigned>(run));
    const double cost =
        static_cast<double>(lines_ * length_ * scatter_.elements()) * (element_.cost + 16);
    ShareTasks(tiling_.count(), cost, launch.threads, [&](Share& share) {
      Machine machine(frame_, launch);
      Tensor memory = Tensor::Uninitialized({dtype_, {results_}});
      auto* const totals = reinterpret_cast<Total*>(memory.mutable_bytes().data());
      const Fields places = machine.Take(place_, most);
      const Fields patches = machine.Take(element_, frame_.capacity());
      std::array<T*, kParts> parts;
      for (int k = 0; k < kParts; ++k) parts[k] = reinterpret_cast<T*>(patches.list[k].data);
      for (int64_t number = 0; share.Next(number);) {
        tiling_.Enter(number, machine);
        std::fill_n(totals, results_, Total());
        for (int64_t first = 0; first < length_; first += most) {
          const auto lanes = static_cast<int>(std::min<int64_t>(most, length_ - first));
          machine.variable(kTermVariable) = {.base = first, .lane = lanes > 1 ? 1 : 0};
          machine.Run(place_, {1, lanes}, places);
          for (int64_t element = 0; const int32_t start : scatter_.starts) {
            machine.variable(kSampleVariable) = {.base = element, .step = run > 1 ? 1 : 0};
            machine.Run(element_, {run, lanes}, patches);
            Add(std::span(reinterpret_cast<const int32_t*>(places.list[0].data), lanes), parts,
                totals + start);
            element += run;
          }
        }
        ForEachTile(machine, results_, 1, [&](int64_t first, Tile tile) {
          for (int i = 0; i < tile.steps; ++i) {
            for (int k = 0; k < kParts; ++k) parts[k][i] = totals[first + i][k];
          }
          machine.Run(store_, tile, {}, patches);
        });
      }
    });
  }

  template <typename T, size_t kParts>
  void Add(std::span<const int32_t> places, std::array<T*, kParts> parts,
           std::array<T, kParts>* totals) const {
    const int64_t last = results_ - scatter_.reach();
    const int run = scatter_.run;
    for (size_t lane = 0; lane < places.size(); ++lane) {
      if (places[lane] < 0 || places[lane] > last) continue;
      auto* total = totals + places[lane];
      for (size_t at = lane; at < run * places.size(); at += places.size(), ++total) {
        std::array<T, kParts> sum = *total;
        for (size_t k = 0; k < kParts; ++k) sum[k] += parts[k][at];
        *total = sum;
      }
    }
  }

  prim::Scatter scatter_;
  DType dtype_;
  TileCode place_;
  TileCode element_;
};

}  // namespace

std::shared_ptr<const TiledKernel> MakeScatter(const KernelJob& job) {
  return std::make_shared<ScatterKernel>(job);
}

}  // namespace wavekiln::cpu
