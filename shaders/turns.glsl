
// Reduces an angle of any size exactly, in integers (the method of Payne and Hanek).

// The bits of 1 / (2 pi), from the 64th before the point.
const uvec4 turn_bits[10] = {
    uvec4(0x00000000u, 0x00000000u, 0x28be60dbu, 0x9391054au),
    uvec4(0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u),
    uvec4(0x7f9458eau, 0xf7aef158u, 0x6dc91b8eu, 0x909374b8u),
    uvec4(0x01924bbau, 0x82746487u, 0x3f877ac7u, 0x2c4a69cfu),
    uvec4(0xba208d7du, 0x4baed121u, 0x3a671c09u, 0xad17df90u),
    uvec4(0x4e64758eu, 0x60d4ce7du, 0x272117e2u, 0xef7e4a0eu),
    uvec4(0xc7fe25ffu, 0xf7816603u, 0xfbcbc462u, 0xd6829b47u),
    uvec4(0xdb4d9fb3u, 0xc9f2c26du, 0xd3d18fd9u, 0xa797fa8bu),
    uvec4(0x5d49eeb1u, 0xfaf97c5eu, 0xcf41ce7du, 0xe294a4bau),
    uvec4(0x9afed7ecu, 0x47e35742u, 0x00000000u, 0x00000000u)};

// 128 of those bits, starting `skipped` bits after the point, which is at most `most`. A driver
// takes many times as long to compile a variable index into the table.
uvec4 turn_words(int skipped, int most) {
  int first = skipped + 64;
  uvec4 a = turn_bits[0];
  uvec4 b = turn_bits[1];
  [[unroll]] for (int i = 1; i < 9; ++i) {
    bvec4 is_it = bvec4(128 * i <= most + 64 && first >> 7 == i);
    a = mix(a, turn_bits[i], is_it);
    b = mix(b, turn_bits[i + 1], is_it);
  }
  bvec4 by_two = bvec4((first & 64) != 0);
  a = mix(a, uvec4(a.zw, b.xy), by_two);
  b = mix(b, b.zwzw, by_two);
  bvec4 by_one = bvec4((first & 32) != 0);
  uvec4 high = mix(a, uvec4(a.yzw, b.x), by_one);
  uvec4 low = mix(uvec4(a.yzw, b.x), uvec4(a.zw, b.xy), by_one);
  return (high << (first & 31)) | (low >> 1 >> (31 - (first & 31)));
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
uvec3 fraction_of_turn(uvec2 digits, int exponent, int most) {
  uvec4 words = turn_words(exponent, most);
  uvec3 sum = uvec3(0);
  [[unroll]] for (int i = 0; i < 4; ++i) {
    add_product(sum, digits.x, words[i], 2 - i);
    if (i > 0) add_product(sum, digits.y, words[i], 3 - i);
  }
  return sum;
}
