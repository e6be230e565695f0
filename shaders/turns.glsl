
// Reduces an angle of any size exactly, in integers (the method of Payne and Hanek).

// The bits of 1 / (2 pi), from the 64th before the point.
const uint turn_bits[38] = {
    0x00000000u, 0x00000000u, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u,
    0x4f10e410u, 0x7f9458eau, 0xf7aef158u, 0x6dc91b8eu, 0x909374b8u, 0x01924bbau, 0x82746487u,
    0x3f877ac7u, 0x2c4a69cfu, 0xba208d7du, 0x4baed121u, 0x3a671c09u, 0xad17df90u, 0x4e64758eu,
    0x60d4ce7du, 0x272117e2u, 0xef7e4a0eu, 0xc7fe25ffu, 0xf7816603u, 0xfbcbc462u, 0xd6829b47u,
    0xdb4d9fb3u, 0xc9f2c26du, 0xd3d18fd9u, 0xa797fa8bu, 0x5d49eeb1u, 0xfaf97c5eu, 0xcf41ce7du,
    0xe294a4bau, 0x9afed7ecu, 0x47e35742u};

// 32 of those bits, starting `skipped` bits after the point.
uint turn_word(int skipped) {
  int word = (skipped + 64) >> 5;
  int shift = (skipped + 64) & 31;
  return (turn_bits[word] << shift) | (turn_bits[word + 1] >> 1 >> (31 - shift));
}

// Adds a * b to a number of three words, low first, at word `place`, dropping what falls outside.
void add_product(inout uvec3 sum, uint a, uint b, int place) {
  uint high, low;
  umulExtended(a, b, high, low);
  uvec3 term = place == -1 ? uvec3(high, 0, 0)
             : place == 0  ? uvec3(low, high, 0)
             : place == 1  ? uvec3(0, low, high)
                           : uvec3(0, 0, low);
  uint carry0, carry1, carry2;
  sum.x = uaddCarry(sum.x, term.x, carry0);
  sum.y = uaddCarry(uaddCarry(sum.y, term.y, carry1), carry0, carry2);
  sum.z += term.z + carry1 + carry2;
}

// What digits * 2^exponent radians has beyond whole turns, in units of 2^-96 turns, low word first.
// Earlier bits of 1 / (2 pi) give whole turns, and later ones give less than 2^-75.
uvec3 fraction_of_turn(uvec2 digits, int exponent) {
  uvec3 sum = uvec3(0);
  [[unroll]] for (int i = 0; i < 4; ++i) {
    uint word = turn_word(exponent + 32 * i);
    add_product(sum, digits.x, word, 2 - i);
    if (i > 0) add_product(sum, digits.y, word, 3 - i);
  }
  return sum;
}
