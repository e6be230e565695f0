#include "wavekiln/ops/image_parts.h"

#include <bit>

namespace wavekiln {
namespace {

Shape BoxOf(const Stencil& stencil) {
  Shape box;
  for (const Value& weights : stencil.weights) box.push_back(weights.size(0));
  return box;
}

// [..., elements, points]
Value WeightsAlong(const Stencil& stencil, size_t axis, const Shape& terms) {
  return Viewed(stencil.weights[axis], terms, [&](const Coords& at) {
    return Coords{Unflatten(at.rbegin()[1], BoxOf(stencil))[axis], at.back()};
  });
}

}  // namespace

Extension BoundaryOf(const OpCall& call, const std::string& mode) {
  const std::map<std::string, std::string> modes = {
      {"reflect", "symmetric"}, {"mirror", "reflect"},        {"nearest", "edge"},
      {"wrap", "wrap"},         {"constant", "constant"},     {"grid-mirror", "symmetric"},
      {"grid-wrap", "wrap"},    {"grid-constant", "constant"}};
  return {modes.at(mode.empty() ? call.Text("mode") : mode), call.Number("cval")};
}

absl::StatusOr<Value> MovingStatistic(const Value& x, int axis, int64_t size, Statistic statistic) {
  if (statistic == Statistic::kMean) {
    const DType dtype = Inexact(x.dtype());
    return Moving(CastTo(x, dtype), axis, size, Fold::Sum(dtype)) / static_cast<double>(size);
  }
  WK_RETURN_IF_ERROR(CheckReal(x));
  return Moving(x, axis, size,
                statistic == Statistic::kMax
                    ? Fold::With(term::Max, Term::Literal(Lowest(x.dtype()), x.dtype()))
                    : Fold::With(term::Min, Term::Literal(Highest(x.dtype()), x.dtype())));
}

Value Stencil::FlatCorners(const Shape& axes) const {
  Value place = corners[0];
  for (size_t axis = 1; axis < axes.size(); ++axis)
    place = place * static_cast<double>(axes[axis]) + corners[axis];
  return place;
}

Value Stencil::Read(const Value& grid) const {
  const Shape whole = grid.shape();
  const Shape axes(whole.end() - std::ssize(corners), whole.end());
  Shape flat(whole.begin(), whole.end() - std::ssize(corners));
  flat.push_back(Elements(axes));
  const Shape terms = WithLast(flat, {Elements(BoxOf(*this)), corners[0].elements()});
  if (Elements(terms) == 0)
    return grid.builder().Constant(
        Tensor(TensorType{grid.dtype(), WithLast(flat, {terms.back()})}));
  Coords index = AxesOf(terms);
  const Index point = index.back();
  index.pop_back();
  const Index offset = Flatten(Unflatten(index.back(), BoxOf(*this)), axes);
  const int64_t places = flat.back() - offset.max();
  index.back() = Index::Variable(static_cast<int>(terms.size()), places) + offset;
  Values factors = {grid.builder().Add(prim::View{index, {}, Coords{point}, places},
                                       {Reshaped(grid, flat), FlatCorners(axes)},
                                       {grid.dtype(), terms})};
  for (size_t axis = 0; axis < axes.size(); ++axis)
    factors.push_back(WeightsAlong(*this, axis, terms));
  Fold sum = Fold::Sum(grid.dtype());
  sum.term = [](const Terms& t) {
    Term weight = t[1];
    for (const Term& factor : std::span(t).subspan(2)) weight = weight * factor;
    return Terms{t[0] * weight};
  };
  return Reduce(factors, {static_cast<int>(terms.size()) - 2}, sum);
}

Value Stencil::Write(const Value& values, const Shape& axes) const {
  const Shape box = BoxOf(*this);
  const Shape shape = WithLast(values.shape(), axes);
  if (values.elements() == 0)
    return values.builder().Fill(Term::Literal({}, values.dtype()), shape);
  prim::Scatter scatter = {{}, static_cast<int>(box.back())};
  for (int64_t i = 0; i < Elements(box); i += box.back())
    scatter.starts.push_back(static_cast<int32_t>(Flatten(Unflatten(i, box), axes).constant()));
  // Where the patches far outweigh the grid, threads each spread a chunk of them on a grid of their
  // own.
  const auto chunks = static_cast<int64_t>(std::bit_floor<uint64_t>(
      std::clamp<int64_t>(LengthOf(values) * Elements(box) / (6 * Elements(axes)), 1, 4)));
  const int64_t count = CeilDiv(LengthOf(values), chunks);
  const auto chunked = [&](const Value& x) {
    return Reshaped(Resized(x, LastAxis(x), chunks * count), WithLast(x.shape(), {chunks, count}));
  };
  const auto weights_along = [&](size_t axis) {
    return Permuted(chunked(WeightsAlong(*this, axis, {Elements(box), LengthOf(values)})),
                    {1, 0, 2});
  };
  Value weight = weights_along(0);
  for (size_t axis = 1; axis < axes.size(); ++axis) weight = weight * weights_along(axis);
  const Value parts = chunked(values);
  const Value grids =
      values.builder().Add(std::move(scatter),
                           {Broadcast(chunked(FlatCorners(axes)), parts.shape()),
                            WithUnitAxis(parts, LastAxis(parts)) * weight},
                           {values.dtype(), WithLast(parts.shape(), {Elements(axes)})});
  return Reshaped(chunks > 1 ? Summed(grids, LastAxis(values)) : grids, shape);
}

}  // namespace wavekiln
