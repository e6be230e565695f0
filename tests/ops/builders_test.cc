// Ops, built in C++ with options that are not the defaults, then saved and loaded.

#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

// Each operand is named after the op that must have made it.
using Ops = std::map<std::string, Operand>;

Ops ReceiverOps(Graph& g, Operand x, Operand z) {
  const CarrierOptions carrier = {0.1, -0.5, 0.5, 1, 8, "phase", 1};
  return {
      {"agc", Agc(z, {0.1, 2, 3, 9, "exponential", "gain", 1})},
      {"pll", Pll(z, 0.2, carrier)},
      {"costas", Costas(z, 0.2, 8, carrier)},
      {"symbol_sync", SymbolSync(z, 2.5, {0.1, 0.8, 0.05, "count", 1})},
      {"lms", Lms(x, z, 3, 0.1, "error")},
      {"nlms", Nlms(z, x, 2, 0.1, "weights", 0.5)},
      {"mix", Mix(z, x, 8, 1)},
      {"compress", Compress(Less(x, 0), z, 3, 1)},
      {"root_raised_cosine", RootRaisedCosine(g, 2.5, 0.2, 4, DType::kFloat64)},
  };
}

Ops LibraryOps(Graph& g, Operand x, Operand z) {
  const Operand taps = Constant(g, Tensor(std::vector{1.0, 0.5}));
  const Operand places = Argsort(x);
  return {
      {"lfilter", Lfilter(taps, taps, x, {1, Sum(z), "zf"})},
      {"filtfilt", Filtfilt(taps, taps, x, {1, "even", 2})},
      {"sosfiltfilt", Sosfiltfilt(Butter(g, 2, {0.2}), z, {1, "none", 0})},
      {"multitaper", Multitaper(z, {2, 1.5, 2, 4, 1, 8, "none", false, 1, true})},
      {"dpss", Dpss(g, 8, 2, 3, DType::kFloat64)},
      {"dst", Dst(x, {1, 3, 1, "ortho"})},
      {"idst", Idst(z)},
      {"resample", Resample(x, 3, 1, WindowKind::Of({1, 0.5, 0, 0.5}))},
      {"fftfreq", Fftfreq(g, 5, 0.5, DType::kFloat64)},
      {"rfftfreq", Rfftfreq(g, 5)},
      {"pad_or_trim", PadOrTrim(x, 2, 4, 1)},
      {"power_to_db", PowerToDb(x, {2, 0.1, 3, {1}})},
      {"fbank", Fbank(x, {1000, 2, 4, 2, 10, -10, 0.5, false, false, "hamming"})},
      {"argwhere", Argwhere(x < 0, 3, 2)},
      {"take_along_axis", TakeAlongAxis(z, places, 2)},
      {"scatter_add", ScatterAdd(places, z, 4)},
      {"mod_div", ModDiv(Cast(places, DType::kUint32), 3, 97)},
  };
}

Ops Transforms(Graph& g, Operand x, Operand z) {
  const FftOptions one = {{5}, {1}, "ortho"};
  const FftOptions two = {{3, 8}, {2, 0}, "forward"};
  return {
      {"fft", Fft(z, one)},
      {"fft2d", Fft2d(z, two)},
      {"fft3d", Fft3d(z)},
      {"ifft", Ifft(z, one)},
      {"ifft2d", Ifft2d(z, two)},
      {"ifft3d", Ifft3d(z)},
      {"rfft", Rfft(x, one)},
      {"rfft2d", Rfft2d(x, two)},
      {"rfft3d", Rfft3d(x)},
      {"irfft", Irfft(z, one)},
      {"irfft2d", Irfft2d(z, two)},
      {"irfft3d", Irfft3d(z)},
      {"batch_fft", BatchFft(z)},
      {"batch_fft2d", BatchFft2d(z)},
      {"batch_fft3d", BatchFft3d(z)},
      {"batch_ifft", BatchIfft(z)},
      {"batch_ifft2d", BatchIfft2d(z)},
      {"batch_ifft3d", BatchIfft3d(z)},
      {"stft", Stft(z, {"hamming", 4, 1, 8, false, true, "even", false, "psd", 2.5})},
      {"mel_filters", MelFilters(g, {8000, 64, 5, 100, 3000, "htk", "none", DType::kFloat64})},
      {"window", Window(g, "blackman", 7, {false, DType::kFloat64})},
  };
}

