#include "wavekiln/ops/image.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "wavekiln/ops/image_parts.h"

namespace wavekiln {
namespace {

// The derivative of that order is He(t / sigma) (-1 / sigma)^order times the bell, where He is
// Hermite's polynomial. These are its samples backward.
std::vector<double> GaussianWeights(double sigma, int64_t order, int64_t radius) {
  std::vector<double> weights;
  double total = 0;
  for (int64_t i = -radius; i <= radius; ++i) {
    const double t = static_cast<double>(i) / sigma;
    double lower = 0;
    double hermite = 1;
    for (int n = 0; n < order; ++n) lower = std::exchange(hermite, t * hermite - n * lower);
    total += std::exp(-t * t / 2);
    weights.push_back(std::exp(-t * t / 2) * hermite / std::pow(sigma, order));
  }
  for (double& weight : weights) weight /= total;
  return weights;
}

absl::StatusOr<Value> ExpandGaussian(const OpCall& call) {
  constexpr int kMostDerivative = 32;
  WK_ASSIGN_OR_RETURN(const std::vector<int> axes, call.Axes("axes"));
  WK_ASSIGN_OR_RETURN(const std::vector<double> sigmas, ForEach(call, "sigma", axes.size()));
  WK_ASSIGN_OR_RETURN(const std::vector<double> orders, ForEach(call, "order", axes.size()));
  Value x = CastTo(call.input(), Inexact(call.input().dtype()));
  for (size_t i = 0; i < axes.size() && x.elements() > 0; ++i) {
    const double reach = call.Number("truncate") * sigmas[i] + 0.5;
    if (sigmas[i] < 0 || reach < 0 || orders[i] < 0 || orders[i] > kMostDerivative)
      return Invalid("sigma and truncate must not be negative, and order must be from 0 to ",
                     kMostDerivative);
    if (sigmas[i] <= 1e-15) continue;
    const auto radius = static_cast<int64_t>(std::min(reach, 0x1p40));
    WK_RETURN_IF_ERROR(CheckTableSize({2 * radius + 1}));
    WK_ASSIGN_OR_RETURN(x, Extended(x, axes[i], radius, radius, BoundaryOf(call)));
    x = Correlated(x, axes[i],
                   TableOf(x.builder(), GaussianWeights(sigmas[i], std::llround(orders[i]), radius),
                           {PartOf(x.dtype()), {2 * radius + 1}}));
  }
  return x;
}

struct Side {
  // With room for the windows of all its elements.
  absl::StatusOr<Value> Extend(const OpCall& call, const Value& x) const {
    return Extended(x, axis, before, size - 1 - before, BoundaryOf(call));
  }

  int axis;
  int64_t size;
  int64_t before;
};

absl::StatusOr<std::vector<Side>> SidesOf(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const std::vector<int> axes, call.Axes("axes"));
  WK_ASSIGN_OR_RETURN(const std::vector<double> sizes, ForEach(call, "size", axes.size()));
  WK_ASSIGN_OR_RETURN(const std::vector<double> origins, ForEach(call, "origin", axes.size()));
  std::vector<Side> sides;
  for (size_t i = 0; i < axes.size(); ++i) {
    const double before = std::floor(sizes[i] / 2) + origins[i];
    if (sizes[i] < 1 || sizes[i] > 0x1p30)
      return Invalid("size must be from 1 to 2^30, not ", sizes[i]);
    if (before < 0 || before >= sizes[i])
      return Invalid("the origin ", origins[i], " is outside a window of ", sizes[i]);
    sides.push_back({axes[i], std::llround(sizes[i]), std::llround(before)});
  }
  return sides;
}

template <Statistic kStatistic>
absl::StatusOr<Value> ExpandBox(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const std::vector<Side> sides, SidesOf(call));
  Value x = kStatistic == Statistic::kMean ? CastTo(call.input(), Inexact(call.input().dtype()))
                                           : call.input();
  if (x.elements() == 0) return x;
  for (const Side& side : sides) {
    WK_ASSIGN_OR_RETURN(x, side.Extend(call, x));
    WK_ASSIGN_OR_RETURN(x, MovingStatistic(x, side.axis, side.size, kStatistic));
  }
  return x;
}

