#include "wavekiln/ops/registration.h"

#include <cmath>
#include <numbers>

#include "wavekiln/graph/host_fft.h"
#include "wavekiln/ops/array_parts.h"

namespace wavekiln {
namespace {

class Registrar {
 public:
  explicit Registrar(const OpCall& call)
      : call_(call), rank_(static_cast<int>(call.Integer("dimensions"))) {
    for (int axis = -rank_; axis < 0; ++axis) axes_.push_back(axis);
  }

  absl::StatusOr<Value> Run() const {
    WK_ASSIGN_OR_RETURN(const Value reference, SpectrumOf(call_.input(0)));
    WK_ASSIGN_OR_RETURN(const Value moved, SpectrumOf(call_.input(1)));
    WK_RETURN_IF_ERROR(BroadcastShapes(reference.shape(), moved.shape()).status());
    Value cross = moved * Map(reference, term::Conj);
    if (call_.Bool("whiten")) {
      const Value size = Map(cross, term::Abs);
      cross = cross / (size + (Over("mean", size) * 0.01 + 1e-30));
    }
    const Value lags =
        Map(Samples(cross, false, LengthOf(cross), 1 / PointsOf(cross), rank_), term::Real);
    WK_ASSIGN_OR_RETURN(const Value match, Applied("fftshift", {lags}, {{"axes", axes_}}));
    if (call_.Text("result") == "match") return match;
    const Value whole = PeakOf(match);
    return call_.Integer("upsample") == 1 ? CastTo(whole, DType::kInt64)
                                          : Refined(cross, CastTo(whole, DType::kFloat32));
  }

 private:
  Value Over(const char* op, const Value& x) const {
    return *Applied(op, {x}, {{"axes", axes_}, {"keepdims", true}});
  }

  double PointsOf(const Value& x) const {
    const Shape shape = x.shape();
    return static_cast<double>(Elements({shape.end() - rank_, shape.end()}));
  }

  absl::StatusOr<Value> SpectrumOf(const Value& image) const {
    Value x = CastTo(image, DType::kFloat32);
    const Value range = Over("max", x) - Over("min", x);
    x.builder().Require(range < INFINITY, "a pixel is NaN or infinite");
    x.builder().Require(!Equals(range, 0),
                        "a frame is blank: its pixels are constant, so it has no position");
    x = x / range;
    x = x - Over("mean", x);
    for (const int64_t axis : axes_) {
      WK_ASSIGN_OR_RETURN(x,
                          Applied("taper", {x}, {{"axis", axis}, {"window", call_.Get("window")}}));
    }
    return Transform(CastTo(x, DType::kComplex64), {.rank = rank_, .scale = 1 / PointsOf(x)},
                     LengthOf(x));
  }

  // From the middle, as [..., dimensions].
  Value PeakOf(const Value& surface) const {
    const Shape shape = surface.shape();
    Shape flat(shape.begin(), shape.end() - rank_);
    flat.push_back(std::llround(PointsOf(surface)));
    const Value peak =
        *Applied("argmax", {Reshaped(surface, flat)}, {{"axis", -1}, {"keepdims", true}});
    const auto sizes = std::span(shape).last(rank_);
    Values places = Unraveled(peak, sizes);
    for (int i = 0; i < rank_; ++i) places[i] = places[i] - static_cast<double>(sizes[i] >> 1);
    return Joined(places, LastAxis(peak));
  }

  // The correlation on a fine grid around the whole shift, by a product with a matrix for each
  // axis.
  absl::StatusOr<Value> Refined(Value cross, const Value& whole) const {
    const int64_t upsample = call_.Integer("upsample");
    const int64_t reach = CeilDiv(3 * upsample, 4);
    for (int i = rank_ - 1; i >= 0; --i) {
      const int64_t n = LengthOf(cross);
      WK_RETURN_IF_ERROR(CheckTableSize({n, 2 * reach + 1}));
      std::vector<double> turns(n);
      std::vector<std::complex<float>> matrix;
      for (int64_t k = 0; k < n; ++k) {
        const int64_t bin = 2 * k < n ? k : k - n;
        turns[k] = 2 * std::numbers::pi * static_cast<double>(bin) / static_cast<double>(n);
        for (int64_t lag = -reach; lag <= reach; ++lag)
          matrix.emplace_back(RootOfUnity(-bin * lag, n * upsample));
      }
      const Value shift =
          Reshaped(Sliced(whole, LastAxis(whole), i, 1), WithLast(whole.shape(), Shape(rank_, 1)));
      const Value ramp =
          Map(shift * TableOf(cross.builder(), turns, {DType::kFloat32, {n}}),
              [](const Term& t) { return term::Complex(term::Cos(t), term::Sin(t)); });
      WK_ASSIGN_OR_RETURN(
          cross, Applied("matmul", {cross * ramp, Reshaped(cross.builder().Constant(Tensor(matrix)),
                                                           {n, 2 * reach + 1})}));
      cross = MovedAxis(cross, LastAxis(cross), cross.rank() - rank_);
    }
    return whole +
           CastTo(PeakOf(Map(cross, term::Real)), DType::kFloat32) / static_cast<double>(upsample);
  }

  const OpCall& call_;
  int rank_;
  Shape axes_;
};

absl::StatusOr<Value> ExpandRegister(const OpCall& call) {
  constexpr int64_t kFinest = 1000;
  const int64_t rank = call.Integer("dimensions");
  if (rank > 3 || call.Integer("upsample") > kFinest)
    return PastLimit("dimensions may be up to 3, and upsample up to ", kFinest);
  const Shape a = call.input(0).shape();
  const Shape b = call.input(1).shape();
  if (std::ssize(a) < rank || std::ssize(b) < rank ||
      !std::equal(a.end() - rank, a.end(), b.end() - rank) ||
      Elements({a.end() - rank, a.end()}) == 0)
    return Invalid("the last ", rank, " axes of ", ToString(a), " and ", ToString(b),
                   " must be the same, and not empty");
  return Registrar(call).Run();
}

}  // namespace

std::vector<OpDef> RegistrationOps() {
  using enum AttrKind;
  return {{"register",
           "How far an image has moved from a reference, as [..., dimensions]: minus what "
           "skimage.registration.phase_cross_correlation gives. Other axes broadcast.",
           {"reference", "moved"},
           {{"dimensions", kLength, "How many of the last axes make an image, up to 3.", 2},
            {"upsample", kLength, "Past 1, the shift is float32, in steps of 1 / upsample.", 1},
            {"whiten", kBool,
             "Whether all frequencies count alike. Dim, noisy frames do better without.", true},
            WindowAttr("window", "Fades the edges; boxcar for images that wrap around.",
                       WindowKind("tukey", 0.5).AsAttr()),
            {"result",
             kChoice,
             "The shift, or the correlation with no shift in its middle.",
             "shift",
             {"shift", "match"}}},
           ExpandRegister}};
}

Operand Register(const Arg& reference, const Arg& moved, const RegisterOptions& options) {
  return Build("register", {reference, moved},
               {{"dimensions", options.dimensions},
                {"upsample", options.upsample},
                {"whiten", options.whiten},
                {"window", options.window.AsAttr()},
                {"result", options.result}});
}

}  // namespace wavekiln
