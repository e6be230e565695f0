#include "wavekiln/tests/support.h"

#include <cstdlib>
#include <iostream>

#include "absl/strings/str_cat.h"

namespace wavekiln {

void RequireOk(const absl::Status& status) {
  if (status.ok()) return;
  ADD_FAILURE() << status;
  std::cout.flush();
  std::abort();
}

std::string ErrorOf(const absl::Status& status) {
  return status.ok() ? "no error" : absl::StrCat(status.message());
}

std::string TestSelector() {
  const char* selector = std::getenv("WAVEKILN_DEVICE");
  return selector == nullptr ? "vulkan" : selector;
}

Device OpenTestDevice(const std::string& cache_folder) {
  return Must(Device::Open(
      {.selector = TestSelector(),
       .validate = true,
       .on_finding = [](const std::string& finding) { RequireOk(absl::InternalError(finding)); },
       .cache_folder = cache_folder}));
}

namespace {

// Closes the device before the process ends, so that objects left on it are findings too.
class SharedDevice : public testing::Environment {
 public:
  void TearDown() override { device.reset(); }
  std::optional<Device> device;
};

auto* const shared =
    static_cast<SharedDevice*>(testing::AddGlobalTestEnvironment(new SharedDevice));

}  // namespace

const Device& TestDevice() {
  if (!shared->device) shared->device = OpenTestDevice();
  return *shared->device;
}

DeviceLimits InventedGpu() {
  return {.max_binding_bytes = int64_t{1} << 31,
          .binding_alignment = 64,
          .max_bindings = 32,
          .shared_bytes = 49152,
          .max_threads = 1024,
          .float64 = true,
          .int64 = true,
          .storage8 = true,
          .storage16 = true};
}

int TestRounds() {
  const char* rounds = std::getenv("WAVEKILN_TEST_ROUNDS");
  return rounds == nullptr ? 1 : std::stoi(rounds);
}

TensorMap RunOnDevice(const Graph& graph, const TensorMap& inputs, bool fuse,
                      const DeviceLimits& limits) {
  Plan plan = Must(MakePlan(graph, limits, {.inputs = TypesOf(inputs), .fuse = fuse}));
  return Must(Must(Executable::Create(std::move(plan), TestDevice())).Run(inputs));
}

std::vector<std::string> KindsOf(const Plan& plan) {
  std::vector<std::string> kinds;
  kinds.reserve(plan.steps.size());
  for (const Plan::Step& step : plan.steps) kinds.push_back(step.kind);
  return kinds;
}

ScratchFolder::ScratchFolder() {
  std::string name = testing::TempDir() + "wavekiln-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) RequireOk(absl::InternalError("cannot make " + name));
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace wavekiln
