#include "wavekiln/runtime/device.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, Device) {
  const std::vector<DeviceInfo> devices = Must(ListDevices());
  const DeviceInfo& best = devices[Must(ChooseDevice(devices, ""))];
  const Device device =
      Must(Device::Open({.selector = std::to_string(best.index),
                         .validate = true,
                         .on_finding = [](const std::string& finding) { FAIL() << finding; },
                         .cache_folder = ""}));
  EXPECT_EQ(device.info().name + device.info().driver, best.name + best.driver);
  EXPECT_TRUE(best.memory_bytes > 0 && best.limits.max_threads >= 128);
  EXPECT_EQ(device.counters(),
            (DeviceCounters{.allocations = 0, .pipelines = 0, .compilations = 0}));

  using enum DeviceKind;
  std::vector<DeviceInfo> invented(5);
  for (int i = 0; const DeviceKind kind : {kSoftware, kOther, kVirtual, kDiscrete, kIntegrated})
    invented[i++].kind = kind;
  EXPECT_EQ(Must(ChooseDevice(invented, "")), 3);
  EXPECT_TRUE(invented[0].is_software());
}

}  // namespace wavekiln::released
