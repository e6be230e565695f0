// The precompiled vector loops that tile code is made of, once for each instruction set.

#ifndef WAVEKILN_RUNTIME_CPU_VECTOR_LOOPS_H_
#define WAVEKILN_RUNTIME_CPU_VECTOR_LOOPS_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "wavekiln/graph/opcode.h"

namespace wavekiln::cpu {

// The elements that an instruction works on at once. A register holds them step after step, with
// no gaps, and holds one part of a complex value.
struct Tile {
  int64_t size() const { return int64_t{steps} * lanes; }

  int steps;
  int lanes;
};

// The values of an index over a tile: the sum of a base, of strides, and of any tables.
struct Pattern {
  int64_t OfStep(int s) const { return base + s * step + (steps != nullptr ? steps[s] : 0); }
  int64_t OfLane(int l) const { return l * lane + (lanes != nullptr ? lanes[l] : 0); }
  bool has_tables() const { return steps != nullptr || lanes != nullptr || each != nullptr; }
  bool varies_by_step() const { return step != 0 || steps != nullptr || each != nullptr; }
  bool varies_by_lane() const { return lane != 0 || lanes != nullptr || each != nullptr; }
  bool is_contiguous_by_step() const { return step == 1 && steps == nullptr && each == nullptr; }
  bool is_contiguous_by_lane() const { return lane == 1 && lanes == nullptr && each == nullptr; }

  int64_t base = 0;
  int64_t step = 0;
  int64_t lane = 0;
  int64_t term = 0;  // A third direction, of a dot product or a sweep.
  const int64_t* steps = nullptr;
  const int64_t* lanes = nullptr;
  const int64_t* each = nullptr;
};

inline constexpr int kRealTypes = static_cast<int>(DType::kFloat64) + 1;
template <typename T>
using ByType = std::array<T, kRealTypes>;

// Each rounds as it is written. The result may be an operand of the same size. Missing loops are
// null.
struct Arithmetic {
  using Loop = void (*)(void* result, const void* a, const void* b, const void* c, int64_t count);
  // One operand has an element for each step.
  using StepLoop = void (*)(void* result, const void* a, const void* b, Tile tile);

  // By the type of the last operand. kReal, kImag and kComplex take apart and make a cint16 that is
  // held as a uint32. They are under int16; and the first two, converting, under int32 and float32
  // too.
  std::array<ByType<Loop>, kOpcodeCount> apply;
  // The last of two operands is one element. It is for those that have no loop by step.
  std::array<ByType<Loop>, kOpcodeCount> apply_with_one;
  ByType<ByType<Loop>> cast;  // From, to.
  // By which operand that is.
  std::array<ByType<std::array<StepLoop, 2>>, kOpcodeCount> apply_by_step;

  // a * b + c * d, or with 1 the difference, in one pass. With the second 1, b and d have an
  // element for each step.
  using PairLoop = void (*)(void* result, const std::array<const void*, 4>& operands, Tile tile);
  ByType<std::array<std::array<PairLoop, 2>, 2>> two_products;
  // (a + ic)(b + id), likewise.
  using ComplexLoop = void (*)(void* re, void* im, const std::array<const void*, 4>& operands,
                               Tile tile);
  ByType<std::array<ComplexLoop, 2>> complex_product;
};

// Each array is by the logarithm of a part's size.
struct Moves {
  // Between elements of memory and registers. `im` is null unless those have two parts, which
  // must have 4 bytes or more. There, steps are `pitch` elements apart.
  using Move = void (*)(void* memory, const Pattern& at, Tile tile, void* re, void* im,
                        int64_t pitch);
  // Repeats an element for each step over its lanes.
  using Spread = void (*)(void* result, const void* values, Tile tile);

  std::array<Move, 4> load;
  std::array<Move, 4> store;
  std::array<Spread, 4> spread;
};

// Sums of products, for each element of a tile. `wide` is contiguous by lane, and `narrow` is the
// same in all lanes.
struct DotJob {
  struct Factor {
    const void* memory;
    Pattern at;
    int parts = 1;  // Of each of the narrow one's elements, of which it takes the first.
  };

