#include "wavekiln/runtime/device_limits.h"

#include "wavekiln/runtime/plan.h"
#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, DeviceLimits) {
  DeviceLimits limits = {.max_binding_bytes = 1024,
                         .binding_alignment = 64,
                         .max_bindings = 8,
                         .shared_bytes = 32768,
                         .max_threads = 256,
                         .max_groups = 65535,
                         .subgroup_size = 64,
                         .max_loop_iterations = 1 << 20,
                         .float64 = true,
                         .int64 = true,
                         .storage8 = true,
                         .storage16 = true};
  EXPECT_FALSE(MakePlan(Negation(), limits, {.sizes = {{"n", 257}}}).ok());
  limits.max_binding_bytes = DeviceLimits().max_binding_bytes;
  EXPECT_TRUE(MakePlan(Negation(), limits, {.sizes = {{"n", 257}}}).ok());
}

}  // namespace wavekiln::released
