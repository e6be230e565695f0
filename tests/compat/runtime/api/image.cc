#include "wavekiln/runtime/api/image.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOnDevice, Image) {
  std::array<float, 4> pixels = {1, 2, 3, 4};
  const ImageSize size = {.width = 2, .height = 2};
  const auto image = Must(Image<float>::CopyOf(
      stream, HostImage<float>{.pixels = pixels.data(), .size = size, .pitch = 8}));
  EXPECT_TRUE(image.size() == size && image.width() == image.height() && image.pitch() >= 8);
  Must(Must(image.Region({.x = 1, .y = 0, .width = 1, .height = 2})).Set(stream, 9));
  Image<float> copy;
  Must(Image<float>::CopyOf(stream, image)).swap(copy);
  Must(copy.CopyTo(stream, pixels.data(), 8));
  EXPECT_EQ(pixels, (std::array<float, 4>{1, 9, 3, 9}));

  auto rgba = Must(Image<float, 4>::Create(device, 1, 1));
  Must(rgba.CopyFrom(stream, pixels.data()));
  Expect(rgba, {1, 9, 3, 9});
  EXPECT_EQ(rgba.data().shape(), (Shape{1, 1, 4}));
}

}  // namespace wavekiln::released
