#include "wavekiln/runtime/api/fft_plan.h"

#include <algorithm>
#include <cmath>

#include "wavekiln/graph/status.h"
#include "wavekiln/ops/arithmetic.h"
#include "wavekiln/ops/standard.h"
#include "wavekiln/runtime/executable_cache.h"

namespace wavekiln {
namespace {

using enum FftLayout;
using Settings = FftPlanBuilder::Settings;

std::string Name(FftLayout layout) {
  constexpr std::array kNames = {"complex interleaved", "complex planar", "Hermitian interleaved",
                                 "Hermitian planar", "real"};
  return kNames[static_cast<int>(layout)];
}

bool IsPlanar(FftLayout layout) { return layout == kComplexPlanar || layout == kHermitianPlanar; }
bool IsHermitian(FftLayout layout) {
  return layout == kHermitianInterleaved || layout == kHermitianPlanar;
}

absl::Status CheckLayouts(FftLayout input, FftLayout output, bool in_place) {
  std::vector<FftLayout> allowed = {kReal};
  if (input == kReal) allowed = {kHermitianInterleaved, kHermitianPlanar};
  if (input != kReal && !IsHermitian(input)) allowed = {kComplexInterleaved, kComplexPlanar};
  if (std::ranges::count(allowed, output) == 0) {
    return Invalid(Name(input), " input needs ", Name(allowed[0]),
                   allowed.size() > 1 ? " or " + Name(allowed[1]) : "", " output, not ",
                   Name(output));
  }
  if (in_place && IsPlanar(input) != IsPlanar(output)) {
    return Invalid(Name(input), " to ", Name(output),
                   " cannot be in place, since one has two buffers; it needs an out-of-place plan");
  }
  return absl::OkStatus();
}

absl::Status CheckSettings(const Settings& settings, bool in_place) {
  if (settings.dims.empty() || settings.dims.size() > 3 || std::ranges::min(settings.dims) < 1) {
    return Invalid("dims needs one to three positive lengths, not ", ToString(settings.dims));
  }
  if (settings.batch_size < 1)
    return Invalid("batch_size must be positive, not ", settings.batch_size);
  for (const double scale : {settings.forward_scale, settings.backward_scale.value_or(1)}) {
    if (!std::isfinite(scale)) return Invalid("a scale must be finite, not ", scale);
  }
  return CheckLayouts(settings.input.layout, settings.output.layout, in_place);
}

}  // namespace

// The input or the output, as tensors of [batch, Z, Y, X].
struct FftPort {
  static absl::StatusOr<FftPort> Of(const std::string& role, const FftPlanBuilder::Side& side,
                                    const Settings& settings, bool in_place) {
    const DType part =
        settings.precision == FftPrecision::kSingle ? DType::kFloat32 : DType::kFloat64;
    Shape shape = {settings.batch_size};
    shape.insert(shape.end(), settings.dims.rbegin(), settings.dims.rend());
    WK_RETURN_IF_ERROR(CheckShape(shape));
    const int64_t bins = shape.back() / 2 + 1;
    if (IsHermitian(side.layout)) shape.back() = bins;

    Shape padded = shape;
    if (side.layout == kReal && in_place) padded.back() = 2 * bins;
    std::vector<int64_t> strides = DenseStrides(padded);
    if (!side.strides.empty()) {
      if (side.strides.size() != settings.dims.size() || std::ranges::min(side.strides) < 1) {
        return Invalid(role, "_strides needs a positive stride for each of ", settings.dims.size(),
                       " dims, not ", ToString(side.strides));
      }
      std::ranges::copy(side.strides, strides.rbegin());
      strides[0] = 0;
      for (size_t axis = 1; axis < shape.size(); ++axis)
        strides[0] = std::max(strides[0], Elements({padded[axis], strides[axis]}));
    }
    strides[0] = side.distance.value_or(strides[0]);
    if (strides[0] < 0) return Invalid(role, "_distance cannot be ", strides[0]);

    std::vector<std::string> names = {role};
    if (IsPlanar(side.layout)) names = {role + ", real part", role + ", imaginary part"};
    const DType dtype = IsPlanar(side.layout) || side.layout == kReal ? part : *ComplexOf(part);
    return FftPort{role, std::move(names), {dtype, shape}, Layout::Of(shape, std::move(strides))};
  }

  int64_t bytes() const { return layout.Extent(type.shape) * SizeOf(type.dtype); }

  absl::StatusOr<DeviceTensorMap> ViewsOf(const FftBuffers& buffers) const {
    if (buffers.size() != names.size())
      return Invalid("the ", role, "'s layout needs ", names.size(), " buffers, not ",
                     buffers.size());
    DeviceTensorMap views;
    for (size_t i = 0; i < names.size(); ++i) {
      const TensorType& given = buffers[i].type();
      if (PartOf(given.dtype) != PartOf(type.dtype) || !buffers[i].is_dense()) {
        return Invalid("the ", names[i], " needs a dense buffer of ",
                       wavekiln::Name(PartOf(type.dtype)), " or ",
                       wavekiln::Name(*ComplexOf(PartOf(type.dtype))), ", but is ",
                       buffers[i].is_dense() ? "" : "a strided ", ToString(given));
      }
      if (given.bytes() < bytes()) {
        return Invalid("the ", names[i], " needs ", bytes(), " bytes for a batch of ",
                       type.shape[0], ", but its buffer has ", given.bytes());
      }
      WK_ASSIGN_OR_RETURN(views[names[i]],
                          Within("the " + names[i], buffers[i].View(type, layout.strides)));
    }
    return views;
  }

