// Every cell of clFFT's layout table, against FFTW.

#include "wavekiln/tests/oracle.h"
#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

using enum FftLayout;
using enum FftDirection;
using testing::AllOf;
using testing::HasSubstr;

struct Cell {
  FftLayout input;
  FftLayout output;
  bool in_place;
};

const std::vector<Cell> kAllowed = {
    {kComplexInterleaved, kComplexInterleaved, false},
    {kComplexInterleaved, kComplexInterleaved, true},
    {kComplexPlanar, kComplexPlanar, false},
    {kComplexPlanar, kComplexPlanar, true},
    {kComplexInterleaved, kComplexPlanar, false},
    {kComplexPlanar, kComplexInterleaved, false},
    {kReal, kHermitianInterleaved, false},
    {kReal, kHermitianInterleaved, true},
    {kHermitianInterleaved, kReal, false},
    {kHermitianInterleaved, kReal, true},
    {kReal, kHermitianPlanar, false},
    {kHermitianPlanar, kReal, false},
};

bool IsPlanar(FftLayout layout) { return layout == kComplexPlanar || layout == kHermitianPlanar; }

// Buffers on the host, packed by hand. Rows are `row` elements apart, and elements `step`.
template <typename T>
struct Packed {
  T& Part(int64_t element, int part) {
    const int64_t position = element / shape.back() * row + element % shape.back() * step;
    return IsPlanar(layout) ? buffers[part][position]
                            : buffers[0][layout == kReal ? position : 2 * position + part];
  }
  void Fill(const Tensor& x) {
    for (int64_t i = 0; i < x.elements(); ++i) {
      if (layout != kReal) Part(i, 1) = static_cast<T>(x.ComplexAt(i).imag());
      Part(i, 0) = static_cast<T>(x.ComplexAt(i).real());
    }
  }
  Tensor Values() {
    std::vector<std::complex<T>> values(Elements(shape));
    for (int64_t i = 0; i < std::ssize(values); ++i)
      values[i] = {Part(i, 0), layout == kReal ? 0 : Part(i, 1)};
    return Must(Tensor::From(values, shape));
  }
  FftBuffers Upload(Stream& stream) const {
    FftBuffers uploaded;
    for (const std::vector<T>& buffer : buffers)
      uploaded.push_back(Must(stream.Upload(Tensor(buffer))));
    return uploaded;
  }
  void Download(Stream& stream, const FftBuffers& from) {
    for (size_t i = 0; i < from.size(); ++i)
      RequireOk(stream.Download(from[i], buffers[i].data(), 0));
    RequireOk(stream.Synchronize());
  }

  FftLayout layout;
  Shape shape;
  int64_t row = shape.back();
  int64_t step = 1;
  std::vector<std::vector<T>> buffers = std::vector(
      IsPlanar(layout) ? 2 : 1, std::vector<T>(Elements(shape) / shape.back() * row *
                                                   (IsPlanar(layout) || layout == kReal ? 1 : 2),
                                               77));
};

template <typename T>
void ExpectCell(const Cell& cell, const Shape& lengths) {
  const bool is_double = std::is_same_v<T, double>;
  FftPlanBuilder builder;
  builder.precision(is_double ? FftPrecision::kDouble : FftPrecision::kSingle)
      .dims({lengths.rbegin(), lengths.rend()})
      .batch_size(3)
      .input_layout(cell.input)
      .output_layout(cell.output);
  const FftPlan plan = Must(cell.in_place ? builder.BakeInPlace(TestDevice())
                                          : builder.BakeOutOfPlace(TestDevice()));
  const int64_t baked = TestDevice().counters().pipelines;

  Stream stream(TestDevice());
  for (const FftDirection direction : {kForward, kBackward}) {
    const char* kind = cell.input == kReal     ? "rfft"
                       : cell.output == kReal  ? "irfft"
                       : direction == kForward ? "fft"
                                               : "ifft";
    const FftCase fft = {kind, lengths, 3, is_double};
    const Tensor x = Noise(fft.input());
    const Tensor want = fft.Expected(x);
    const auto row = [&](FftLayout layout, int64_t size) {
      return layout == kReal && cell.in_place ? size / 2 * 2 + 2 : size;
    };
    Packed<T> input{cell.input, x.shape(), row(cell.input, x.shape().back())};
    Packed<T> output{cell.output, want.shape(), row(cell.output, want.shape().back())};
    input.Fill(x);
    const FftBuffers from = input.Upload(stream);
    const FftBuffers to = cell.in_place ? from : output.Upload(stream);
    RequireOk(cell.in_place ? plan.Enqueue(stream, direction, from)
                            : plan.Enqueue(stream, direction, from, to));
    output.Download(stream, to);
    EXPECT_LT(RelativeError(output.Values(), want), fft.tolerance()) << fft;
    input.Download(stream, from);
    EXPECT_TRUE(cell.in_place || RelativeError(input.Values(), x) == 0)
        << "the input was overwritten";
  }
  EXPECT_EQ(TestDevice().counters().pipelines, baked);
}

