#include "wavekiln/runtime/stream.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOnDevice, Stream) {
  Stream other(stream.device());
  const std::array<float, 4> source = {5, 6, 7, 8};
  Must(stream.Upload(source.data(), 0, x));
  Must(other.Wait(Must(stream.RecordEvent())));
  std::array<float, 4> target = {};
  Must(other.Download(x, target.data(), 0));
  const Event event = Must(other.RecordEvent());
  Must(event.Synchronize());
  EXPECT_TRUE(Must(event.IsDone()));
  EXPECT_EQ(target, source);
  Must(other.Synchronize());
}

}  // namespace wavekiln::released
