#include <numeric>

#include "wavekiln/tests/oracle.h"
#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

template <typename T, int kChannels>
std::vector<T> PixelsOf(Stream& stream, const Image<T, kChannels>& image) {
  std::vector<T> pixels(image.data().elements());
  RequireOk(image.CopyTo(stream, pixels.data()));
  return pixels;
}

TEST(ImageTest, EmptyMovedAndSwapped) {
  Image<int32_t> empty;
  EXPECT_EQ(empty.size(), ImageSize{});
  EXPECT_EQ(empty.pitch(), 0);
  Image<int32_t> image = Must(Image<int32_t>::Create(TestDevice(), 5, 3));
  EXPECT_GE(image.pitch(), 20);
  EXPECT_EQ(image.pitch() % 4, 0);
  image.swap(empty);
  EXPECT_EQ(image.width(), 0);
  image = std::move(empty);
  EXPECT_EQ(image.size(), (ImageSize{5, 3}));

  Stream stream(TestDevice());
  EXPECT_EQ(Must(Image<int32_t>::CopyOf(stream, Image<int32_t>())).pitch(), 0);
  EXPECT_THAT(ErrorOf(Image<int32_t>::Create(TestDevice(), -1, 3)), HasSubstr("-1 x 3"));
  EXPECT_THAT(ErrorOf(image.Region({3, 0, 3, 1})), HasSubstr("not inside the image of 5 x 3"));
}

TEST(ImageTest, PixelsAndEquality) {
  Stream stream(TestDevice());
  using Colour = Image<uint8_t, 3>;
  Colour image = Must(Colour::Create(TestDevice(), 5, 3));
  RequireOk(image.Set(stream, {1, 2, 3}));
  const Colour copy = Must(Colour::CopyOf(stream, image));
  EXPECT_TRUE(Must(image.Equals(stream, copy)));
  RequireOk(image.SetPixel(stream, 4, 1, {1, 2, 9}));
  EXPECT_THAT(Must(image.PixelAt(stream, 4, 1)), ElementsAre(1, 2, 9));
  EXPECT_THAT(Must(image.PixelAt(stream, 3, 1)), ElementsAre(1, 2, 3));
  EXPECT_FALSE(Must(image.Equals(stream, copy)));
  EXPECT_TRUE(
      Must(Must(image.Region({0, 0, 4, 3})).Equals(stream, Must(copy.Region({1, 0, 4, 3})))));
  EXPECT_FALSE(Must(image.Equals(stream, Colour())));
  EXPECT_TRUE(Must(Colour().Equals(stream, Colour())));
  EXPECT_THAT(ErrorOf(image.PixelAt(stream, 5, 0)), HasSubstr("not inside"));
}

TEST(ImageTest, CopiesAreDeepAndHostsKeepTheirOwnPitch) {
  Stream stream(TestDevice());
  const std::vector<int32_t> host = {1, 2, -1, 3, 4};
  Image<int32_t> first =
      Must(Image<int32_t>::CopyOf(stream, HostImage<int32_t>{host.data(), {2, 2}, 12}));
  const Image<int32_t> second = Must(Image<int32_t>::CopyOf(stream, first));
  RequireOk(first.Set(stream, 7));
  EXPECT_THAT(PixelsOf(stream, first), Each(7));

  std::vector<int32_t> back(6, 9);
  RequireOk(second.CopyTo(stream, back.data(), 16));
  EXPECT_THAT(back, ElementsAre(1, 2, 9, 9, 3, 4));
  EXPECT_THAT(ErrorOf(second.CopyTo(stream, back.data(), 4)), HasSubstr("pitch is 4 bytes"));
}

template <typename T, int kChannels>
void ExpectOnlyTheRegionChanges() {
  Stream stream(TestDevice());
  const auto image = Must(Image<T, kChannels>::Create(TestDevice(), 7, 5));
  const DeviceTensor all =
      Must(image.data().View({DTypeOf<T>(), {image.data().extent_bytes() / SizeOf(DTypeOf<T>())}}));
  RequireOk(eager::Set(stream, 99, all));

  auto region = Must(image.Region({1, 1, 3, 2}));
  typename Image<T, kChannels>::Pixel color{};
  std::iota(reinterpret_cast<T*>(&color), reinterpret_cast<T*>(&color + 1), 1);
  RequireOk(region.Set(stream, color));
  RequireOk(eager::Mul(stream, region, 2, region));

  std::vector<T> want(all.elements(), 99);
  for (const int64_t y : {1, 2}) {
    for (int i = 0; i < 3 * kChannels; ++i)
      want[y * image.pitch() / sizeof(T) + kChannels + i] = 2 * (1 + i % kChannels);
  }
  EXPECT_TRUE(Must(stream.Download(all)) == Tensor(want));
}

TEST(ImageTest, PaddingAndPixelsOutsideARegionAreNeverWritten) {
  ExpectOnlyTheRegionChanges<int32_t, 1>();
  ExpectOnlyTheRegionChanges<uint8_t, 3>();
  ExpectOnlyTheRegionChanges<int16_t, 1>();
  ExpectOnlyTheRegionChanges<float, 4>();
}

TEST(ImageTest, Fft2dReadsAndWritesRegions) {
  using Spectrum = Image<std::complex<float>>;
  Stream stream(TestDevice());
  const FftCase fft = {"fft", {6, 10}, 1};
  const Tensor x = Noise(fft.input());
  Spectrum image = Must(Spectrum::Create(TestDevice(), 30, 9));
  Spectrum from = Must(image.Region({1, 2, 10, 6}));
  const Spectrum to = Must(image.Region({13, 0, 10, 6}));
  RequireOk(from.CopyFrom(stream, x.values<std::complex<float>>().data()));
  RequireOk(Compute(stream, from, to, [](Operand pixels) { return Fft2d(pixels); }));
  EXPECT_LT(RelativeError(Must(Tensor::From(PixelsOf(stream, to), x.shape())), fft.Expected(x)),
            1e-6);
}

}  // namespace
}  // namespace wavekiln