  Factor wide;
  Factor narrow;
  int terms;
  const int32_t* counts;  // If given, step s takes no more than counts[s] terms.
  Tile tile;
  // If given, the wide factor's positions are looked up here.
  const int32_t* places = nullptr;
  // Whether the sums are added to what the result holds, and with which sign.
  bool adds = false;
  int sign = 1;
};

// Rows side by side: lane l of point i is element i * pitch + l of each plane. Those lie in one
// array, and residues have only the first. The lanes fill whole vectors.
struct Points {
  void* re;
  void* im;
  int64_t pitch;
  int lanes;
};

// One row, in order. Without `im`, the parts of each complex point lie side by side.
struct Line {
  void* re;
  void* im = nullptr;
  bool is_far =
      false;  // Whether it is likely to be in no cache, and to have the next row after it.
};

// A transform by decimation in frequency. Factors are (re, im) pairs, or Montgomery's. Butterflies
// all turn one way, so in an inverse transform output i of one stands for radix - i.
struct FftSchedule {
  struct Stage {
    int radix;
    int span;  // Between the points of a butterfly.
    // Of unity, of the order `radix`. Past kLargestUnrolled, the powers j * k of the first, for
    // each from 1 to radix / 2.
    const void* roots;
    const void* twiddles;  // [span, radix - 1]
  };

  std::vector<Stage> stages;
  // Where the stages leave each bin of a strand. Without strands: where each butterfly of the last
  // stage finds its points, in the order of its first bin.
  std::vector<int32_t> places;
  // Sample i of a lone row goes to strand i % radix, and the stages transform those side by side.
  // This then joins them, `radix` bins of each at a time; the last time may overlap the one before.
  // Its twiddles come first, and are [time, strand, part, bin].
  Stage join = {};
  bool is_inverse = false;
  uint64_t modulus = 0;
};

inline constexpr int kLargestUnrolled = 16;
inline constexpr int kLargestRadix = 61;

// Between a real row's bins and the spectrum of its pairs of samples. With a = x[k] and
// b = conj(x[half - k]), those become e + o and conj(e - o), where e = scale * (a + b) and
// o = factors[k] * (a - b). The imaginary parts of the first and last bins count as 0.
struct Tangles {
  int half;
  Line factors;  // In planes, up to half / 2 + 16.
  double scale;
  bool is_inverse;
};

// Arrays are by the type of a part.
struct Transforms {
  // It overwrites `work`.
  ByType<void (*)(const FftSchedule& schedule, Points work, Points bins)> across;
  // `work` has room for a row. The bins may be where the samples are.
  ByType<void (*)(const FftSchedule& schedule, Line samples, void* work, Line bins)> along;
  // Each has half + 1 points, but a spectrum's last is only room.
  ByType<void (*)(const Tangles& tangles, Points x)> untangle_across;
  ByType<void (*)(const Tangles& tangles, Line from, Line to)> untangle_along;
};

// The sections of a prim::Cascade over a tile of samples, in place. Each lane is a line, and the
// states are [2 * sections, lanes]; or the lanes are runs of one line, which alone has states.
struct CascadeJob {
  static constexpr int kMostRuns = 32;

  const void* weights;
  int sections;
  void* states;
  Tile tile;
  bool has_runs;
};

// These fuse their products and sums. Arrays are by the type of a part.
struct Products {
  ByType<void (*)(void* result, const DotJob& job)> dot;
  // Along two arrays of one or two parts: sums[2 * i + j] is that of part i of a times part j of b.
  ByType<void (*)(const void* a, const void* b, int terms, int parts, double* sums)> inner;
  ByType<void (*)(void* samples, const CascadeJob& job)> cascade;
};

struct Loops {
  std::string name;
  int vector_floats;
  const Arithmetic& arithmetic;
  const Moves& moves;
  const Products& products;
  const Transforms& transforms;
};

// Those that this processor has, the best first.
const std::vector<Loops>& InstructionSets();

}  // namespace wavekiln::cpu

#endif  // WAVEKILN_RUNTIME_CPU_VECTOR_LOOPS_H_
