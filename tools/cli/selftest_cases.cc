#include "wavekiln/tools/cli/selftest_cases.h"

#include "wavekiln/wavekiln.h"

namespace wavekiln::cli {
namespace {

using G = Graph&;
using X = Operand;

Operand Row(Operand x, int64_t row) { return Slice(x, {0, row, row + 1}); }

std::vector<SelfTest> TransformTests() {
  using enum DType;
  const auto forward = [](G, X x) { return Fft(x); };
  const auto round_trip = [](G, X x) { return Irfft(Rfft(x) * 2); };
  return {
      {"fft", "complex", {kComplex64, {33, 1024}}, forward, false},
      {"fft", "complex, long", {kComplex64, {2, 65536}}, forward, false},
      {"fft", "prime length", {kComplex64, {5, 1009}}, forward, false},
      {"fft", "real and back", {kFloat32, {7, 330}}, round_trip, false},
      {"fft", "three axes", {kFloat32, {2, 6, 10, 12}}, [](G, X x) { return Rfft3d(x); }, false},
      {"fft", "double", {kComplex128, {5, 360}}, forward, false},
      {"fft", "fused, real and back", {kFloat32, {37, 420}}, round_trip},
      {"fft",
       "fused, two axes",
       {kComplex64, {3, 32, 48}},
       [](G, X x) { return Abs2(Fft2d(x * 2)); }},
      {"fft", "fused, double", {kFloat64, {9, 96}}, [](G, X x) { return Abs2(Rfft(x)); }},
      {"fft",
       "fused, factors 11 and 13",
       {kComplex64, {9, 286}},
       [](G, X x) { return Abs2(Fft(x)); }},
      {"fft", "fused, prime length", {kFloat32, {9, 251}}, [](G, X x) { return Rfft(x); }},
      {"fft", "fused, long rows", {kComplex64, {3, 4096}}, [](G, X x) { return Ifft(Fft(x) * x); }},
      {"spectral",
       "stft and back",
       {kFloat32, {2, 3000}},
       [](G, X x) { return Istft(Stft(x, {.nperseg = 64})); }},
      {"estimation",
       "welch",
       {kComplex64, {30000}},
       [](G, X x) { return Welch(x, {.nperseg = 128}); }},
      {"mel",
       "bands of a spectrum",
       {kFloat32, {50, 128}},
       [](G g, X x) {
         return Matmul(Abs2(Rfft(x)), Transpose(MelFilters(g, {8000, 128, 12})));
       }},
      {"transforms", "dct", {kFloat32, {9, 40}}, [](G, X x) { return Dct(x); }},
      {"ntt", "32 bits", {kUint32, {5, 192}}, [](G, X x) { return Ntt(x, {2013265921}); }},
      {"ntt",
       "64 bits",
       {kUint64, {3, 32}},
       [](G, X x) { return Intt(x, {18446744069414584321U}); }},
      {"products",
       "big integers",
       {kUint32, {2, 16}},
       [](G, X x) { return BigintMul(Row(x, 0), Row(x, 1)); }},
  };
}

std::vector<SelfTest> LibraryTests() {
  using enum DType;
  return {
      {"filter_design",
       "zero phase",
       {kFloat32, {2, 3000}},
       [](G g, X x) { return Sosfiltfilt(Butter(g, 3, {0.2}, {.dtype = kFloat32}), x); }},
      {"smoothing",
       "long windows",
       {kFloat32, {2, 3000}},
       [](G, X x) { return MovingMax(x, 100); }},
      {"wavelet",
       "morlet",
       {kFloat32, {999}},
       [](G, X x) {
         return Cwt(x, {0.1, 0.3});
       }},
      {"special",
       "functions",
       {kFloat32, {5000}},
       [](G, X x) { return Tanh(x * 3) + Erf(x * 2) + Log1p(Expm1(x)); }},
      {"order", "sort", {kFloat32, {3, 999}}, [](G, X x) { return Argsort(x); }},
      {"gradient",
       "through frames and an FFT",
       {kFloat32, {999}},
       [](G, X x) { return Grad(Sum(Abs(Rfft(Frame(x, {.length = 64, .hop = 16})))), x); }},
      {"tiles",
       "split",
       {kFloat32, {40, 50}},
       [](G, X x) {
         return SplitTiles(x, {16, 3});
       }},
      {"image", "median", {kFloat32, {40, 50}}, [](G, X x) { return MedianFilter(x, {3}); }},
      {"splines",
       "between samples",
       {kFloat32, {1, 200}},
       [](G, X x) { return MapCoordinates(x, x * 4 + 9); }},
      {"nufft", "type 1", {kFloat32, {500}}, [](G, X x) { return Nufft1(x, x, {8}); }},
      {"registration",
       "one axis",
       {kFloat32, {3, 64}},
       [](G, X x) { return Register(x, Roll(x, 3, -1), {.dimensions = 1}); }},
      {"detection",
       "peaks",
       {kFloat32, {2, 64}},
       [](G, X x) { return FindPeaks(x, {.height = {0.1}}); }},
      {"einsum",
       "covariance",
       {kFloat32, {4, 5, 60}},
       [](G, X x) {
         return Einsum("bin,bjn->bij", {x, x});
       }},
      {"linalg", "eigenvalues", {kFloat32, {5, 6, 6}}, [](G, X x) { return Eigh(x); }},
      {"recurrent",
       "gru",
       {kFloat32, {12, 12}},
       [](G, X x) { return Gru(x, Slice(x, {.stop = 4}), 0); }},
  };
}

std::vector<SelfTest> ArrayTests() {
  using enum DType;
  return {
      {"arithmetic",
       "functions",
       {kFloat32, {5000}},
       [](G, X x) { return Log(Exp(x * 8) + 1) + Sin(x * 1024) + Atan(x) * Sqrt(Abs(x)); }},
      {"arithmetic",
       "functions, double",
       {kFloat64, {5000}},
       [](G, X x) { return Log(Exp(x * 8) + 1) + Cos(x * 1024) + Atan(x) * Sqrt(Abs(x)); }},
      {"arithmetic",
       "infinities and NaN",
       {kFloat32, {999}},
       [](G, X x) { return Minimum(Log(Floor(x * 2)), 1 / Floor(x + 1)); }},
      {"arithmetic",
       "rounding as written",
       {kFloat32, {5000}},
       [](G, X x) { return Floor(x * 3e38 / (x * 3e38)) + Sqrt(x) * 0; }},
      {"rounding",
       "integer division",
       {kInt32, {2, 999}},
       [](G, X x) { return Remainder(Row(x, 0), RightShift(Row(x, 1), 27)); }},
      {"bitwise", "bytes", {kUint8, {1001}}, [](G, X x) { return BitwiseXor(x, LeftShift(x, 3)); }},
      {"bitwise", "64 bits", {kInt64, {1001}}, [](G, X x) { return RightShift(x * x, 37); }},
      {"scaled",
       "16 bits, saturated",
       {kInt16, {2, 1001}},
       [](G, X x) { return MulSfs(Row(x, 0), Row(x, 1), {13}); }},
      {"threshold", "from below", {kFloat32, {999}}, [](G, X x) { return Threshold(x, 0.25); }},
      {"modular", "powers", {kUint32, {999}}, [](G, X x) { return ModPow(x, 12345, 998244353); }},
      {"layout",
       "transpose",
       {kFloat32, {3, 130, 70}},
       [](G, X x) {
         return Transpose(x, {0, 2, 1});
       }},
      {"layout",
       "pad, frame and roll",
       {kInt32, {3, 500}},
       [](G, X x) {
         return Roll(Frame(Pad(x, {-1, 9, 4, "reflect"}), {16, 7}), 5, 1);
       }},
      {"constant",
       "gather",
       {kFloat32, {9, 50}},
       [](G g, X x) {
         return Gather(x, Constant(g, Tensor(std::vector{8, 0, -3, 2})), 0);
       }},
      {"reduction", "long sum", {kFloat32, {1000003}}, [](G, X x) { return Sum(Abs(x)); }},
      {"reduction", "leading axis", {kFloat32, {700, 45}}, [](G, X x) { return Std(x, {{0}}); }},
      {"reduction", "argmax", {kFloat32, {7, 5000}}, [](G, X x) { return ArgMax(x, 1); }},
      {"reduction",
       "running sum",
       {kInt32, {2, 100003}},
       [](G, X x) {
         return CumSum(x, {1, kInt32});
       }},
      {"metrics", "exact dot product", {kCint16, {3, 3000}}, [](G, X x) { return DotProd(x, x); }},
      {"matmul", "matrices", {kFloat32, {67, 90}}, [](G, X x) { return Matmul(x, Transpose(x)); }},
      {"window", "taper", {kFloat32, {4, 100}}, [](G, X x) { return Taper(x); }},
      {"convolution",
       "direct",
       {kFloat32, {2, 2000}},
       [](G g, X x) { return Convolve(x, Hann(g, 9)); }},
      {"multirate", "resample", {kComplex64, {3000}}, [](G, X x) { return ResamplePoly(x, 3, 7); }},
      {"iir",
       "one section",
       {kFloat32, {2, 20000}},
       [](G g, X x) {
         return Sosfilt(Constant(g, Tensor(std::vector<float>{1, 2, 1, 1, -1, 0.5})), x);
       }},
      {"feedback", "long loop", {kComplex64, {3, 20000}}, [](G, X x) { return Pll(x + 2, 0.05); }},
      {"selection",
       "compress",
       {kFloat32, {3, 999}},
       [](G, X x) { return Compress(Less(x, 0), x); }},
      {"sequence",
       "frequency shift",
       {kComplex64, {9999}},
       [](G, X x) { return FrequencyShift(x, 0.123); }},
  };
}

}  // namespace

std::vector<SelfTest> SelfTests() {
  std::vector<SelfTest> tests = ArrayTests();
  for (const auto more : {TransformTests, LibraryTests})
    std::ranges::move(more(), std::back_inserter(tests));
  return tests;
}

}  // namespace wavekiln::cli
