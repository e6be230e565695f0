
// What math.glsl needs to know of float.

const int float_mantissa_bits = 23;
const int float_bias = 127;
// Terms of each series that reach full precision.
const int float_exp_terms = 8;
const int float_log_terms = 5;
const int float_sin_terms = 5;
const int float_atan_terms = 9;

// pi / 2 in three parts. The first two stay exact when multiplied by a count of quarter turns of an
// angle up to the limit.
const float float_angle_limit = 4096;
const float float_quarter[3] = {3216.0 / 2048, 4058.0 / 8388608, 7.549789955e-08};

bool has_sign(float x) { return floatBitsToInt(x) < 0; }
bool is_positive_normal(float x) { return floatBitsToUint(x) - 0x00800000u < 0x7f000000u; }
float float_infinity() { return uintBitsToFloat(0x7f800000u); }
float float_nan() { return uintBitsToFloat(0x7fc00000u); }
float float_two_to(int n) { return intBitsToFloat((n + float_bias) << 23); }

// A normal x is +-2^exponent_of(x) times a mantissa in [1, 2).
int exponent_of(float x) { return int(bitfieldExtract(floatBitsToUint(x), 23, 8)) - float_bias; }
// A normal, positive x is 2^exponent times the result, which is within a factor sqrt(2) of 1.
float around_one(float x, out int exponent) {
  exponent = (floatBitsToInt(x) - 0x3f3504f3) >> 23;
  return intBitsToFloat(floatBitsToInt(x) - (exponent << 23));
}
// The mantissa as an integer, low word first.
uvec2 digits_of(float x) { return uvec2((floatBitsToUint(x) & 0x7fffffu) | 0x800000u, 0); }
// The leading digits, which leave room for an exact product with an exponent.
float head_of(float x) { return uintBitsToFloat(floatBitsToUint(x) & 0xfffff000u); }
// Half of the digits, so that the product of two such halves is exact.
float upper_half_of(float x) { return head_of(x); }
// The power of two in x.
float binade_of(float x) { return uintBitsToFloat(floatBitsToUint(x) & 0x7f800000u); }

float wk_trunc(float x) { return trunc(x); }
float wk_round_even(float x) { return roundEven(x); }
