
// The wk_ functions for $real. Vulkan promises little accuracy for its own, leaves them undefined
// at many arguments, and has none for double. These reduce the argument and sum a Taylor series,
// whose coefficients are folded when the loop is unrolled.

const $real $real_pi = $real(3.14159265358979323846LF);
const $real $real_ln2 = $real(0.693147180559945309417LF);
// ln 2 in two parts, the first so short that its product with an exponent is exact.
const $real $real_ln2_head = $real(0.693145751953125);
const $real $real_ln2_tail = $real(1.42860682030941723212e-6LF);

$real wk_min($real a, $real b) { return a >= b || isnan(b) ? b : a; }
$real wk_max($real a, $real b) { return a <= b || isnan(b) ? b : a; }

$real wk_sqrt($real x) { return x >= 0 ? sqrt(x) : $real_nan(); }

$real wk_copysign($real size, $real from) { return has_sign(from) ? -abs(size) : abs(size); }

// Vulkan's division may be a reciprocal and a product. So the operands are scaled to about 1, and a
// quotient that is not the nearest is mended by its remainder. That is exact even if fma rounds twice.
$real wk_div($real a, $real b) {
  int a_shift = min(exponent_of(a), $real_bias - 1);
  int b_shift = min(exponent_of(b), $real_bias - 1);
  precise $real x = a * $real_two_to(-a_shift);
  precise $real y = b * $real_two_to(-b_shift);
  precise $real q = x / y;
  $real q_head = upper_half_of(q);
  $real y_head = upper_half_of(y);
  precise $real q_tail = q - q_head;
  precise $real y_tail = y - y_head;
  precise $real rest =
      fma(-q_tail, y_tail, fma(-q_tail, y_head, fma(-q_head, y_tail, fma(-q_head, y_head, x))));
  precise $real bound = binade_of(q) * y * $real_two_to(-1 - $real_mantissa_bits);
  int shift = a_shift - b_shift;
  precise $real result = (abs(rest) > abs(bound) ? q + rest / y : q) * $real_two_to(shift >> 1) *
                         $real_two_to(shift - (shift >> 1));
  // Where a driver builds the reciprocal of a double from its bits, that of NaN may be 0.
  return $real_mantissa_bits > 23 && isnan(b) ? b : result;
}

$real wk_hypot($real a, $real b) {
  // A power of two keeps the squares in range, and changes no digit.
  int shift = clamp(exponent_of(max(abs(a), abs(b))), 2 - $real_bias, $real_bias - 2);
  precise $real x = a * $real_two_to(-shift);
  precise $real y = b * $real_two_to(-shift);
  return isinf(a) || isinf(b) ? $real_infinity() : wk_sqrt(x * x + y * y) * $real_two_to(shift);
}

// 2^n e^r, for |r| up to about ln(2) / 2.
$real scaled_exp($real n, $real r) {
  $real sum = 1;
  [[unroll]] for (int k = $real_exp_terms - 1; k > 0; --k) sum = 1 + sum * (r * (1 / $real(k)));
  // In two steps, since 2^n may be out of range when the result is not.
  int exponent = int(clamp(n, $real(4 - 2 * $real_bias), $real(2 * $real_bias - 4)));
  precise $real result = sum * $real_two_to(exponent >> 1) * $real_two_to(exponent - (exponent >> 1));
  return result;
}

$real wk_exp($real x) {
  $real bounded = clamp(x, $real(-$real_bias), $real($real_bias));
  $real n = roundEven(bounded * (1 / $real_ln2));
  precise $real r = (bounded - n * $real_ln2_head) - n * $real_ln2_tail;
  return isnan(x) ? x : scaled_exp(n, r);
}

// ln x is exponent * ln 2 plus the result.
$real log_of_mantissa($real x, out $real exponent) {
  $real more = 0;
  if (!is_positive_normal(x)) {
    bool is_subnormal = x > 0 && x < 1;
    more = is_subnormal ? -64 : x == 0 ? -$real_infinity() : x > 0 ? x : $real_nan();
    x = is_subnormal ? x * $real_two_to(64) : 1;
  }
  int whole;
  $real m = around_one(x, whole);
  exponent = $real(whole) + more;
  $real s = (m - 1) / (m + 1);
  $real sum = 2 / $real(2 * $real_log_terms - 1);
  [[unroll]] for (int k = $real_log_terms - 2; k >= 0; --k) sum = fma(sum, s * s, 2 / $real(2 * k + 1));
  return s * sum;
}

