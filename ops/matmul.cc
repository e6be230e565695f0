#include "wavekiln/ops/matmul.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "wavekiln/graph/evaluator.h"
#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

// The stretch of each row of a matrix from its first weight that is not 0 to its last.
struct Bands {
  std::vector<int32_t> starts;
  std::vector<int32_t> counts;
  Tensor weights;  // [widest band, rows], so that neighbouring threads read neighbouring weights.
};

// Nothing, unless `matrix` is a constant whose bands cover at most half of it.
std::optional<Bands> FindBands(const Value& matrix) {
  if (matrix.rank() != 2 || matrix.elements() == 0) return std::nullopt;
  const std::optional<Tensor> dense = EvaluateConstant(matrix.builder().program(), matrix.id());
  if (!dense) return std::nullopt;
  const int64_t rows = matrix.size(0);
  const int64_t columns = matrix.size(1);
  const auto is_zero = [&, floats = dense->dtype() == DType::kFloat32
                                        ? dense->values<float>()
                                        : std::span<const float>()](int64_t i) {
    return floats.empty() ? dense->ComplexAt(i) == 0.0 : floats[i] == 0;
  };
  Bands bands;
  for (int64_t row = 0; row < rows; ++row) {
    int64_t start = 0;
    int64_t end = columns;
    while (end > 0 && is_zero(row * columns + end - 1)) --end;
    while (start < end && is_zero(row * columns + start)) ++start;
    bands.starts.push_back(static_cast<int32_t>(start));
    bands.counts.push_back(static_cast<int32_t>(end - start));
  }
  const int64_t covered = std::accumulate(bands.counts.begin(), bands.counts.end(), int64_t{0});
  if (covered == 0 || 2 * covered > matrix.elements()) return std::nullopt;

  const int64_t widest = *std::max_element(bands.counts.begin(), bands.counts.end());
  bands.weights = Tensor(TensorType{matrix.dtype(), {widest, rows}});
  const int width = SizeOf(matrix.dtype());
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < bands.counts[row]; ++i) {
      std::memcpy(&bands.weights.mutable_bytes()[(i * rows + row) * width],
                  &dense->bytes()[(row * columns + bands.starts[row] + i) * width], width);
    }
  }
  return bands;
}

Fold SumOfProducts(DType dtype) {
  Fold fold = Fold::Sum(dtype);
  fold.term = [dtype](const Terms& x) {
    const auto widened = [&](const Term& t) {
      return term::Cast(t, IsComplex(t.dtype()) ? dtype : PartOf(dtype));
    };
    return Terms{term::Mul(widened(x[0]), widened(x[1]))};
  };
  return fold;
}

// Replaces `axis` of `data` with one element for each band.
absl::StatusOr<Value> ApplyBands(const Bands& bands, const Value& data, int axis, DType dtype) {
  ProgramBuilder& builder = data.builder();
  Shape result = data.shape();
  result[axis] = std::ssize(bands.starts);
  Shape terms = result;
  terms.insert(terms.begin() + axis + 1, bands.weights.shape()[0]);
  WK_RETURN_IF_ERROR(CheckShape(terms));

  Coords index = AxesOf(terms);
  const Index band = index[axis];
  const Index start = Index::Variable(static_cast<int>(terms.size()), data.size(axis));
  index[axis] = Clamp(start + index[axis + 1], data.size(axis));
  index.erase(index.begin() + axis + 1);
  const Value picked = builder.Add(
      prim::View{.index = index, .lookup = Coords{band}, .lookup_size = data.size(axis)},
      {data, builder.Constant(Tensor(bands.starts))}, {data.dtype(), terms});
  const Value weights = Viewed(builder.Constant(bands.weights), terms, [&](const Coords& at) {
    return Coords{at[axis + 1], at[axis]};
  });
  const Value counts = Viewed(builder.Constant(Tensor(bands.counts)), result,
                              [&](const Coords& at) { return Coords{at[axis]}; });
  return Reduce({picked, weights}, {axis + 1}, SumOfProducts(dtype), counts);
}

absl::StatusOr<Value> DenseProduct(const Value& a, const Value& b, DType dtype) {
  const Value left = WithUnitAxis(a, a.rank());
  const Value right = WithUnitAxis(b, b.rank() - 2);
  const absl::StatusOr<Shape> terms = BroadcastShapes(left.shape(), right.shape());
  if (absl::IsInvalidArgument(terms.status())) {
    return Invalid("the leading axes of ", ToString(a.shape()), " and ", ToString(b.shape()),
                   " do not broadcast");
  }
  WK_RETURN_IF_ERROR(terms.status());
  return Reduce({Broadcast(left, *terms), Broadcast(right, *terms)},
                {static_cast<int>(terms->size()) - 2}, SumOfProducts(dtype));
}

absl::StatusOr<Value> Product(const Value& a, const Value& b, DType dtype) {
  const std::optional<Bands> rows = FindBands(a);
  const std::optional<Bands> bands = rows ? rows : FindBands(MovedAxis(b, b.rank() - 1, 0));
  if (!bands) return DenseProduct(a, b, dtype);
  WK_ASSIGN_OR_RETURN(const Value banded, rows ? ApplyBands(*bands, b, b.rank() - 2, dtype)
                                               : ApplyBands(*bands, a, a.rank() - 1, dtype));
  // The adjoint of the bands would be a scatter.
  const absl::StatusOr<Value> dense = DenseProduct(a, b, dtype);
  return dense.ok() ? StandIn(banded, *dense) : banded;
}

absl::StatusOr<Value> ExpandMatmul(const OpCall& call) {
  const Value a = call.input(0);
  const Value b = call.input(1);
  if (a.rank() == 0 || b.rank() == 0) return Invalid("an operand is a scalar; use mul for that");
  if (a.size(a.rank() - 1) != b.size(std::max(b.rank() - 2, 0))) {
    return Invalid("the columns of ", ToString(a.shape()), " and the rows of ", ToString(b.shape()),
                   " must be equal in number");
  }
  const Value left = a.rank() == 1 ? WithUnitAxis(a, 0) : a;
  const Value right = b.rank() == 1 ? WithUnitAxis(b, 1) : b;
  WK_ASSIGN_OR_RETURN(const Value product, Product(left, right, call.CommonType()));
  Shape shape = product.shape();
  if (a.rank() == 1) shape.erase(shape.end() - 2);
  if (b.rank() == 1) shape.pop_back();
  return Reshaped(product, shape);
}

}  // namespace

std::vector<OpDef> MatmulOps() {
  return {{"matmul",
           "The matrix product, as numpy.matmul. Zeros outside the band of a constant matrix are "
           "skipped, so a NaN reaches only the bands that cover it.",
           {"a", "b"},
           {},
           ExpandMatmul}};
}

Operand Matmul(const Arg& a, const Arg& b) { return Build("matmul", {a, b}); }

}  // namespace wavekiln