Ops ArrayOps(Graph& g, Operand x, Operand z) {
  const ReduceOptions over = {{0, -1}, true};
  return {
      {"constant", Constant(g, Noise({DType::kCint64, {2}}))},
      {"reshape", Reshape(x, {-1, 3})},
      {"squeeze", Squeeze(Sum(x, {{1}, true}), 1)},
      {"expand_dims", ExpandDims(x, -2)},
      {"broadcast_to", BroadcastTo(x, {2, 2, 4, 6})},
      {"transpose", Transpose(x, {1, 0, 2})},
      {"swapaxes", SwapAxes(x, 0, -1)},
      {"slice", Slice(x, {1, 3, 0, -2})},
      {"pad", Pad(x, {1, 2, 3, "wrap"})},
      {"frame", Frame(x, {2, 1, 1})},
      {"roll", Roll(x, 2, 1)},
      {"concat", Concat({x, z}, 1)},
      {"fftshift", FftShift(x, {1})},
      {"ifftshift", IfftShift(x)},
      {"gather", Gather(x, Constant(g, Tensor(std::vector{3, -1})), 2)},
      {"add", x + z},
      {"sub", 1 - x},
      {"mul", x * 0.1},
      {"div", z / x},
      {"pow", Pow(2, x)},
      {"minimum", Minimum(x, 0)},
      {"maximum", Maximum(x, 0)},
      {"less", x < 0},
      {"greater", x > 0},
      {"equal", Equal(x, z)},
      {"not_equal", NotEqual(x, z)},
      {"less_equal", x <= 0},
      {"greater_equal", x >= 0},
      {"require", Require(z, x < 9, "too large")},
      {"floor", Floor(x)},
      {"ceil", Ceil(x)},
      {"round", Round(x)},
      {"floor_divide", FloorDivide(x, 0.25)},
      {"remainder", Remainder(x, 0.25)},
      {"prod", Prod(x, {{1}})},
      {"arange", Arange(g, 5, DType::kInt16)},
      {"where", Where(x < 0, z, 1)},
      {"neg", -x},
      {"abs", Abs(z)},
      {"abs2", Abs2(z)},
      {"angle", Angle(z)},
      {"conj", Conj(z)},
      {"real", Real(z)},
      {"imag", Imag(z)},
      {"complex", Complex(x, 1)},
      {"sqrt", Sqrt(z)},
      {"exp", Exp(z)},
      {"log", Log(z)},
      {"log10", Log10(z)},
      {"sin", Sin(z)},
      {"cos", Cos(z)},
      {"cast", Cast(x * 100, DType::kInt8)},
      {"matmul", Matmul(x, SwapAxes(z, 1, 2))},
      {"sum", Sum(x, over)},
      {"mean", Mean(z, over)},
      {"std", Std(z, over)},
      {"min", Min(x, over)},
      {"max", Max(x)},
      {"argmin", ArgMin(x)},
      {"argmax", ArgMax(x, 1)},
  };
}

