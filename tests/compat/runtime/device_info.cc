#include "wavekiln/runtime/device_info.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, DeviceInfo) {
  const DeviceInfo last = Must(ListAllDevices()).back();
  EXPECT_TRUE(last.name == "cpu" && last.kind == DeviceKind::kCpu &&
              last.limits.backend == Backend::kCpu);
  const Device device = Must(Device::Open(DeviceOptions{.selector = "cpu", .threads = 2}));
  Must(device.SetThreads(device.threads() + 1));
  EXPECT_EQ(device.threads(), 3);
  EXPECT_EQ(device.counters(), DeviceCounters());

  float value = 2;
  ExpectNear(Must(Stream(device).Download(Must(DeviceTensor::Borrow(device, &value, {})))), {2});
}

}  // namespace wavekiln::released
