#include "wavekiln/graph/wide.h"

#include <algorithm>
#include <cmath>

namespace wavekiln {
namespace {

using term::Cast;
using term::Rounding;

constexpr DType kLimb = DType::kUint32;

int WidthOf(double bound) { return bound < 1 ? 0 : std::ilogb(bound) + 1; }
int LimbCount(double bound) { return WidthOf(bound) / 32 + 1; }

Term LimbOf(uint32_t value) { return Term::Literal({value}, kLimb); }
Term Signed(const Term& limb) { return Cast(limb, DType::kInt32); }
Term SignFill(const Term& top) { return Cast(term::ShiftRight(Signed(top), 31), kLimb); }
Term Inverted(const Term& limb) { return term::BitXor(limb, LimbOf(~0U)); }

Terms LimbsOf(const Term& integer) {
  Terms limbs = {Cast(integer, kLimb)};
  if (SizeOf(integer.dtype()) == 8) limbs.push_back(Cast(term::ShiftRight(integer, 32), kLimb));
  if (!IsSigned(integer.dtype())) limbs.push_back(LimbOf(0));
  return limbs;
}

double BoundOf(DType dtype) {
  if (dtype == DType::kBool) return 1;
  return std::ldexp(1, 8 * SizeOf(dtype) - (IsSigned(dtype) ? 1 : 0));
}

// Gives a + b + carry, and leaves what overflows in `carry`.
Term AddLimbs(const Term& a, const Term& b, Term& carry) {
  const Term partial = term::Add(a, b);
  Term sum = term::Add(partial, carry);
  carry = term::Add(Cast(term::Less(partial, a), kLimb), Cast(term::Less(sum, partial), kLimb));
  return sum;
}

// Rounds a number that is known to the half, and whether anything is left beyond that.
Wide FromHalves(const Wide& halves, const Term& is_exact, Rounding rounding) {
  return (halves.Shifted(1) + Wide(term::Not(is_exact))).Shifted(-2, rounding);
}

}  // namespace

Wide::Wide(const Term& integer) : Wide(LimbsOf(integer), BoundOf(integer.dtype())) {}

Wide::Wide(Terms limbs, double bound) : limbs_(std::move(limbs)), bound_(bound) {
  limbs_.resize(LimbCount(bound), SignFill(limbs_.back()));
}

Term Wide::Limb(int i) const {
  if (i < 0) return LimbOf(0);
  return i < std::ssize(limbs_) ? limbs_[i] : SignFill(limbs_.back());
}

int Wide::Width() const { return WidthOf(bound_); }

Wide Wide::Bits(int first, int count) const {
  const uint32_t mask = (1U << count) - 1;
  return {{term::BitAnd(term::ShiftRight(Limb(first / 32), first % 32), LimbOf(mask))},
          static_cast<double>(mask)};
}

Term Wide::IsNegative() const { return term::Less(Signed(limbs_.back()), Signed(LimbOf(0))); }

Term Wide::IsZero() const {
  Term any = LimbOf(0);
  for (const Term& limb : limbs_) any = term::BitOr(any, limb);
  return term::IsZero(any);
}

Term Wide::Less(const Wide& other) const {
  const int top = LimbCount(std::max(bound_, other.bound_)) - 1;
  const auto less = [&](int i) {
    return i == top ? term::Less(Signed(Limb(i)), Signed(other.Limb(i)))
                    : term::Less(Limb(i), other.Limb(i));
  };
  Term result = less(0);
  for (int i = 1; i <= top; ++i) {
    result = term::Or(less(i), term::And(term::Equal(Limb(i), other.Limb(i)), result));
  }
  return result;
}

Wide Wide::Select(const Term& condition, const Wide& if_true, const Wide& if_false) {
  const double bound = std::max(if_true.bound_, if_false.bound_);
  Terms limbs;
  for (int i = 0; i < LimbCount(bound); ++i) {
    limbs.push_back(term::Select(condition, if_true.Limb(i), if_false.Limb(i)));
  }
  return {std::move(limbs), bound};
}

Term Wide::Saturated(DType dtype) const {
  Term low = Cast(Limb(0), dtype);
  if (SizeOf(dtype) == 8) low = term::BitOr(low, term::ShiftLeft(Cast(Limb(1), dtype), 32));
  const Term lowest = Term::Literal(Lowest(dtype), dtype);
  const Term highest = Term::Literal(Highest(dtype), dtype);
  if (limbs_.size() == 1 && SizeOf(dtype) < 4)
    return Cast(term::Min(term::Max(Signed(Limb(0)), Signed(lowest)), Signed(highest)), dtype);
  return term::Select(Less(Wide(lowest)), lowest,
                      term::Select(Wide(highest).Less(*this), highest, low));
}

Wide operator+(const Wide& a, const Wide& b) {
  Terms limbs;
  Term carry = LimbOf(0);
  for (int i = 0; i < LimbCount(a.bound_ + b.bound_); ++i) {
    limbs.push_back(AddLimbs(a.Limb(i), b.Limb(i), carry));
  }
  return {std::move(limbs), a.bound_ + b.bound_};
}

Wide operator-(const Wide& a, const Wide& b) {
  Terms limbs;
  Term carry = LimbOf(1);
  for (int i = 0; i < LimbCount(a.bound_ + b.bound_); ++i) {
    limbs.push_back(AddLimbs(a.Limb(i), Inverted(b.Limb(i)), carry));
  }
  return {std::move(limbs), a.bound_ + b.bound_};
}

Wide operator*(const Wide& a, const Wide& b) {
  const int count = LimbCount(a.bound_ * b.bound_);
  Terms limbs(count, LimbOf(0));
  for (int i = 0; i < count; ++i) {
    Term carry = LimbOf(0);
    for (int j = 0; i + j < count; ++j) {
      limbs[i + j] = AddLimbs(limbs[i + j], term::Mul(a.Limb(i), b.Limb(j)), carry);
      carry = term::Add(carry, term::MulHigh(a.Limb(i), b.Limb(j)));
    }
  }
  return {std::move(limbs), a.bound_ * b.bound_};
}

Wide Wide::Shifted(int count) const {
  const double bound = std::ceil(std::ldexp(bound_, count));
  const int skipped = -count >> 5;
  const int bits = -count & 31;
  Terms limbs;
  for (int i = skipped; i < skipped + LimbCount(bound); ++i) {
    if (bits == 0) {
      limbs.push_back(Limb(i));
    } else if (i + 1 >= std::ssize(limbs_)) {
      limbs.push_back(Cast(term::ShiftRight(Signed(Limb(i)), bits), kLimb));
    } else {
      limbs.push_back(
          term::BitOr(term::ShiftRight(Limb(i), bits), term::ShiftLeft(Limb(i + 1), 32 - bits)));
    }
  }
  return {std::move(limbs), bound};
}

Wide Wide::Shifted(int count, Rounding rounding) const {
  if (count >= 0) return Shifted(count);
  const Wide one({LimbOf(1)}, 1);
  const Wide half = one.Shifted(-count - 1);
  const Wide bias = rounding == Rounding::kEven   ? half - one + Bits(-count, 1)
                    : rounding == Rounding::kAway ? half - Wide(IsNegative())
                                                  : Select(IsNegative(), half + half - one, Zero());
  return (*this + bias).Shifted(count);
}

Term Wide::TakeAway(const Wide& amount) {
  const Wide rest = *this - amount;
  Term fits = term::Not(rest.IsNegative());
  *this = Select(fits, rest, *this).WithBound(bound_);
  return fits;
}

Wide Wide::Quotient(const Wide& a, const Wide& b, int count, Rounding rounding, int bits) {
  const Wide top = a.Abs().Shifted(std::max(count + 1, 0));
  const Wide bottom = b.Abs().Shifted(std::max(-count - 1, 0));
  Wide halves = Zero();
  Wide rest = top;
  Term overflows = b.IsZero();
  if (top.Width() <= 32 && bottom.Width() <= 32) {
    const Term whole = term::Div(top.Limb(0), term::Max(bottom.Limb(0), LimbOf(1)));
    halves = Wide(whole).WithBound(top.bound_);
    rest = Wide(term::Sub(top.Limb(0), term::Mul(whole, bottom.Limb(0))));
  } else {
    // Long division, for just the bits that the caller can use.
    const int steps = std::min(bits + 1, top.Width());
    rest = top.Shifted(-steps);
    overflows = term::Not(rest.Less(bottom));
    Terms digits(steps / 32 + 1, LimbOf(0));
    for (int i = steps - 1; i >= 0; --i) {
      rest = rest.WithBound(bottom.bound_).Shifted(1);
      rest.limbs_[0] = term::BitOr(rest.Limb(0), top.Bits(i, 1).Limb(0));
      digits[i / 32] =
          term::BitOr(digits[i / 32], term::ShiftLeft(Cast(rest.TakeAway(bottom), kLimb), i % 32));
    }
    halves = Wide(digits, std::ldexp(1, steps));
  }
  const Wide huge = Wide(term::Not(a.IsZero())).Shifted(bits);
  const Wide size = Select(overflows, huge, FromHalves(halves, rest.IsZero(), rounding));
  return Select(term::Equal(a.IsNegative(), b.IsNegative()), size, Zero() - size);
}

Wide Wide::Root(int count, Rounding rounding) const {
  const Wide natural = Select(IsNegative(), Zero(), *this);
  const int extra = std::max(count + 1, 0);
  const Wide square = natural.Shifted(2 * extra);
  // One bit of the root for each two of the square. The rest never passes twice the root.
  Wide root = Zero();
  Wide rest = Zero();
  for (int i = (square.Width() + 1) / 2 - 1; i >= 0; --i) {
    rest = rest.WithBound(2 * root.bound_).Shifted(2) + square.Bits(2 * i, 2);
    root = root.Shifted(1) + Wide(rest.TakeAway(root.Shifted(2) + Wide({LimbOf(1)}, 1)));
  }
  const Wide quarters = root.Shifted(1) + Wide(term::Not(rest.IsZero()));
  return quarters.Shifted(count - extra - 1, rounding);
}

}  // namespace wavekiln
