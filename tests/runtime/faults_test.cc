// Each call that can fail does so in turn. Objects that are left on a device when it closes are
// findings of the validation layer, and so are fatal.

#include "wavekiln/graph/status.h"
#include "wavekiln/tests/runtime/faulty_vulkan.h"
#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

// A shader with a constant, and a VkFFT plan with a table; from the host, and on a stream.
absl::Status WholeLife(const std::string& cache) {
  WK_ASSIGN_OR_RETURN(
      const Device device,
      Device::Open({.validate = true,
                    .on_finding = [](const std::string& finding) { ADD_FAILURE() << finding; },
                    .cache_folder = cache}));
  Graph graph;
  graph.Output("y", Fft(graph.Input("x", DType::kComplex128, {2}) *
                        Constant(graph, Tensor(std::vector{1.0, 2.0}))));
  const TensorMap inputs = {{"x", Noise({DType::kComplex128, {2}})}};
  WK_ASSIGN_OR_RETURN(Executable executable, Compile(graph, device, {.fuse = false}));
  WK_ASSIGN_OR_RETURN(const TensorMap results, executable.Run(inputs));
  EXPECT_LT(RelativeError(results.at("y"), Must(Evaluate(graph, inputs)).at("y")), 1e-15);

  Stream stream(device);
  WK_ASSIGN_OR_RETURN(const DeviceTensor x, stream.Upload(inputs.at("x")));
  WK_ASSIGN_OR_RETURN(const DeviceTensorMap outputs, executable.AllocateOutputs(stream));
  WK_RETURN_IF_ERROR(executable.Enqueue(stream, {{"x", x}}, outputs));
  WK_ASSIGN_OR_RETURN(const Tensor y, stream.Download(outputs.at("y")));
  EXPECT_TRUE(y == results.at("y"));
  return absl::OkStatus();
}

// Gives the functions that were struck. The last turn has no fault, and so opens a device again.
std::set<std::string> StrikeEach(Fault::Kind kind, absl::StatusCode code) {
  const ScratchFolder cache;
  RequireOk(WholeLife(cache.path()));
  std::set<std::string> struck;
  for (int turn = 0;; ++turn) {
    const Fault fault(kind, turn);
    SCOPED_TRACE(turn);
    const absl::Status status = WholeLife(cache.path());
    EXPECT_EQ(status.code(), fault.struck().empty() ? absl::StatusCode::kOk : code)
        << fault.struck() << ": " << status;
    if (fault.struck().empty()) return struck;
    struck.insert(fault.struck());
  }
}

TEST(FaultsTest, EachAllocationAndCreationFails) {
  EXPECT_EQ(StrikeEach(Fault::Kind::kMemory, absl::StatusCode::kResourceExhausted).size(), 16);
}

TEST(FaultsTest, TheDeviceIsLostInEachSubmitAndWait) {
  EXPECT_THAT(StrikeEach(Fault::Kind::kLoss, absl::StatusCode::kUnavailable),
              testing::IsSupersetOf({"vkQueueSubmit", "vkWaitForFences"}));
}

}  // namespace
}  // namespace wavekiln