// By Batcher's merge exchange. Only the comparisons that lead to that rank stay in the code.
Term RankByNetwork(Terms t, int64_t rank) {
  const size_t top = std::bit_ceil(t.size()) / 2;
  for (size_t p = top; p > 0; p /= 2) {
    for (size_t q = top, r = 0, d = p; d > 0; d = q - p, q /= 2, r = p) {
      for (size_t i = 0; i + d < t.size(); ++i) {
        if ((i & p) == r)
          std::tie(t[i], t[i + d]) = std::pair(Least(t[i], t[i + d]), Most(t[i], t[i + d]));
      }
    }
  }
  return t[rank];
}

absl::StatusOr<Value> ExpandRank(const OpCall& call) {
  constexpr int64_t kMostInNetwork = 64;
  WK_RETURN_IF_ERROR(CheckReal(call.input()));
  WK_ASSIGN_OR_RETURN(const std::vector<Side> sides, SidesOf(call));
  const Shape shape = call.input().shape();
  if (Elements(shape) == 0) return call.input();
  Value x = call.input();
  Shape box;
  for (const Side& side : sides) {
    WK_ASSIGN_OR_RETURN(x, side.Extend(call, x));
    box.push_back(side.size);
  }
  WK_RETURN_IF_ERROR(CheckTableSize(box));
  const std::vector<int64_t> flags =
      call.Has("footprint") ? call.Integers("footprint") : std::vector<int64_t>(Elements(box), 1);
  if (std::ssize(flags) != Elements(box))
    return Invalid("footprint must have a flag for each of ", Elements(box), " elements, not ",
                   flags.size());
  std::vector<int32_t> members;
  for (int i = 0; i < std::ssize(flags); ++i) {
    if (flags[i] != 0) members.push_back(i);
  }
  const int64_t count = std::ssize(members);
  int64_t rank = call.IntegerOr("rank", count / 2);
  if (rank < -count || rank >= count)
    return Invalid("a window of ", count, " elements has no rank ", rank);
  rank += rank < 0 ? count : 0;

  const auto neighbour = [&](Coords at, const Index& member) {
    for (size_t i = 0; const Index& offset : Unflatten(member, box)) {
      Index& index = at[sides[i++].axis];
      index = index + offset;
    }
    at.resize(shape.size());
    return at;
  };
  if (count <= kMostInNetwork) {
    Values elements;
    for (const int32_t member : members)
      elements.push_back(Viewed(x, shape, [&](const Coords& at) { return neighbour(at, member); }));
    return Map(elements, [&](const Terms& t) { return RankByNetwork(t, rank); });
  }
  Shape lines = shape;
  lines.push_back(Elements(box));
  WK_RETURN_IF_ERROR(CheckShape(lines));
  Value windows = Viewed(x, lines, [&](const Coords& at) { return neighbour(at, at.back()); });
  if (count < Elements(box)) windows = TakenAt(windows, x.builder().Constant(Tensor(members)));
  return Applied("quantile", {windows},
                 {{"q", static_cast<double>(rank) / static_cast<double>(count - 1)},
                  {"axes", -1},
                  {"method", "nearest"}});
}

absl::StatusOr<Value> ExpandMedfilt(const OpCall& call) {
  if (std::ranges::any_of(call.Integers("kernel_size"), [](int64_t size) { return size % 2 == 0; }))
    return Invalid("kernel_size must be odd, not ", call.Get("kernel_size").ToString());
  Attrs attrs = {{"size", call.Get("kernel_size")}, {"mode", "constant"}};
  if (call.Has("axes")) attrs.emplace("axes", call.Get("axes"));
  return Applied("median_filter", {call.input()}, std::move(attrs));
}

Attrs NeighbourAttrs(const NeighbourOptions& options, Attrs attrs,
                     const std::vector<int64_t>& footprint = {}) {
  attrs.insert({{"mode", options.mode}, {"cval", options.cval}});
  if (options.origin != std::vector<int64_t>{0}) attrs.emplace("origin", options.origin);
  SetIfGiven(attrs, "axes", options.axes);
  SetIfGiven(attrs, "footprint", footprint);
  return attrs;
}

}  // namespace

