// Points are spread on a grid of twice the modes by exp(beta (sqrt(1 - z^2) - 1)), the kernel of
// Barnett, Magland and af Klinteberg. Its transform is then divided out of the grid's.

#include "wavekiln/ops/nufft.h"

#include <cmath>
#include <numbers>

#include "wavekiln/ops/image_parts.h"

namespace wavekiln {
namespace {

class Gridder {
 public:
  static absl::StatusOr<Value> PointsOf(const OpCall& call) {
    const Value given = call.input(0);
    WK_RETURN_IF_ERROR(CheckReal(given));
    if (given.rank() < 1 || given.rank() > 2 ||
        (given.rank() == 2 && (given.size(0) < 1 || given.size(0) > 3)))
      return Invalid("the points must be [count], or [d, count] for 1 to 3 axes, but are ",
                     ToString(given.shape()));
    WK_RETURN_IF_ERROR(CheckPlaces(given));
    return CastTo(given.rank() == 1 ? WithUnitAxis(given, 0) : given, Inexact(given.dtype()));
  }

  static absl::StatusOr<Gridder> Create(const OpCall& call, const Value& points,
                                        const Shape& modes) {
    if (std::ssize(modes) != points.size(0) || std::ranges::min(modes) < 1)
      return Invalid("points on ", points.size(0),
                     " axes need as many sizes of modes, each 1 or more, not ", ToString(modes));
    if (call.Number("eps") <= 0) return Invalid("eps must be positive, not ", call.Number("eps"));
    Gridder g(modes, PartOf(Inexact(call.CommonType())), call.Number("eps"),
              call.Integer("isign") >= 0);
    for (const int64_t size : modes) {
      WK_RETURN_IF_ERROR(CheckTableSize({size}));
      g.sizes_.push_back(FastLength(2 * std::max<int64_t>(size, g.width_)));
      g.padded_.push_back(g.sizes_.back() + g.width_);
    }
    if (Elements(g.padded_) > 1 << 30)
      return PastLimit("its grid of ", ToString(g.sizes_), " is past the limit of 2^30 points");
    call.builder().Require(Map(points, term::Abs) < INFINITY, "a point is NaN or infinite");
    g.Locate(points);
    if (g.rank() == 1 || LengthOf(points) == 0) return g;
    // Neighbours in turn find the grid in the cache.
    g.order_ = SortingPlaces(g.stencil_.FlatCorners(g.padded_), 0, LengthOf(points));
    g.Locate(TakenAt(points, *g.order_));
    return g;
  }

  Value ToModes(const Value& values) const {
    Value grid = stencil_.Write(
        CastTo(order_ ? TakenAt(values, *order_) : values, *ComplexOf(part_)), padded_);
    const int first = grid.rank() - rank();
    for (int i = 0; i < rank(); ++i) {
      const int axis = first + i;
      grid = Sliced(grid, axis, 0, sizes_[i]) +
             Resized(Sliced(grid, axis, sizes_[i], width_), axis, sizes_[i]);
    }
    grid = Transform(grid, {.rank = rank(), .inverse = is_inverse_}, sizes_.back());
    for (int i = 0; i < rank(); ++i)
      grid = Sliced(Rolled(grid, first + i, modes_[i] / 2), first + i, 0, modes_[i]);
    return Corrected(grid);
  }

  Value ToPoints(const Value& modes) const {
    Value grid = Corrected(CastTo(modes, *ComplexOf(part_)));
    const int first = grid.rank() - rank();
    for (int i = 0; i < rank(); ++i)
      grid = Rolled(Resized(grid, first + i, sizes_[i]), first + i, -(modes_[i] / 2));
    grid = Transform(grid, {.rank = rank(), .inverse = is_inverse_}, sizes_.back());
    for (int i = 0; i < rank(); ++i) grid = Padded(grid, first + i, 0, width_, PadMode::kWrap);
    const Value values = stencil_.Read(grid);
    return order_ ? Scattered(*order_, values, LengthOf(values)) : values;
  }

 private:
  Gridder(Shape modes, DType part, double eps, bool is_inverse)
      : modes_(std::move(modes)),
        part_(part),
        is_inverse_(is_inverse),
        width_(static_cast<int>(std::clamp(std::ceil(0.999 - std::log10(eps)), 2.0,
                                           part == DType::kFloat32 ? 8.0 : 16.0))) {}

  int rank() const { return static_cast<int>(modes_.size()); }
  double beta() const { return 2.3 * width_; }

  void Locate(const Value& points) {
    stencil_ = {};
    for (int axis = 0; axis < rank(); ++axis)
      AddAxis(Reshaped(Sliced(points, 0, axis, 1), {LengthOf(points)}), sizes_[axis]);
  }