class LayoutTableTest : public testing::TestWithParam<size_t> {};

TEST_P(LayoutTableTest, MatchesFftwInEachRank) {
  const Cell& cell = kAllowed[GetParam()];
  ExpectCell<float>(cell, {24});
  ExpectCell<double>(cell, {17});
  ExpectCell<float>(cell, {4, 9});
  ExpectCell<float>(cell, {3, 5, 8});
}

INSTANTIATE_TEST_SUITE_P(Cells, LayoutTableTest, testing::Range<size_t>(0, kAllowed.size()));

TEST(FftPlanTest, EveryOtherCellSaysWhatIsNeeded) {
  for (int i = 0; i < 50; ++i) {
    const Cell cell = {static_cast<FftLayout>(i % 5), static_cast<FftLayout>(i / 5 % 5), i >= 25};
    const auto same = [&](const Cell& c) {
      return c.input == cell.input && c.output == cell.output && c.in_place == cell.in_place;
    };
    if (std::ranges::any_of(kAllowed, same)) continue;
    const FftPlanBuilder builder =
        FftPlanBuilder().dims({8}).input_layout(cell.input).output_layout(cell.output);
    EXPECT_THAT(ErrorOf(cell.in_place ? builder.BakeInPlace(TestDevice())
                                      : builder.BakeOutOfPlace(TestDevice())),
                HasSubstr("needs"))
        << i;
  }
}

TEST(FftPlanTest, StridesDistancesAndScales) {
  const FftPlan plan = Must(FftPlanBuilder()
                                .dims({6, 4})
                                .batch_size(3)
                                .input_strides({2, 13})
                                .input_distance(52)
                                .output_strides({1, 7})
                                .forward_scale(0.5)
                                .backward_scale(12)
                                .BakeOutOfPlace(TestDevice()));
  Stream stream(TestDevice());
  for (const auto& [direction, kind, scale] :
       {std::tuple(kForward, "fft", 0.5F), {kBackward, "ifft", 12.0F * 24}}) {
    const FftCase fft = {kind, {4, 6}};
    Tensor x = Noise(fft.input());
    Packed<float> input{kComplexInterleaved, x.shape(), 13, 2};
    Packed<float> output{kComplexInterleaved, x.shape(), 7};
    input.Fill(x);
    const FftBuffers to = output.Upload(stream);
    RequireOk(plan.Enqueue(stream, direction, input.Upload(stream), to));
    output.Download(stream, to);
    for (float& part : x.mutable_values<float>()) part *= scale;
    EXPECT_LT(RelativeError(output.Values(), fft.Expected(x)), 1e-6);
    EXPECT_EQ(std::ranges::count(output.buffers[0], 77), 2 * 12)
        << "the gaps must stay as they were";
  }
}

TEST(FftPlanTest, WrongBuffersAndSettingsSayWhatIsNeeded) {
  Stream stream(TestDevice());
  const FftPlan plan = Must(FftPlanBuilder().dims({8}).batch_size(4).BakeInPlace(TestDevice()));
  const auto room = [](DType dtype, int64_t size) {
    return Must(DeviceTensor::Allocate(TestDevice(), {dtype, {size}}));
  };
  const DeviceTensor right = room(DType::kComplex64, 32);
  EXPECT_EQ(plan.input_bytes(), 256);
  EXPECT_THAT(ErrorOf(plan.Enqueue(stream, kForward, {room(DType::kComplex64, 31)})),
              AllOf(HasSubstr("256 bytes for a batch of 4"), HasSubstr("248")));
  EXPECT_THAT(ErrorOf(plan.Enqueue(stream, kForward, {room(DType::kComplex128, 32)})),
              HasSubstr("complex64"));
  EXPECT_THAT(ErrorOf(plan.Enqueue(stream, kForward, {right, right})), HasSubstr("not 2"));
  EXPECT_THAT(ErrorOf(plan.Enqueue(stream, kForward, {right}, {right})), HasSubstr("in place"));
  EXPECT_THAT(ErrorOf(FftPlanBuilder().dims({4, 0}).BakeInPlace(TestDevice())),
              HasSubstr("[4, 0]"));
  EXPECT_THAT(ErrorOf(FftPlanBuilder().dims({4, 4}).input_strides({1}).BakeInPlace(TestDevice())),
              HasSubstr("input_strides"));
}

}  // namespace
}  // namespace wavekiln