Ops NppOps(Graph& g, Operand x, Operand z) {
  const ReduceOptions over = {{0, -1}, true};
  const Operand n = Cast(Maximum(x, -0.5) * 64 + 0.5, DType::kInt16);
  const ScaleOptions scale = {-1, "away", DType::kInt32};
  return {
      {"set", Set(g, {DType::kCint64, {3}}, std::vector<int64_t>{INT64_MIN, INT64_MAX})},
      {"zero", Zero(g, {DType::kCint16, {2, 2}})},
      {"copy", Copy(x)},
      {"square", Square(z)},
      {"cbrt", Cbrt(x)},
      {"atan", Atan(x)},
      {"add_product", AddProduct(x, x, z)},
      {"normalize", Normalize(x, 1, 3)},
      {"cauchy", Cauchy(x, 2)},
      {"cauchy_d", CauchyD(x, 2)},
      {"cauchy_d2", CauchyD2(x, 2)},
      {"add_sfs", AddSfs(n, n, scale)},
      {"sub_sfs", SubSfs(3, n)},
      {"mul_sfs", MulSfs(n, n)},
      {"div_sfs", DivSfs(n, 7)},
      {"add_product_sfs", AddProductSfs(n, n, 3)},
      {"normalize_sfs", NormalizeSfs(n, 1, 3)},
      {"square_sfs", SquareSfs(n)},
      {"abs_sfs", AbsSfs(n)},
      {"sqrt_sfs", SqrtSfs(n)},
      {"cbrt_sfs", CbrtSfs(n)},
      {"exp_sfs", ExpSfs(n)},
      {"log_sfs", LogSfs(n)},
      {"ten_log10_sfs", TenLog10Sfs(n)},
      {"dot_prod_sfs", DotProdSfs(n, n)},
      {"convert", Convert(x, scale)},
      {"bitwise_and", BitwiseAnd(n, 5)},
      {"bitwise_or", BitwiseOr(n, 5)},
      {"bitwise_xor", BitwiseXor(n, 5)},
      {"bitwise_not", BitwiseNot(n)},
      {"left_shift", LeftShift(n, 2)},
      {"right_shift", RightShift(n, 2)},
      {"threshold", Threshold(z, 0.5, "greater")},
      {"threshold_value", ThresholdValue(x, 0, 9)},
      {"count_in_range", CountInRange(x, -0.5, 0.5)},
      {"zero_crossings", ZeroCrossings(x, "sign")},
      {"sum_ln", SumLn(x + 3, over)},
      {"min_abs", MinAbs(x, over)},
      {"max_abs", MaxAbs(z, over)},
      {"argmin_abs", ArgMinAbs(x, 1)},
      {"argmax_abs", ArgMaxAbs(z)},
      {"cumsum", CumSum(x, {1, DType::kFloat64, true})},
      {"average_error", AverageError(x, z)},
      {"maximum_error", MaximumError(x, z)},
      {"average_relative_error", AverageRelativeError(x, z)},
      {"maximum_relative_error", MaximumRelativeError(x, z)},
      {"norm", Norm(z, {"l1", DType::kFloat64})},
      {"norm_diff", NormDiff(x, z)},
      {"dot_prod", DotProd(x, z)},
  };
}

Ops SignalOps(Graph& g, Operand x, Operand z) {
  const WelchOptions welch = {8, {"tukey", 0.2}, 3, 2, 4, "linear", false, "spectrum", 1, true};
  const Operand taps = Firwin(g, 5, {1, 2}, {"hann", false, false, 9, DType::kFloat32});
  return {
      {"istft", Istft(z, {"hamming", 3, 1, 4, false, false, "psd", 2})},
      {"welch", Welch(x, welch)},
      {"csd", Csd(x, z, welch)},
      {"coherence", Coherence(x, z, {.nperseg = 3, .detrend = "none"})},
      {"mfcc", Mfcc(Reshape(x, {-1}), {8000, 2, 16, 8, 3, 10, 3900})},
      {"hilbert", Hilbert(x, 5, 1)},
      {"dct", Dct(x, {3, 5, 1, "ortho"})},
      {"idct", Idct(x)},
      {"czt", Czt(x, {4, std::complex(0.6, 0.8), 2})},
      {"taper", Taper(x, {"kaiser", 3}, 1, false)},
      {"convolve", Convolve(x, taps, {"same", "fft"})},
      {"correlate", Correlate(z, x)},
      {"fftconvolve", FftConvolve(x, x, "same", {1, 2})},
      {"firwin", taps},
      {"upfirdn", Upfirdn(taps, x, 2, 3, 1)},
      {"resample_poly", ResamplePoly(z, 3, 2, {1, "hann"})},
      {"decimate", Decimate(x, 2, {3, "fir", 1, false})},
      {"channelize", Channelize(z, 2, {1, "hann"})},
      {"sosfilt", Sosfilt(Constant(g, Tensor(std::vector<float>{1, 1, 0, 2, 1, 0})), x, 1)},
      {"detrend", Detrend(x, "constant", 1)},
      {"diff", Diff(x, 2, 1)},
      {"unwrap", Unwrap(x, {0.9, 1, 1})},
      {"frequency_shift", FrequencyShift(x, 1, 7, 1)},
      {"shrink", Shrink(x, 2, 1)},
      {"cfar_noise", CfarNoise(x, 1, 2)},
      {"positions", Positions(x, 1)},
      {"flip", Flip(x, {1})},
  };
}

