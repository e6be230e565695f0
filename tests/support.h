// What the C++ tests share.
#ifndef WAVEKILN_TESTS_SUPPORT_H_
#define WAVEKILN_TESTS_SUPPORT_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "wavekiln/wavekiln.h"

namespace wavekiln {

// Ends the process, since a test cannot go on without the value.
void RequireOk(const absl::Status& status);
template <typename T>
T Must(absl::StatusOr<T> result) {
  RequireOk(result.status());
  return *std::move(result);
}

// The message of an error, for matchers.
std::string ErrorOf(const absl::Status& status);
template <typename T>
std::string ErrorOf(const absl::StatusOr<T>& result) {
  return ErrorOf(result.status());
}

// WAVEKILN_DEVICE, or else Vulkan's best.
std::string TestSelector();
// With poisoned outputs, and with any finding of the validation layer fatal.
Device OpenTestDevice(const std::string& cache_folder = "");
const Device& TestDevice();

// A roomy GPU that exists only on paper.
DeviceLimits InventedGpu();

// 1, or for a longer search with the seeded tests, the value of WAVEKILN_TEST_ROUNDS.
int TestRounds();

// A graph with one input, x, and one output, y.
template <typename Function>
Graph GraphOf(const TensorType& type, Function function) {
  Graph graph;
  graph.Output("y", function(graph.Input("x", type.dtype, {type.shape.begin(), type.shape.end()})));
  return graph;
}

TensorMap RunOnDevice(const Graph& graph, const TensorMap& inputs, bool fuse = true,
                      const DeviceLimits& limits = TestDevice().info().limits);

// The kind of each step.
std::vector<std::string> KindsOf(const Plan& plan);

class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_TESTS_SUPPORT_H_
