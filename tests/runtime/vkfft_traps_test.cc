// Each of these makes VkFFT 1.2.26 or lavapipe fail, most of them silently, if they are called in
// the obvious way. Fusion is off, so that every transform is VkFFT's.

#include <clocale>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <set>
#include <thread>

#include "wavekiln/graph/files.h"
#include "wavekiln/tests/oracle.h"

namespace wavekiln {
namespace {

Tensor RunUnfused(const FftCase& c, const Tensor& x) {
  return RunOnDevice(GraphOf(c.input(), [&](Operand input) { return c.Apply(input); }), {{"x", x}},
                     false)
      .at("y");
}

class VkFftTrapTest : public testing::TestWithParam<FftCase> {};

TEST_P(VkFftTrapTest, MatchesFftw) { ExpectMatchesFftw(GetParam(), false); }

#define WK_TRAP(name, ...)                      \
  INSTANTIATE_TEST_SUITE_P(name, VkFftTrapTest, \
                           testing::ValuesIn(std::vector<FftCase>{__VA_ARGS__}), NameOf)

WK_TRAP(LargePrimeFactor, {"fft", {17}}, {"ifft", {97}}, {"fft", {1009}}, {"rfft", {2018}});
WK_TRAP(PaddedRealStride, {"rfft", {12}, 5}, {"irfft", {12}, 5}, {"rfft", {3, 5, 7}, 2});
WK_TRAP(BatchPastTheGrid, {"fft", {2, 2}, 66000}, {"rfft", {3, 2, 4}, 22000},
        {"irfft", {2, 4}, 66000}, {"fft", {4}, 300000});
WK_TRAP(AxisOfSizeOne, {"fft", {1}}, {"fft", {1, 11}}, {"rfft", {5, 1}}, {"irfft", {4, 1, 6}},
        {"irfft", {3, 1}});
WK_TRAP(LongOddReal, {"rfft", {2049}}, {"irfft", {4099}}, {"rfft", {16385}},
        {"rfft", {1025}, 3, true}, {"irfft", {2, 2049}}, {"rfft", {1021}},
        {"irfft", {509}, 3, true});
WK_TRAP(InverseRealOverwritesInput, {"irfft", {6, 8}}, {"irfft", {3, 4, 5}}, {"irfft", {16384}});

TEST(VkFftTest, RealRowsStayApart) {
  const FftCase c{"rfft", {64}, 4};
  const Tensor clean = Noise(c.input());
  Tensor x = clean;
  x.mutable_values<float>()[3] = NAN;
  x.mutable_values<float>()[2 * 64 + 3] = 1e20F;
  const Tensor got = RunUnfused(c, x);
  const Tensor want = c.Expected(clean);
  for (const int row : {1, 3}) {
    for (int k = 33 * row; k < 33 * (row + 1); ++k)
      EXPECT_LT(std::abs(got.ComplexAt(k) - want.ComplexAt(k)), 1e-5);
  }
}

struct Spirv {
  uint32_t opcode;
  std::vector<uint32_t> operands;
};

// The instructions of the first shader that VkFFT makes for a transform, read from the cache.
std::vector<Spirv> FirstShaderOf(const TensorType& type) {
  constexpr uint32_t kMagic = 0x07230203;
  constexpr uint32_t kFunctionEnd = 56;
  const ScratchFolder cache;
  Must(Compile(GraphOf(type, [](Operand x) { return Fft(x); }), OpenTestDevice(cache.path()),
               {.fuse = false}));
  const std::string entry =
      Must(ReadFile(*std::filesystem::directory_iterator(cache.path()), 1 << 24));
  const size_t start =
      std::min(entry.find(reinterpret_cast<const char*>(&kMagic), 0, 4), entry.size());
  std::vector<uint32_t> words((entry.size() - start) / 4);
  std::memcpy(words.data(), &entry[start], 4 * words.size());
  std::vector<Spirv> code;
  for (size_t at = 5; (words.at(at) & 0xffff) != kFunctionEnd; at += words[at] >> 16)
    code.push_back({words[at] & 0xffff, {&words[at + 1], &words[at + (words[at] >> 16)]}});
  return code;
}

// Validation layers before 1.4 miss this.
TEST(VkFftCodeTest, SharedArraysHaveNoStride) {
  constexpr uint32_t kTypeArray = 28;
  constexpr uint32_t kDecorate = 71;
  constexpr uint32_t kArrayStride = 6;
  std::set<uint32_t> strided;
  std::set<uint32_t> sized;
  for (const auto& [opcode, operands] : FirstShaderOf({DType::kComplex64, {900}})) {
    if (opcode == kDecorate && operands[1] == kArrayStride) strided.insert(operands[0]);
    if (opcode == kTypeArray) sized.insert(operands[0]);
  }
  EXPECT_FALSE(strided.empty() || sized.empty());
  for (const uint32_t type : sized) EXPECT_FALSE(strided.contains(type));
}

TEST(VkFftCodeTest, TwiddlesComeFromTablesOnEveryDevice) {
  constexpr uint32_t kExtendedInstruction = 12;
  constexpr uint32_t kSine = 13;
  const std::vector<Spirv> code = FirstShaderOf({DType::kComplex64, {900}});
  EXPECT_GT(code.size(), 1000);
  EXPECT_TRUE(std::ranges::none_of(code, [](const Spirv& line) {
    return line.opcode == kExtendedInstruction && line.operands[3] == kSine;
  }));
}

TEST(VkFftTest, ABatchPastTheGridGoesInAFewSlices) {
  for (const FftCase& c : std::vector<FftCase>{
           {"rfft", {2050}, 65536}, {"irfft", {4098}, 70001}, {"fft", {64}, 1000003}}) {
    const Graph graph = GraphOf(c.input(), [&](Operand x) { return c.Apply(x); });
    const auto fft = std::get<Plan::LibraryFft>(
        Must(MakePlan(graph, InventedGpu(), {.fuse = false})).steps.back().work);
    EXPECT_LE(fft.slice, 65535) << c;
    EXPECT_GT(fft.slice, 1000) << c;
  }
}

TEST(VkFftTest, SlicesAndWhatIsLeftOverAreEachTransformed) {
  DeviceLimits limits = TestDevice().info().limits;
  limits.max_groups = 70;
  for (const FftCase& c :
       std::vector<FftCase>{{"rfft", {2050}, 151}, {"irfft", {34}, 151}, {"ifft", {5, 3}, 151}}) {
    const Tensor x = Noise(c.input());
    const Graph graph = GraphOf(c.input(), [&](Operand input) { return c.Apply(input); });
    EXPECT_LT(RelativeError(RunOnDevice(graph, {{"x", x}}, false, limits).at("y"), c.Expected(x)),
              1e-6)
        << c;
  }
}

TEST(VkFftTest, ImaginaryEndBinsDoNotLeak) {
  for (const FftCase& c : std::vector<FftCase>{
           {"irfft", {34}}, {"irfft", {35}}, {"irfft", {2051}}, {"irfft", {4, 34}}}) {
    const Tensor clean = Noise(c.input());
    Tensor x = clean;
    const int64_t bins = x.shape().back();
    // On row 0 alone, which in two dimensions is its own mirror image.
    x.mutable_values<std::complex<float>>()[0].imag(1e6);
    if (c.lengths.back() % 2 == 0) x.mutable_values<std::complex<float>>()[bins - 1].imag(1e6);
    EXPECT_LT(RelativeError(RunUnfused(c, x), c.Expected(clean)), 1e-6) << c;
  }
}

// Other tensors are alive around the transform, and would push a less careful plan to an offset.
TEST(VkFftTest, BuffersMayStartAtAnOffsetAndEndWithTheirData) {
  Stream stream(TestDevice());
  for (const FftCase& c : {FftCase{"irfft", {16384}, 2}, {"rfft", {16384}, 2}}) {
    const Tensor want = c.Expected(Noise(c.input()));
    const auto at_offset = [](const TensorType& type) {
      return Must(Must(DeviceTensor::Allocate(TestDevice(), {DType::kUint8, {type.bytes() + 512}}))
                      .View(type, {}, 512));
    };
    Executable job = Must(Compile(GraphOf(c.input(), [&](Operand x) { return c.Apply(x); }),
                                  TestDevice(), {.fuse = false}));
    const DeviceTensor x = at_offset(c.input());
    const DeviceTensor y = at_offset(job.plan().signature.outputs.at("y"));
    RequireOk(stream.Upload(Noise(c.input()), x));
    RequireOk(job.Enqueue(stream, {{"x", x}}, {{"y", y}}));
    EXPECT_LT(RelativeError(Must(stream.Download(y)), want), 1e-6) << c;
  }
}

TEST(VkFftTest, EqualTransformsOfOtherBuffersShareACommandBuffer) {
  const FftCase c{"fft", {32}};
  Graph graph;
  for (const char* name : {"a", "b"}) graph.Output(name, c.Apply(graph.Input({name})));
  const TensorMap inputs = {{"a", Noise(c.input(), 1)}, {"b", Noise(c.input(), 2)}};
  for (const auto& [name, got] : RunOnDevice(graph, inputs, false)) {
    EXPECT_LT(RelativeError(got, c.Expected(inputs.at(name))), 1e-6) << name;
  }
}

TEST(VkFftTest, TwoInverseRealTransformsEachGetTheirOwnScratch) {
  const FftCase c{"irfft", {6, 8}};
  Graph graph;
  const Operand input = graph.Input({"x"});
  graph.Output("backward", Irfft2d(input));
  graph.Output("forward", Irfft2d(input, {.norm = "forward"}) / 48);
  const Tensor x = Noise(c.input());
  for (const auto& [name, got] : RunOnDevice(graph, {{"x", x}}, false))
    EXPECT_LT(RelativeError(got, c.Expected(x)), 1e-6) << name;
}

// VkFFT's own ways to do these (omitted axes, zero padding, convolution) are each wrong somewhere.
TEST(VkFftTest, InverseOverOuterAxesOnly) {
  const FftCase c{"ifft", {12}, 10};
  const Tensor x = Noise(c.input());
  const Graph graph = GraphOf(
      c.input(), [](Operand input) { return Transpose(Ifft(Transpose(input), {.axes = {0}})); });
  EXPECT_LT(RelativeError(RunOnDevice(graph, {{"x", x}}, false).at("y"), c.Expected(x)), 1e-6);
}

TEST(VkFftTest, LongRealTransformIsPaddedWithZeros) {
  const FftCase c{"rfft", {32768}, 1};
  const Tensor x = Noise({DType::kFloat32, {1, 9000}});
  Tensor padded(c.input());
  std::copy(x.bytes().begin(), x.bytes().end(), padded.mutable_bytes().begin());
  const Graph graph = GraphOf(x.type(), [&](Operand input) { return c.Apply(input); });
  EXPECT_LT(RelativeError(RunOnDevice(graph, {{"x", x}}, false).at("y"), c.Expected(padded)), 1e-6);
}

TEST(VkFftTest, ConvolutionAtAPrimeLengthWithASharedKernel) {
  const FftCase forward{"fft", {37}};
  const Tensor x = Noise(forward.input(), 1);
  const Tensor h = Noise({DType::kComplex64, {37}}, 2);
  Tensor product = forward.Expected(x);
  for (int64_t i = 0; auto& bin : product.mutable_values<std::complex<double>>())
    bin *= h.ComplexAt(i++ % 37);
  Graph graph;
  graph.Output("y", Ifft(Fft(graph.Input({"x"})) * graph.Input({"h"})));
  EXPECT_LT(RelativeError(RunOnDevice(graph, {{"x", x}, {"h", h}}, false).at("y"),
                          FftCase{"ifft", {37}}.Expected(product)),
            1e-6);
}

TEST(VkFftTest, PlansUnderAGermanLocaleAndLeavesItAlone) {
  const char* bundled = std::getenv("WAVEKILN_TEST_LOCALES");
  setenv("LOCPATH", bundled != nullptr ? bundled : WAVEKILN_TEST_LOCALES, 1);
  ASSERT_NE(std::setlocale(LC_ALL, "de_DE"), nullptr);
  const locale_t german = duplocale(LC_GLOBAL_LOCALE);
  for (const locale_t own : {german, LC_GLOBAL_LOCALE}) {
    uselocale(own);
    ASSERT_STREQ(std::localeconv()->decimal_point, ",");
    ExpectMatchesFftw({"ifft", {1000}}, false);
    ExpectMatchesFftw({"irfft", {60}}, true);
    EXPECT_EQ(uselocale(nullptr), own);
    EXPECT_STREQ(std::setlocale(LC_ALL, nullptr), "de_DE");
  }
  std::setlocale(LC_ALL, "C");
  freelocale(german);
}

// Bluestein's method submits work to the queue while it plans.
TEST(VkFftTest, ThreadsPlanAndRunAtOnce) {
  const Device& device = TestDevice();
  std::vector<std::jthread> threads;
  for (const int64_t length : {17, 19, 23, 29}) {
    const FftCase c{"fft", {length}};
    const Tensor x = Noise(c.input());
    threads.emplace_back([&device, c, x, want = c.Expected(x)] {
      Executable job =
          Must(Compile(GraphOf(c.input(), [](Operand input) { return Fft(input); }), device));
      for (int run = 0; run < 5; ++run)
        EXPECT_LT(RelativeError(Must(job.Run({{"x", x}})).at("y"), want), 1e-6);
    });
  }
}

TEST(LavapipeTest, LongFoldsGetPastTheLoopLimit) {
  for (const Shape& shape : {Shape{100000}, Shape{3000000}, Shape{70000, 40}}) {
    const Tensor ones = Must(Tensor::From(std::vector<float>(Elements(shape), 1), shape));
    const Graph graph = GraphOf(ones.type(), [](Operand x) { return Sum(x, {.axes = {0}}); });
    EXPECT_EQ(RunOnDevice(graph, {{"x", ones}}).at("y").values<float>().back(), shape[0]);
  }
}

TEST(LavapipeTest, AWidenedIntegerComparesWithAConstant) {
  const Tensor x(std::vector<int32_t>{1, -5, 100, INT32_MIN});
  const Graph graph =
      GraphOf(x.type(), [](Operand input) { return Cast(input, DType::kInt64) < 3; });
  EXPECT_TRUE(RunOnDevice(graph, {{"x", x}}).at("y") ==
              Tensor(std::vector{true, true, false, true}));
}

TEST(LavapipeTest, MoreWorkgroupsThanOneAxisHolds) {
  DeviceLimits limits = TestDevice().info().limits;
  limits.max_groups = 7;
  const Tensor x = Noise({DType::kInt32, {9001}});
  const Graph graph = GraphOf(x.type(), [](Operand input) { return -input; });
  EXPECT_TRUE(RunOnDevice(graph, {{"x", x}}, true, limits) == Must(Evaluate(graph, {{"x", x}})));
}

}  // namespace
}  // namespace wavekiln
