
// The wk_ functions for $int.

$int wk_div($int a, $int b) { return a / b; }
$int wk_min($int a, $int b) { return min(a, b); }
$int wk_max($int a, $int b) { return max(a, b); }

// Wraps. A negative power is the truncated reciprocal.
$int wk_pow($int base, $int exponent) {
  $int power = $int(exponent >= $int(0) || base == $int(1) || base == $int(-1));
  [[unroll]] for (int high = 0; high < $bits; high += 8) {
    [[unroll]] for (int low = 0; low < 8; ++low) {
      power *= ((exponent >> (high + low)) & $int(1)) != $int(0) ? base : $int(1);
      base *= base;
    }
  }
  return power;
}
