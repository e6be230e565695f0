// Wide sweeps of shapes, which cost the CPU nothing to compile.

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
  for (const Shape& lengths : {Shape{67, 130}, {5000, 6}, {3, 8194}, {17, 20, 33}})
    ExpectAllKindsMatchFftw(lengths, 2);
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

}  // namespace
}  // namespace wavekiln
