
// What math.glsl needs to know of double. float.glsl says what each thing is.

const int double_mantissa_bits = 52;
const int double_bias = 1023;
const int double_exp_terms = 14;
const int double_log_terms = 11;
const int double_sin_terms = 9;
const int double_atan_terms = 21;

const double double_angle_limit = 1048576;
const double double_quarter[3] = {3373259426.0LF / 2147483648.0LF,
                                  560513588.0LF / 9223372036854775808.0LF, 8.33374291852087881e-20LF};

uint high_word(double x) { return unpackDouble2x32(x).y; }
double with_high_word(double x, uint high) { return packDouble2x32(uvec2(unpackDouble2x32(x).x, high)); }

bool has_sign(double x) { return int(high_word(x)) < 0; }
bool is_positive_normal(double x) { return high_word(x) - 0x00100000u < 0x7fe00000u; }
double double_infinity() { return with_high_word(0, 0x7ff00000u); }
double double_nan() { return with_high_word(0, 0x7ff80000u); }
double double_two_to(int n) { return with_high_word(0, uint(n + double_bias) << 20); }

int exponent_of(double x) { return int(bitfieldExtract(high_word(x), 20, 11)) - double_bias; }
double around_one(double x, out int exponent) {
  exponent = (int(high_word(x)) - 0x3fe6a09e) >> 20;
  return with_high_word(x, high_word(x) - uint(exponent << 20));
}
uvec2 digits_of(double x) { return uvec2(unpackDouble2x32(x).x, (high_word(x) & 0xfffffu) | 0x100000u); }
double head_of(double x) { return packDouble2x32(uvec2(0, high_word(x))); }
double upper_half_of(double x) { return packDouble2x32(unpackDouble2x32(x) & uvec2(0xf8000000u, ~0u)); }
double binade_of(double x) { return with_high_word(0, high_word(x) & 0x7ff00000u); }

// By the bits, since lavapipe without AVX-512 takes doubles past 2^24 to be whole, as floats are,
// and rounds ties towards zero.
double wk_trunc(double x) {
  int kept = exponent_of(x) < 0 ? 1 : 12 + min(exponent_of(x), 52);
  uint high = kept < 32 ? ~(~0u >> kept) : ~0u;
  uint low = kept > 32 ? ~0u << (64 - kept) : 0u;
  return packDouble2x32(unpackDouble2x32(x) & uvec2(low, high));
}

double wk_round_even(double x) {
  double whole = wk_trunc(x);
  precise double rest = abs(x - whole);
  bool is_odd = wk_trunc(whole * 0.5) != whole * 0.5;
  return rest > 0.5 || (rest == 0.5 && is_odd) ? whole + (has_sign(x) ? -1 : 1) : whole;
}
