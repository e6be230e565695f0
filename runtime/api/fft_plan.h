// FFT plans in the manner of clFFT. docs/clfft.md maps the names.

#ifndef WAVEKILN_RUNTIME_API_FFT_PLAN_H_
#define WAVEKILN_RUNTIME_API_FFT_PLAN_H_

#include <memory>
#include <optional>
#include <vector>

#include "wavekiln/runtime/stream.h"

namespace wavekiln {

enum class FftPrecision { kSingle, kDouble };
enum class FftLayout {
  kComplexInterleaved,
  kComplexPlanar,
  kHermitianInterleaved,
  kHermitianPlanar,
  kReal
};
enum class FftDirection { kForward, kBackward };

// One buffer, or for a planar layout those of the real and the imaginary parts. Each is a dense
// tensor of any shape, real or complex, in the plan's precision: the plan's strides say what is
// where.
using FftBuffers = std::vector<DeviceTensor>;

// A cheap, immutable handle that any thread may use, on any stream of its device.
class FftPlan {
 public:
  // For a plan that is in place, and one that is not; that keeps its input. Real input forces the
  // forward direction, and real output the backward one. Buffers that are not aligned for a
  // binding, or that overlap, make their first call compile.
  absl::Status Enqueue(Stream& stream, FftDirection direction, const FftBuffers& data) const;
  absl::Status Enqueue(Stream& stream, FftDirection direction, const FftBuffers& input,
                       const FftBuffers& output) const;

  // What each buffer needs for the whole batch. In place, it needs the greater.
  int64_t input_bytes() const;
  int64_t output_bytes() const;

 private:
  friend class FftPlanBuilder;
  class Baked;
  explicit FftPlan(std::shared_ptr<Baked> baked) : baked_(std::move(baked)) {}

  std::shared_ptr<Baked> baked_;
};

// Mistakes come back from baking.
class FftPlanBuilder {
 public:
  struct Side {
    FftLayout layout = FftLayout::kComplexInterleaved;
    std::vector<int64_t> strides = {};
    std::optional<int64_t> distance = {};
  };
  struct Settings {
    FftPrecision precision = FftPrecision::kSingle;
    std::vector<int64_t> dims = {};
    int64_t batch_size = 1;
    Side input = {};
    Side output = {};
    double forward_scale = 1;
    std::optional<double> backward_scale = {};
  };

  FftPlanBuilder& precision(FftPrecision precision) { return Set(settings_.precision, precision); }
  // One to three lengths, fastest first: (X, Y, Z) is the C array [Z][Y][X]. Any lengths will do. A
  // Hermitian side has X / 2 + 1 elements in each row.
  FftPlanBuilder& dims(std::vector<int64_t> dims) { return Set(settings_.dims, std::move(dims)); }
  FftPlanBuilder& batch_size(int64_t size) { return Set(settings_.batch_size, size); }
  FftPlanBuilder& input_layout(FftLayout layout) { return Set(settings_.input.layout, layout); }
  FftPlanBuilder& output_layout(FftLayout layout) { return Set(settings_.output.layout, layout); }

  // In that side's own elements; a distance is from one transform of the batch to the next. By
  // default there are no gaps, except that real rows in place are as long as their Hermitian ones.
  FftPlanBuilder& input_strides(std::vector<int64_t> strides) {
    return Set(settings_.input.strides, std::move(strides));
  }
  FftPlanBuilder& output_strides(std::vector<int64_t> strides) {
    return Set(settings_.output.strides, std::move(strides));
  }
  FftPlanBuilder& input_distance(int64_t distance) {
    return Set(settings_.input.distance, distance);
  }
  FftPlanBuilder& output_distance(int64_t distance) {
    return Set(settings_.output.distance, distance);
  }

  // These multiply the result. The defaults are 1 and 1 / (X Y Z).
  FftPlanBuilder& forward_scale(double scale) { return Set(settings_.forward_scale, scale); }
  FftPlanBuilder& backward_scale(double scale) { return Set(settings_.backward_scale, scale); }

  // These compile each direction that the layouts allow.
  absl::StatusOr<FftPlan> BakeInPlace(const Device& device) const { return Bake(device, true); }
  absl::StatusOr<FftPlan> BakeOutOfPlace(const Device& device) const { return Bake(device, false); }

 private:
  template <typename Field, typename T>
  FftPlanBuilder& Set(Field& field, T value) {
    field = std::move(value);
    return *this;
  }
  absl::StatusOr<FftPlan> Bake(const Device& device, bool in_place) const;

  Settings settings_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_API_FFT_PLAN_H_
