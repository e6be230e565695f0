// Timing two ways of doing one job against each other.
#ifndef WAVEKILN_TOOLS_BENCH_TIMING_H_
#define WAVEKILN_TOOLS_BENCH_TIMING_H_

#include <functional>
#include <string>

#include "wavekiln/wavekiln.h"

namespace wavekiln::bench {

struct Setting {
  Device device;
  bool quick;  // Tiny inputs and one round, to check the benchmark itself.

  // A size for this device: `software` on a CPU, and on a GPU enough to overflow its caches.
  int64_t Scale(int64_t software) const;
  // That many signals of these lengths.
  Shape Batch(Shape lengths) const;
  int rounds() const { return quick ? 1 : 21; }
  bool is_vulkan() const { return device.info().kind != DeviceKind::kCpu; }
  // A goal that is only for GPUs.
  std::optional<double> OnGpu(double goal) const {
    return device.info().is_software() ? std::nullopt : std::optional(goal);
  }
  // The same with one for the CPU.
  std::optional<double> Goal(double on_cpu, double on_gpu) const {
    return is_vulkan() ? OnGpu(on_gpu) : on_cpu;
  }
};

using Work = std::function<absl::Status()>;

// A graph with one output that has run once, and so has its data on the device.
struct Ready {
  std::shared_ptr<Executable> job;
  Tensor result;
  TensorMap inputs;  // The CPU reads them in place.

  Work replay() const {
    return [job = job, inputs = inputs] { return job->Replay(); };
  }
};
absl::StatusOr<Ready> Prepare(const Setting& setting, const Graph& graph, const TensorMap& inputs,
                              bool fuse = true);

absl::StatusOr<double> Milliseconds(const Work& work);
double Quartile(std::vector<double> values, size_t which);

// The device's own copy, of a size that reads and writes that many bytes in all. On the CPU it is
// memcpy, on each of the device's threads.
absl::StatusOr<Work> DeviceCopy(const Device& device, int64_t bytes_moved);

struct Comparison {
  double ours_ms;
  double theirs_ms;
  // Of theirs / ours in each round: the quartiles and the median.
  double low;
  double ratio;
  double high;
};

// The two take turns, so that a change in the machine's speed meets both.
absl::StatusOr<Comparison> Compare(const Setting& setting, const Work& ours, const Work& theirs);

void PrintHeading();
void PrintRow(const std::string& job, const std::string& against, const Comparison& times,
              std::optional<double> goal);

absl::Status CheckAgreement(const Tensor& a, const Tensor& b, double tolerance);

}  // namespace wavekiln::bench

#endif  // WAVEKILN_TOOLS_BENCH_TIMING_H_
