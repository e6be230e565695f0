// Wide sweeps of shapes, which cost the CPU nothing to compile.

#include <random>

#include "wavekiln/tests/oracle.h"

namespace wavekiln {
namespace {

void ExpectAllKindsMatchFftw(const Shape& lengths, int64_t batch) {
  for (const char* kind : {"fft", "ifft", "rfft", "irfft"}) {
    for (const bool is_double : {false, true})
      ExpectMatchesFftw({kind, lengths, batch, is_double}, true);
  }
}

TEST(CpuShapesTest, EveryShortFftLength) {
  for (int64_t length = 1; length <= 260; ++length)
    ExpectAllKindsMatchFftw({length}, 1 + length % 19);
}

// Rows that fill a tile; two passes, with one table of twiddles and with two; and large primes.
TEST(CpuShapesTest, LongFftsOfFewAndManyRows) {
  for (const int64_t length : {1009, 2046, 3721, 4096, 4099, 8192, 8194, 15625}) {
    for (const int64_t batch : {1, 9}) ExpectAllKindsMatchFftw({length}, batch);
  }
  for (const int64_t length : {65536, 65537, 105000}) ExpectAllKindsMatchFftw({length}, 1);
  for (const Shape& lengths : {Shape{67, 130}, {5000, 6}, {40000, 4}, {3, 8194}, {17, 20, 33}})
    ExpectAllKindsMatchFftw(lengths, 2);
}

// Strands of each radix, whose last join overlaps or does not; also as wider vectors would have
// them.
TEST(CpuShapesTest, LoneRowsOfEachNumberOfStrands) {
  DeviceLimits limits = TestDevice().info().limits;
  for (; limits.subgroup_size <= 16; limits.subgroup_size *= 2) {
    for (const int64_t length : {512, 544, 1056, 1248, 3360, 5952, 12000, 32768}) {
      for (const char* kind : {"fft", "ifft", "rfft", "irfft"}) {
        const FftCase c = {kind, {length}, 3, length % 3 == 0};
        const Tensor x = Noise(c.input());
        const Graph plain = GraphOf(x.type(), [&](Operand input) { return c.Apply(input); });
        const Graph fused = GraphOf(x.type(), [&](Operand input) { return -c.Apply(-input); });
        for (const Graph* graph : {&plain, &fused}) {
          const Tensor y = RunOnDevice(*graph, {{"x", x}}, true, limits).at("y");
          EXPECT_LT(RelativeError(y, c.Expected(x)), c.tolerance()) << c << limits.subgroup_size;
        }
      }
    }
  }
}

// Passes with padded rows between them, and more rows than stay in the cache.
TEST(CpuShapesTest, LargeFfts) {
  for (const Shape& lengths : {Shape{130, 512}, {12, 10, 300}, {3 << 18}})
    ExpectAllKindsMatchFftw(lengths, 1);
  ExpectMatchesFftw({"fft", {1024}, 1100}, true);
}

void ExpectMatchesHost(const TensorType& type, absl::FunctionRef<Operand(Operand)> function) {
  const Graph graph = GraphOf(type, function);
  const TensorMap inputs = {{"x", Noise(type)}};
  EXPECT_LT(
      RelativeError(RunOnDevice(graph, inputs).at("y"), Must(Evaluate(graph, inputs)).at("y")),
      3e-6)
      << ToString(type);
}

// On both sides of a vector, a tile, a block of tiles and a chunk.
TEST(CpuShapesTest, MapsFoldsAndScansAlongEachAxis) {
  for (const Shape& shape : {Shape{1, 1},
                             {3, 7},
                             {17, 33},
                             {2, 2049},
                             {2049, 2},
                             {65, 300},
                             {300, 65},
                             {9, 4100},
                             {1, 140001},
                             {70001, 2}}) {
    for (const DType dtype : {DType::kFloat32, DType::kCint16}) {
      ExpectMatchesHost({dtype, shape}, [](Operand x) {
        return Transpose(Pad(Roll(x, 3, 0), {1, 2, 9, "edge"}));
      });
      for (const int64_t axis : {0, 1}) {
        SCOPED_TRACE(axis);
        ExpectMatchesHost({dtype, shape}, [=](Operand x) { return Sum(Abs(Real(x)), {{axis}}); });
        ExpectMatchesHost({dtype, shape},
                          [=](Operand x) { return ArgMax(Imag(x) + Real(x), axis); });
        ExpectMatchesHost({dtype, shape}, [=](Operand x) { return CumSum(Abs(Real(x)), {axis}); });
      }
    }
  }
}

TEST(CpuShapesTest, SumsOfProductsInEveryBlockOfRegisters) {
  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    for (const int64_t size : {1, 5, 8, 21, 70, 131}) {
      ExpectMatchesHost({dtype, {size + 3, size}},
                        [](Operand x) { return Matmul(Transpose(x), x); });
    }
    ExpectMatchesHost({dtype, {4200, 9}}, [](Operand x) { return Matmul(Transpose(x), x); });
    for (const char* mode : {"full", "valid"}) {
      ExpectMatchesHost({dtype, {2, 5000}},
                        [=](Operand x) { return Convolve(x, Slice(x, {.stop = 19}), {mode}); });
    }
  }
}

TEST(CpuShapesTest, SumsOfProductsWhoseFactorsMustBeRearranged) {
  for (const DType dtype : {DType::kFloat32, DType::kComplex64, DType::kComplex128}) {
    for (const auto& [rows, terms] :
         {std::pair(3, 300), {9, 70}, {40, 33}, {1, 2100}, {70, 1030}}) {
      ExpectMatchesHost({dtype, {rows, terms}}, [](Operand x) {
        return Matmul(x, Transpose(Slice(x, {.axis = 0, .stop = 19})));
      });
      ExpectMatchesHost({dtype, {rows, terms}},
                        [](Operand x) { return DotProd(x, Roll(x, 1, 0)); });
    }
    ExpectMatchesHost({dtype, {2, 2300}},
                      [](Operand x) { return Correlate(x, Slice(x, {.stop = 9})); });
    ExpectMatchesHost({dtype, {2, 1500}}, [](Operand x) { return Channelize(x, 6); });
  }
}

// Some rows of x, which is noise, at places that its own values give.
Operand AtRandomPlaces(Operand x, int64_t rows, int64_t count) {
  const Operand noise = Abs(Slice(Reshape(x, {-1}), {.stop = count}));
  return Gather(x, Cast(Minimum(noise * (rows - 1), rows - 1), DType::kInt32));
}

// On both sides of the lengths that are transposed, of a vector and of a tile.
TEST(CpuShapesTest, FoldsOfRunsFromLookedUpPlaces) {
  for (const DType dtype : {DType::kFloat32, DType::kComplex64, DType::kFloat64}) {
    for (const int64_t run : {3, 4, 5, 7, 18, 32, 33}) {
      for (const int64_t count : {1, 17, 531}) {
        ExpectMatchesHost({dtype, {200, run}}, [=](Operand x) {
          return Max(Abs(AtRandomPlaces(x, 200, count)), {{1}});
        });
      }
    }
  }
}

// Several chunks, whose last tile is not whole. `eps` sets the length of a run.
TEST(CpuShapesTest, StencilsOfEachRankAreSpreadAndRead) {
  for (const Shape& modes : {Shape{30}, {9, 12}, {5, 6, 7}}) {
    for (const double eps : {1e-2, 1e-4, 1e-6}) {
      ExpectMatchesHost({DType::kFloat64, {std::ssize(modes), 301}}, [&](Operand x) {
        return Nufft2(x, Nufft1(x, Sum(x, {{0}}), modes, {eps}), {eps});
      });
    }
  }
}

TEST(CpuShapesTest, WhatIsGatheredForManyTermsIsGatheredOnce) {
  const TensorType type = {DType::kFloat32, {900}};
  const auto filter = [](Operand x) {
    return Convolve(AtRandomPlaces(x, 900, 700), Slice(x, {.stop = 16}), {"valid"});
  };
  ExpectMatchesHost(type, filter);
  const Plan plan = Must(MakePlan(GraphOf(type, filter), TestDevice().info().limits));
  // The places and their check; then the gathering and the filter.
  EXPECT_THAT(KindsOf(plan), testing::ElementsAre("map", "reduce", "map", "reduce"));
}

// Whole periods and a rest, with an edge at each end, along either axis.
TEST(CpuShapesTest, ResamplingAtRandomRatios) {
  std::mt19937 random(1);
  const auto pick = [&](int most) { return static_cast<int64_t>(1 + random() % most); };
  for (int trial = 0; trial < 12 * TestRounds(); ++trial) {
    const int64_t up = pick(trial % 2 == 0 ? 4 : 50);
    const int64_t down = up + pick(12) - std::min<int64_t>(up - 1, 6);
    const int64_t axis = trial % 3 == 0 ? 0 : 1;
    Shape shape(2, pick(3));
    shape[axis] = pick(2500);
    SCOPED_TRACE(testing::Message() << up << " / " << down << " along " << axis);
    ExpectMatchesHost({trial % 4 == 1 ? DType::kComplex64 : DType::kFloat32, shape},
                      [=](Operand x) { return ResamplePoly(x, up, down, {.axis = axis}); });
  }
}

TEST(CpuShapesTest, TheBlocksOfAConvolutionAreStoredWhereTheyGo) {
  for (const DType dtype : {DType::kFloat32, DType::kComplex128}) {
    for (const Shape& shape : {Shape{9000}, {3, 4001}, {2, 1, 5 * (1024 - 149) - 149}}) {
      const auto filter = [](Operand x) {
        return Abs2(Convolve(x, Reshape(Slice(Reshape(x, {-1}), {.stop = 150}), {150})));
      };
      ExpectMatchesHost({dtype, shape}, filter);
      const Plan plan = Must(MakePlan(GraphOf({dtype, shape}, filter), TestDevice().info().limits));
      EXPECT_THAT(KindsOf(plan), testing::ElementsAre("row fft", "row fft"));
    }
  }
}

}  // namespace
}  // namespace wavekiln