$real wk_log($real x) {
  $real exponent;
  $real rest = log_of_mantissa(x, exponent);
  precise $real result = fma(exponent, $real_ln2_head, fma(exponent, $real_ln2_tail, rest));
  return result;
}

// For a positive, finite x and a finite y.
$real positive_pow($real x, $real y) {
  $real exponent;
  $real rest = log_of_mantissa(x, exponent) * (1 / $real_ln2);
  // The largest part of y log2(x) is exact, so its whole part leaves no rounding error behind.
  precise $real head = head_of(y) * exponent;
  precise $real tail = (y - head_of(y)) * exponent + y * rest;
  $real estimate = y * (exponent + rest);
  if (abs(estimate) > 2 * $real_bias) return estimate > 0 ? $real_infinity() : 0;
  $real n = roundEven(estimate);
  precise $real fraction = (head - n) + tail;
  return scaled_exp(n, fraction * $real_ln2);
}

// Small whole powers multiply, so that they are exact where the result can be.
$real whole_pow($real x, int n) {
  $real power = 1;
  [[unroll]] for (int bit = 1; bit < 16; bit *= 2) {
    power *= (n & bit) != 0 ? x : 1;
    x *= x;
  }
  return power;
}

$real wk_pow($real x, $real y) {
  if (y == 0 || x == 1) return 1;
  if (isnan(x) || isnan(y)) return $real_nan();
  bool is_whole = wk_trunc(y) == y;
  if (is_whole && y > 0 && y < 16) return whole_pow(x, int(y));
  if (x < 0 && !is_whole && !isinf(x)) return $real_nan();
  $real size = abs(x);
  if (size == 0 || isinf(size) || isinf(y)) {
    size = size == 1 ? 1 : (size > 1) == (y > 0) ? $real_infinity() : 0;
  } else {
    size = positive_pow(size, y);
  }
  bool is_odd = is_whole && wk_trunc(y * 0.5) != y * 0.5;
  return is_odd ? wk_copysign(size, x) : size;
}

// sin(x + quarters * pi / 2), for an x that is not negative.
$real shifted_sin($real x, int quarters) {
  $real r;
  if (x < $real_angle_limit) {
    $real n = roundEven(x * (2 / $real_pi));
    precise $real rest = ((x - n * $real_quarter[0]) - n * $real_quarter[1]) - n * $real_quarter[2];
    r = rest;
    quarters += int(n);
  } else {
    const int most = $real_bias - $real_mantissa_bits;
    uvec3 turn = fraction_of_turn(digits_of(x), clamp(exponent_of(x) - $real_mantissa_bits, -64, most), most);
    uint nearest = (turn.z + (1u << 29)) >> 30;
    $real unit = $real_two_to(-32);
    r = (($real(turn.x) * unit + $real(turn.y)) * unit + $real(int(turn.z - (nearest << 30)))) *
        (unit * 2 * $real_pi);
    quarters += int(nearest);
  }
  $real sine = 1;
  $real cosine = 1;
  [[unroll]] for (int k = $real_sin_terms; k > 0; --k) {
    sine = 1 - sine * (r * r * (1 / $real(2 * k * (2 * k + 1))));
    cosine = 1 - cosine * (r * r * (1 / $real(2 * k * (2 * k - 1))));
  }
  $real size = (quarters & 1) == 0 ? r * sine : cosine;
  return isnan(x) || isinf(x) ? $real_nan() : (quarters & 2) == 0 ? size : -size;
}

$real wk_sin($real x) { return shifted_sin(abs(x), has_sign(x) ? 2 : 0); }
$real wk_cos($real x) { return shifted_sin(abs(x), 1); }

$real wk_atan2($real y, $real x) {
  $real large = max(abs(x), abs(y));
  $real small = min(abs(x), abs(y));
  // Vulkan's division is accurate only while the divisor's reciprocal is a normal number.
  $real scale = large > 4 ? 0.25 : 1.0;
  $real t = large == 0 ? 0 : isinf(small) ? 1 : (small * scale) / (large * scale);
  bool is_steep = t > $real(0.41421356);  // tan(pi / 8)
  t = is_steep ? (t - 1) / (t + 1) : t;
  $real sum = 0;
  [[unroll]] for (int k = $real_atan_terms - 1; k > 0; --k) sum = (1 / $real(2 * k + 1) - sum) * (t * t);
  $real angle = t - t * sum + (is_steep ? $real_pi / 4 : 0);
  angle = abs(y) > abs(x) ? $real_pi / 2 - angle : angle;
  angle = has_sign(x) ? $real_pi - angle : angle;
  return isnan(x) || isnan(y) ? $real_nan() : wk_copysign(angle, y);
}