  void AddAxis(const Value& angles, int64_t size) {
    const auto n = static_cast<double>(size);
    const Value start = Map(CastTo(angles, Promote(angles.dtype(), part_)), [&](const Term& angle) {
      const Term turns = angle * (0.5 * std::numbers::inv_pi);
      return (turns - term::Round(turns, term::Rounding::kEven)) * n - width_ / 2.0;
    });
    const Value first = Map(start, Floored) + 1;
    stencil_.corners.push_back(
        Map(CastTo(first, DType::kInt32), [&](const Term& i) { return Choose(i < 0, i + n, i); }));
    const Value steps = WithUnitAxis(CastTo(Counting(angles.builder(), width_), part_), 1);
    stencil_.weights.push_back(MapAll({CastTo(first - start, part_), steps}, [&](const Terms& t) {
      const Term z = (t[0] + t[1]) * (2.0 / width_) - 1;
      return term::Exp((term::Sqrt(term::Abs(1 - z * z)) - 1) * beta());
    }));
  }

  // The kernel's transform is found by the midpoint rule in the angle whose sine is z.
  Value Corrected(Value modes) const {
    const int nodes = 2 * width_ + 4;
    for (int i = 0; i < rank(); ++i) {
      std::vector<double> half(modes_[i] / 2 + 1);
      for (int node = 0; node < nodes; ++node) {
        const double angle = std::numbers::pi / 2 * (node + 0.5) / nodes;
        const std::complex<double> step = std::polar(
            1.0, std::numbers::pi * width_ * std::sin(angle) / static_cast<double>(sizes_[i]));
        std::complex<double> term = std::exp(beta() * (std::cos(angle) - 1)) * std::cos(angle) *
                                    std::numbers::pi / 2 * width_ / nodes;
        for (double& sum : half) sum += std::exchange(term, term * step).real();
      }
      std::vector<double> factors(modes_[i]);
      for (int64_t k = 0; k < modes_[i]; ++k) factors[k] = 1 / half[std::abs(k - modes_[i] / 2)];
      modes = modes * AlongOne(TableOf(modes.builder(), factors, {part_, {modes_[i]}}), i, rank());
    }
    return modes;
  }

  Shape modes_;
  DType part_;
  bool is_inverse_;
  int width_;
  Shape sizes_;
  Shape padded_;  // So that no box wraps around.
  Stencil stencil_;
  std::optional<Value> order_;  // Of the stencil's points.
};

absl::StatusOr<Value> ExpandNufft1(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const Value points, Gridder::PointsOf(call));
  const Value values = call.input(1);
  if (values.rank() == 0 || LengthOf(values) != LengthOf(points))
    return Invalid("there are ", LengthOf(points), " points, but the values are ",
                   ToString(values.shape()));
  WK_ASSIGN_OR_RETURN(const Gridder gridder,
                      Gridder::Create(call, points, call.Integers("n_modes")));
  return gridder.ToModes(values);
}

absl::StatusOr<Value> ExpandNufft2(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const Value points, Gridder::PointsOf(call));
  const Shape shape = call.input(1).shape();
  if (std::ssize(shape) < points.size(0))
    return Invalid("the points are on ", points.size(0), " axes, but the modes are ",
                   ToString(shape));
  WK_ASSIGN_OR_RETURN(const Gridder gridder,
                      Gridder::Create(call, points, {shape.end() - points.size(0), shape.end()}));
  return gridder.ToPoints(call.input(1));
}

Attrs AttrsOf(const NufftOptions& options, Attrs attrs = {}) {
  attrs.emplace("eps", options.eps);
  SetIfGiven(attrs, "isign", options.isign);
  return attrs;
}

}  // namespace

std::vector<OpDef> NufftOps() {
  using enum AttrKind;
  const AttrDef eps = {
      "eps", kNumber,
      "About the relative error. Points in float32 add 1e-7 for each mode of an axis.", 1e-6};
  return {
      {"nufft1",
       "From values at any points to Fourier modes, as finufft.nufft1d1 to nufft3d1. points is "
       "[count] or [d, count], in radians, and values [..., count]. Modes run from -(n / 2) up.",
       {"points", "values"},
       {Required({"n_modes", kIntegers, "How many on each axis."}),
        eps,
        {"isign", kInteger, "The exponent's sign.", 1}},
       ExpandNufft1},
      {"nufft2",
       "From modes to values at the points, as finufft.nufft1d2 to nufft3d2.",
       {"points", "modes"},
       {eps, {"isign", kInteger, "The exponent's sign.", -1}},
       ExpandNufft2}};
}

Operand Nufft1(const Arg& points, const Arg& values, const Shape& n_modes,
               const NufftOptions& options) {
  return Build("nufft1", {points, values}, AttrsOf(options, {{"n_modes", n_modes}}));
}
Operand Nufft2(const Arg& points, const Arg& modes, const NufftOptions& options) {
  return Build("nufft2", {points, modes}, AttrsOf(options));
}

}  // namespace wavekiln
