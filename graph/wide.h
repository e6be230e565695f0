// Integers that never overflow, as Terms.
#ifndef WAVEKILN_GRAPH_WIDE_H_
#define WAVEKILN_GRAPH_WIDE_H_

#include "wavekiln/graph/term_math.h"

namespace wavekiln {

// A signed integer in two's complement, held in uint32 limbs. Each value knows a bound on its
// magnitude, and has just the limbs that the bound needs: a product of two int16 is one machine
// multiplication, and nothing here needs a device with 64-bit integers unless an operand does.
class Wide {
 public:
  // From a bool or a real integer.
  explicit Wide(const Term& integer);
  // The caller vouches for the bound. Limbs are least first; they are cut or sign-extended to suit.
  Wide(Terms limbs, double bound);
  static Wide Zero() { return {{Term::Literal({}, DType::kUint32)}, 0}; }

  const Terms& limbs() const { return limbs_; }
  double bound() const { return bound_; }
  Wide WithBound(double bound) const { return {limbs_, bound}; }

  Term IsNegative() const;
  Term IsZero() const;
  // The nearest value that a real integer type has.
  Term Saturated(DType dtype) const;

  friend Wide operator+(const Wide& a, const Wide& b);
  friend Wide operator-(const Wide& a, const Wide& b);
  friend Wide operator*(const Wide& a, const Wide& b);
  // Times 2^count, rounded down if the count is negative.
  Wide Shifted(int count) const;
  // The same, rounded as asked.
  Wide Shifted(int count, term::Rounding rounding) const;

  // 2^count * a / b, rounded. A quotient past 2^bits may come out as any other past it, and so
  // does one by zero, with the sign of `a`. 0 / 0 is 0.
  static Wide Quotient(const Wide& a, const Wide& b, int count, term::Rounding rounding, int bits);
  // 2^count * sqrt(this), rounded; 0 for a negative number.
  Wide Root(int count, term::Rounding rounding) const;

  static Wide Select(const Term& condition, const Wide& if_true, const Wide& if_false);

 private:
  Term Limb(int i) const;
  Term Less(const Wide& other) const;
  // `count` bits, within one limb, as a number.
  Wide Bits(int first, int count) const;
  // Bits in the magnitude, at most.
  int Width() const;
  Wide Abs() const { return Select(IsNegative(), Zero() - *this, *this); }
  // Subtracts `amount` unless that would go below 0, and says whether it did.
  Term TakeAway(const Wide& amount);

  Terms limbs_;
  double bound_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_WIDE_H_
