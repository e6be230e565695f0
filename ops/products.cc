#include "wavekiln/ops/products.h"

#include "wavekiln/graph/modular.h"
#include "wavekiln/graph/residues.h"
#include "wavekiln/ops/family.h"
#include "wavekiln/ops/ntt.h"

namespace wavekiln {
namespace {

constexpr DType kLimb = DType::kUint32;

// The batch of both inputs, then the sum of their lengths.
absl::StatusOr<Shape> JointShape(const OpCall& call) {
  Shape a = call.input(0).shape();
  Shape b = call.input(1).shape();
  if (a.empty() || b.empty()) return Invalid("an operand is a scalar, but needs an axis");
  const int64_t length = std::exchange(a.back(), 1) + std::exchange(b.back(), 1);
  WK_ASSIGN_OR_RETURN(Shape shape, Within("the batches", BroadcastShapes(a, b)));
  shape.back() = length;
  WK_RETURN_IF_ERROR(CheckShape(shape));
  return shape;
}

// The coefficients of a product, whose shape is `shape`.
absl::StatusOr<Value> Convolution(const Value& a, const Value& b, Shape shape,
                                  const Residues& ring) {
  const PrimeField field = *PrimeField::Create(ring.modulus());
  const int64_t count = shape.back();
  WK_ASSIGN_OR_RETURN(shape.back(), field.TransformFor(count));
  WK_RETURN_IF_ERROR(CheckShape(shape));
  const uint64_t root = *field.RootOfUnity(shape.back());
  const auto spectrum = [&](const Value& x) {
    const Value reduced =
        Map(CastTo(x, ring.dtype()), [&](const Term& t) { return ring.Reduced(t); });
    return Broadcast(ring.Transform(Resized(reduced, LastAxis(x), shape.back()), root, false),
                     shape);
  };
  // The last transform before the inverse shares its kernel, so that should be the larger batch's.
  const bool swaps = a.elements() / a.size(LastAxis(a)) > b.elements() / b.size(LastAxis(b));
  const Value first = spectrum(swaps ? b : a);
  const Value second = a.id() == b.id() ? first : spectrum(swaps ? a : b);
  const uint64_t scale = ring.FactorOf(field.Inverse(shape.back()));
  const Value product = Map(
      {first, second}, [&](const Terms& x) { return ring.Times(ring.Times(x[0], x[1]), scale); });
  return Resized(ring.Transform(product, field.Inverse(root), true), LastAxis(product), count);
}

absl::StatusOr<Value> ExpandPolyMul(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const Residues ring, ResiduesOf(call, 2));
  WK_ASSIGN_OR_RETURN(Shape shape, JointShape(call));
  const bool has_none = call.input(0).shape().back() == 0 || call.input(1).shape().back() == 0;
  shape.back() = has_none ? 0 : shape.back() - 1;
  if (Elements(shape) == 0) return call.builder().Constant(Tensor(TensorType{ring.dtype(), shape}));
  return Convolution(call.input(0), call.input(1), shape, ring);
}

// By Garner's method, the number below the primes' product that has these residues is
// d0 + p0 d1 + p0 p1 d2. The first digit is its own residue, and the others come as one value's
// parts.
Term UpperDigits(const Terms& residues) {
  Terms digits;
  for (size_t i = 0; i < residues.size(); ++i) {
    const Residues ring(kApfloatModuli[i], kLimb);
    Term digit = residues[i];
    for (size_t j = 0; j < i; ++j) {
      digit = ring.Times(ring.Sub(digit, ring.Reduced(digits[j])),
                         PowMod(kApfloatModuli[j], ring.modulus() - 2, ring.modulus()));
    }
    digits.push_back(digit);
  }
  return term::Complex(term::Cast(digits[1], DType::kInt32), term::Cast(digits[2], DType::kInt32));
}

// `length` elements, moved up the last axis by `places`.
Value Raised(const Value& x, int64_t places, int64_t length) {
  return Resized(Padded(x, LastAxis(x), places, 0), LastAxis(x), length);
}

// Each coefficient has three limbs. This adds up those that fall on each place, and gives the sum's
// two limbs as the parts of one value.
Value ColumnSums(const Values& residues, int64_t length) {
  const Value digits = Map(residues, UpperDigits);
  const Values columns = {Raised(residues[0], 0, length), Raised(digits, 0, length),
                          Raised(digits, 1, length), Raised(digits, 2, length)};
  return Map(columns, [](const Terms& x) {
    const auto limb = [](uint64_t value) { return Term::Literal({value & UINT32_MAX}, kLimb); };
    const auto d1 = [&](int below) { return term::Cast(term::Real(x[1 + below]), kLimb); };
    const auto d2 = [&](int below) { return term::Cast(term::Imag(x[1 + below]), kLimb); };
    const Term first = limb(kApfloatModuli[0]);
    const Term low = limb(kApfloatModuli[0] * kApfloatModuli[1]);
    const Term high = limb(kApfloatModuli[0] * kApfloatModuli[1] >> 32);
    // With primes below 2^31, these three do not overflow.
    Term sum = term::Add(x[0], term::Add(term::MulHigh(d1(1), first), term::MulHigh(d2(2), high)));
    Term carries = limb(0);
    for (const Term& part : {term::Mul(d1(0), first), term::Mul(d2(0), low),
                             term::MulHigh(d2(1), low), term::Mul(d2(1), high)}) {
      sum = term::Add(sum, part);
      carries = term::Add(carries, term::Cast(term::Less(sum, part), kLimb));
    }
    return term::Complex(term::Cast(sum, DType::kInt32), term::Cast(carries, DType::kInt32));
  });
}

// Once each upper limb has moved up a place, a place carries at most 1. A stretch of places makes a
// carry, passes one on, or stops one; that is associative, so a scan finds every carry at once.
Value Carried(const Value& sums) {
  const int64_t length = sums.size(LastAxis(sums));
  const auto own = [](const Term& sum, const Term& below) {
    return term::Add(term::Cast(term::Real(sum), kLimb), term::Cast(term::Imag(below), kLimb));
  };
  const Term passes = Term::Literal({2}, kLimb);
  const Fold carry = {
      .term =
          [&](const Terms& x) {
            const Term limb = own(x[0], x[1]);
            const Term makes =
                term::Cast(term::Less(limb, term::Cast(term::Imag(x[1]), kLimb)), kLimb);
            return Terms{term::Select(term::Equal(limb, Term::Literal(Highest(kLimb), kLimb)),
                                      passes, makes)};
          },
      .identity = {passes},
      .combine =
          [&](const Terms& a, const Terms& b) {
            return Terms{term::Select(term::Equal(b[0], passes), a[0], b[0])};
          }};
  // Below place 0 are zeros, which stop a carry: so no result is `passes`.
  const Value carries =
      Scan({Raised(sums, 1, length), Raised(sums, 2, length)}, LastAxis(sums), carry);
  return Map({sums, Raised(sums, 1, length), carries},
             [&](const Terms& x) { return term::Add(own(x[0], x[1]), x[2]); });
}

absl::StatusOr<Value> ExpandBigintMul(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(Shape shape, JointShape(call));
  for (const int i : {0, 1}) {
    if (call.input(i).dtype() != kLimb)
      return Invalid("limbs are uint32, not ", Name(call.input(i).dtype()));
  }
  const int64_t length = shape.back();
  if (length > kMaxProductLimbs)
    return PastLimit("the product has ", length, " limbs, but the most that is exact is ",
                     kMaxProductLimbs);
  if (call.input(0).elements() == 0 || call.input(1).elements() == 0)
    return call.builder().Fill(Term::Literal({}, kLimb), shape);

  --shape.back();
  Values residues;
  for (const uint64_t prime : kApfloatModuli) {
    WK_ASSIGN_OR_RETURN(const Value residue,
                        Convolution(call.input(0), call.input(1), shape, {prime, kLimb}));
    residues.push_back(residue);
  }
  return Carried(ColumnSums(residues, length));
}

}  // namespace

std::vector<OpDef> ProductOps() {
  return {{"poly_mul",
           "The full product of two polynomials over the last axis, modulo a prime that has a "
           "transform that long.",
           {"a", "b"},
           {ModulusAttr()},
           ExpandPolyMul},
          {"bigint_mul",
           "The product of two natural numbers in uint32 limbs, least first. It is as long as both "
           "together.",
           {"a", "b"},
           {},
           ExpandBigintMul}};
}

Operand PolyMul(const Arg& a, const Arg& b, uint64_t modulus) {
  return Build("poly_mul", {a, b}, {{"modulus", modulus}});
}
Operand BigintMul(const Arg& a, const Arg& b) { return Build("bigint_mul", {a, b}); }

}  // namespace wavekiln