Ops ExactOps(Operand x) {
  const Operand u = Cast(Abs(x) * 1024, DType::kUint32);
  return {
      {"mod_add", ModAdd(u, 5, 97)},
      {"mod_sub", ModSub(u, 5, 97)},
      {"mod_mul", ModMul(Cast(u, DType::kUint64), 5, 18446744069414584321U)},
      {"mod_neg", ModNeg(u, 97)},
      {"mod_pow", ModPow(u, -5, 97)},
      {"mod_inv", ModInv(u, 97)},
      {"ntt", Ntt(u, {13, 2, true, 3})},
      {"intt", Intt(u, {97})},
      {"ntt_factor3_columns", NttFactor3Columns(Cast(u, DType::kInt32), {2, true, 1, 1})},
      {"poly_mul", PolyMul(u, u, 97)},
      {"bigint_mul", BigintMul(u, u)},
  };
}

Graph EveryOp() {
  Graph g;
  const Operand x = g.Input("x", DType::kFloat32, {"batch", 4, 6});
  const Operand z = g.Input("z", DType::kComplex64, {"batch", 4, 6});
  Ops ops;
  for (Ops family : {Transforms(g, x, z), ArrayOps(g, x, z), NppOps(g, x, z), SignalOps(g, x, z),
                     ExactOps(x), ReceiverOps(g, x, z), LibraryOps(g, x, z)})
    ops.merge(family);
  for (const auto& [name, operand] : ops) g.Output(name, operand);
  return g;
}

TEST(BuildersTest, EachBuildsTheOpOfItsName) {
  const Graph graph = EveryOp();
  for (const GraphData::Output& output : graph.data().outputs)
    EXPECT_EQ(graph.data().nodes[output.node].op->name, output.name);
}

TEST(BuildersTest, AFilterGoesOnFromTheStatesThatItGave) {
  Graph g;
  const Operand sos = Butter(g, 4, {0.2});
  const Operand head = g.Input("head", DType::kFloat64, {9, 2});
  const Operand tail = g.Input("tail", DType::kFloat64, {7, 2});
  const Operand states = SosfiltFrom(sos, head, {.axis = 0, .result = "zf"});
  g.Output("parts", Concat({Sosfilt(sos, head, 0), SosfiltFrom(sos, tail, {0, states})}, 0));
  g.Output("whole", Sosfilt(sos, Concat({head, tail}, 0), 0));
  const TensorMap got = Must(Evaluate(g, {{"head", Noise({DType::kFloat64, {9, 2}})},
                                          {"tail", Noise({DType::kFloat64, {7, 2}}, 2)}}));
  EXPECT_LT(RelativeError(got.at("parts"), got.at("whole")), 1e-12);
}

TEST(BuildersTest, EveryOpSurvivesSavingAndLoading) {
  const ScratchFolder folder;
  const Graph graph = EveryOp();
  RequireOk(SaveGraph(graph, folder.path() / "all.json"));
  const Graph loaded = Must(LoadGraph(folder.path() / "all.json", StandardOps()));
  EXPECT_EQ(Must(GraphToJson(loaded)), Must(GraphToJson(graph)));

  const TensorMap inputs = {{"x", Noise({DType::kFloat32, {2, 4, 6}})},
                            {"z", Noise({DType::kComplex64, {2, 4, 6}})}};
  const TensorMap want = Must(Evaluate(graph, inputs));
  EXPECT_TRUE(Must(Evaluate(loaded, inputs)) == want);
}

}  // namespace
}  // namespace wavekiln