  std::string role;
  std::vector<std::string> names;
  TensorType type;
  Layout layout;
};

namespace {

Graph GraphOf(const Settings& settings, const FftPort& input, const FftPort& output,
              FftDirection direction) {
  Graph graph;
  std::vector<Operand> parts;
  for (const std::string& name : input.names) parts.push_back(graph.Input({name}, {"", 0}));
  Operand x = parts.size() == 2 ? Complex(parts[0], parts[1]) : parts[0];

  const Shape lengths(settings.dims.rbegin(), settings.dims.rend());
  const bool is_forward = direction == FftDirection::kForward;
  const bool is_real = settings.input.layout == kReal || settings.output.layout == kReal;
  const std::string op = absl::StrCat(is_forward ? "" : "i", is_real ? "rfft" : "fft",
                                      lengths.size() > 1 ? absl::StrCat(lengths.size(), "d") : "");
  // With the norm "forward", an inverse transform is not scaled.
  const char* norm = !is_forward && settings.backward_scale ? "forward" : "backward";
  x = graph.Apply(**StandardOps().Find(op), {x}, {{"fft_length", lengths}, {"norm", norm}},
                  {"", 0});
  if (const double scale =
          is_forward ? settings.forward_scale : settings.backward_scale.value_or(1);
      scale != 1)
    x *= scale;

  parts = output.names.size() == 2 ? std::vector{Real(x), Imag(x)} : std::vector{x};
  for (size_t i = 0; i < parts.size(); ++i) graph.Output(output.names[i], parts[i]);
  return graph;
}

}  // namespace

class FftPlan::Baked {
 public:
  Baked(Device device, FftPort input, FftPort output, bool in_place)
      : input(std::move(input)),
        output(std::move(output)),
        in_place(in_place),
        device_(std::move(device)) {}

  // For buffers that are aligned, and apart unless the plan is in place.
  absl::Status Add(FftDirection direction, Graph graph) {
    CompileOptions options;
    for (const std::string& name : input.names) {
      options.inputs.emplace(name, input.type);
      if (!input.layout.IsDense(input.type.shape))
        options.placement.inputs.emplace(name, input.layout);
    }
    for (size_t i = output.names.size(); i-- > 0;) {  // In the order of their names.
      if (!output.layout.IsDense(output.type.shape))
        options.placement.outputs.emplace(output.names[i], output.layout);
      if (in_place) options.placement.overlaps.push_back({output.names[i], input.names[i], true});
    }
    return executables_.Get(graphs_[direction] = std::move(graph), device_, options).status();
  }

  absl::Status Enqueue(Stream& stream, FftDirection direction, const FftBuffers& from,
                       const FftBuffers& to) {
    WK_ASSIGN_OR_RETURN(const DeviceTensorMap inputs, input.ViewsOf(from));
    WK_ASSIGN_OR_RETURN(const DeviceTensorMap outputs, output.ViewsOf(to));
    const Graph& graph = graphs_.size() == 1 ? graphs_.begin()->second : graphs_.at(direction);
    WK_ASSIGN_OR_RETURN(const auto executable,
                        executables_.Get(graph, device_, OptionsFor(inputs, outputs)));
    return executable->Enqueue(stream, inputs, outputs);
  }

  const FftPort input;
  const FftPort output;
  const bool in_place;

 private:
  const Device device_;
  std::map<FftDirection, Graph> graphs_;
  ExecutableCache executables_;
};

absl::Status FftPlan::Enqueue(Stream& stream, FftDirection direction,
                              const FftBuffers& data) const {
  if (!baked_->in_place) return Invalid("the plan is out of place, so it needs an output too");
  return baked_->Enqueue(stream, direction, data, data);
}

absl::Status FftPlan::Enqueue(Stream& stream, FftDirection direction, const FftBuffers& input,
                              const FftBuffers& output) const {
  if (baked_->in_place) return Invalid("the plan is in place, so it takes no output");
  return baked_->Enqueue(stream, direction, input, output);
}

int64_t FftPlan::input_bytes() const { return baked_->input.bytes(); }
int64_t FftPlan::output_bytes() const { return baked_->output.bytes(); }

absl::StatusOr<FftPlan> FftPlanBuilder::Bake(const Device& device, bool in_place) const {
  WK_RETURN_IF_ERROR(CheckSettings(settings_, in_place));
  WK_ASSIGN_OR_RETURN(const FftPort input,
                      FftPort::Of("input", settings_.input, settings_, in_place));
  WK_ASSIGN_OR_RETURN(const FftPort output,
                      FftPort::Of("output", settings_.output, settings_, in_place));
  auto baked = std::make_shared<FftPlan::Baked>(device, input, output, in_place);
  for (const FftDirection direction : {FftDirection::kForward, FftDirection::kBackward}) {
    const Side& spectrum = direction == FftDirection::kForward ? settings_.output : settings_.input;
    if (spectrum.layout != kReal)
      WK_RETURN_IF_ERROR(baked->Add(direction, GraphOf(settings_, input, output, direction)));
  }
  return FftPlan(std::move(baked));
}

}  // namespace wavekiln