std::vector<OpDef> ImageOps() {
  using enum AttrKind;
  const AttrDef axes = {"axes", kIntegers, "The axes to filter. Default: all."};
  const AttrDef mode = {"mode",
                        kChoice,
                        "What lies past the edges, by the names of scipy.ndimage.",
                        "reflect",
                        {"reflect", "mirror", "nearest", "wrap", "constant"}};
  const AttrDef cval = {"cval", kReal, "The constant.", 0};
  const std::vector<AttrDef> box = {
      Required({"size", kIntegers, "The window's size, for all axes or for each."}),
      axes,
      mode,
      cval,
      {"origin", kIntegers, "Moves the window toward the start.", 0}};
  std::vector<AttrDef> median = box;
  median.push_back(
      {"footprint", kIntegers,
       "1 for each element of the window that counts, in their flat order. Default: all."});
  std::vector<AttrDef> rank = median;
  rank.insert(rank.begin(), Required({"rank", kInteger, "0 is the least, and -1 the greatest."}));
  return {
      {"gaussian_filter",
       "A Gaussian blur, or its derivatives, as scipy.ndimage.gaussian_filter. Integers give "
       "float64.",
       {"x"},
       {Required(
            {"sigma", kNumbers, "The standard deviation in samples, for all axes or for each."}),
        {"order", kIntegers, "The derivative, in the same way.", 0},
        {"truncate", kNumber, "Its reach, in standard deviations.", 4},
        axes,
        mode,
        cval},
       ExpandGaussian},
      {"uniform_filter",
       "The mean of each window, as scipy.ndimage.uniform_filter, and as accurate as moving_mean.",
       {"x"},
       box,
       ExpandBox<Statistic::kMean>},
      {"maximum_filter",
       "The greatest element of each; NaN if any is.",
       {"x"},
       box,
       ExpandBox<Statistic::kMax>},
      {"minimum_filter",
       "The least element of each; NaN if any is.",
       {"x"},
       box,
       ExpandBox<Statistic::kMin>},
      {"median_filter",
       "The median of each window, or the greater of two, as scipy.ndimage.median_filter. NaN if "
       "any element is.",
       {"x"},
       median,
       ExpandRank},
      {"rank_filter",
       "The same for any rank, as scipy.ndimage.rank_filter.",
       {"x"},
       rank,
       ExpandRank},
      {"medfilt",
       "median_filter with zeros past the ends, as scipy.signal.medfilt.",
       {"x"},
       {{"kernel_size", kIntegers, "Odd, for all axes or for each.", 3}, axes},
       ExpandMedfilt}};
}

Operand GaussianFilter(const Arg& x, const std::vector<double>& sigma,
                       const NeighbourOptions& options, const std::vector<int64_t>& order,
                       double truncate) {
  return Build(
      "gaussian_filter", {x},
      NeighbourAttrs(options, {{"sigma", sigma}, {"order", order}, {"truncate", truncate}}));
}
Operand UniformFilter(const Arg& x, const std::vector<int64_t>& size,
                      const NeighbourOptions& options) {
  return Build("uniform_filter", {x}, NeighbourAttrs(options, {{"size", size}}));
}
Operand MaximumFilter(const Arg& x, const std::vector<int64_t>& size,
                      const NeighbourOptions& options) {
  return Build("maximum_filter", {x}, NeighbourAttrs(options, {{"size", size}}));
}
Operand MinimumFilter(const Arg& x, const std::vector<int64_t>& size,
                      const NeighbourOptions& options) {
  return Build("minimum_filter", {x}, NeighbourAttrs(options, {{"size", size}}));
}
Operand MedianFilter(const Arg& x, const std::vector<int64_t>& size,
                     const NeighbourOptions& options, const std::vector<int64_t>& footprint) {
  return Build("median_filter", {x}, NeighbourAttrs(options, {{"size", size}}, footprint));
}
Operand RankFilter(const Arg& x, int64_t rank, const std::vector<int64_t>& size,
                   const NeighbourOptions& options, const std::vector<int64_t>& footprint) {
  return Build("rank_filter", {x},
               NeighbourAttrs(options, {{"rank", rank}, {"size", size}}, footprint));
}
Operand Medfilt(const Arg& x, const std::vector<int64_t>& kernel_size,
                const std::vector<int64_t>& axes) {
  Attrs attrs = {{"kernel_size", kernel_size}};
  SetIfGiven(attrs, "axes", axes);
  return Build("medfilt", {x}, std::move(attrs));
}

}  // namespace wavekiln
