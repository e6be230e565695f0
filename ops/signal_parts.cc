#include "wavekiln/ops/signal_parts.h"

#include <algorithm>
#include <bit>

namespace wavekiln {

DType Inexact(DType dtype) {
  return IsFloating(dtype) || IsComplex(dtype) ? Floating(dtype) : DType::kFloat64;
}

Value WithPartsOf(const Value& x, DType like) {
  return CastTo(x, IsComplex(x.dtype()) ? *ComplexOf(PartOf(like)) : PartOf(like));
}

AttrDef AxisAttr() { return {"axis", AttrKind::kInteger, "The axis of samples.", -1}; }

absl::StatusOr<Value> AlongAxis(const OpCall& call, int input,
                                absl::FunctionRef<absl::StatusOr<Value>(const Value&)> expand) {
  WK_ASSIGN_OR_RETURN(const int axis, call.Axis("axis", input));
  const Value x = call.input(input);
  WK_ASSIGN_OR_RETURN(const Value result, expand(MovedAxis(x, axis, LastAxis(x))));
  return MovedAxis(result, LastAxis(result), axis + result.rank() - x.rank());
}

OpDef AxisOp(std::string name, std::string doc, std::vector<AttrDef> attrs,
             std::function<absl::StatusOr<Value>(const OpCall&, const Value&)> expand) {
  attrs.push_back(AxisAttr());
  return {std::move(name),
          std::move(doc),
          {"x"},
          std::move(attrs),
          [expand = std::move(expand)](const OpCall& call) {
            return AlongAxis(call, 0, [&](const Value& x) { return expand(call, x); });
          }};
}

absl::Status CheckHasSamples(const Value& x) {
  if (x.rank() > 0 && LengthOf(x) > 0) return absl::OkStatus();
  return Invalid("the input ", ToString(x.type()), " has no samples");
}

Shape WithLast(Shape shape, const Shape& sizes) {
  shape.pop_back();
  shape.insert(shape.end(), sizes.begin(), sizes.end());
  return shape;
}

Term Product(const Term& a, const Term& b) {
  return IsComplex(a.dtype()) ? term::Mul(a, b) : term::Mul(b, a);
}

Value Times(const Value& x, const Value& factor) {
  return Map({x, Broadcast(factor, x.shape())}, [](const Terms& t) { return Product(t[0], t[1]); });
}

Value Times(const Value& x, const std::vector<double>& table) {
  return Times(x, TableOf(x.builder(), table, {PartOf(x.dtype()), {std::ssize(table)}}));
}

Value Times(const Value& x, const std::vector<std::complex<double>>& table, int rank) {
  const Shape shape = x.shape();
  Tensor factors(TensorType{*ComplexOf(PartOf(x.dtype())), {shape.end() - rank, shape.end()}});
  std::byte* bytes = factors.mutable_bytes().data();
  for (int64_t i = 0; i < std::ssize(table); ++i)
    StoreScalar(Scalar::Complex(table[i]), factors.dtype(), bytes, i);
  return Times(x, x.builder().Constant(std::move(factors)));
}

Value Dot(const Value& x, const Value& factor) {
  Fold fold = Fold::Sum(IsComplex(x.dtype()) ? x.dtype() : factor.dtype());
  fold.term = [](const Terms& t) { return Terms{Product(t[0], t[1])}; };
  return Reduce({x, Broadcast(factor, x.shape())}, {LastAxis(x)}, fold);
}

int64_t FastLength(int64_t least) {
  auto best = static_cast<int64_t>(std::bit_ceil<uint64_t>(std::max<int64_t>(least, 2)));
  for (int64_t sevens = 2; sevens < best; sevens *= 7) {
    for (int64_t fives = sevens; fives < best; fives *= 5) {
      for (int64_t threes = fives; threes < best; threes *= 3)
        best = std::min<int64_t>(best, threes * std::bit_ceil<uint64_t>(CeilDiv(least, threes)));
    }
  }
  return best;
}

Value Spectrum(const Value& x, int rank) {
  const bool real = !IsComplex(x.dtype());
  return Transform(x, {.rank = rank, .real = real}, real ? LengthOf(x) / 2 + 1 : LengthOf(x));
}

Value Samples(const Value& bins, bool real, int64_t length, double scale, int rank) {
  return Transform(bins, {.rank = rank, .inverse = true, .real = real, .scale = scale}, length);
}

}  // namespace wavekiln
