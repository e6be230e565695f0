// Each public header has a program here, at its own path, that uses it as a release had it. Later
// releases must pass them unchanged: add to them, but never edit or remove a line. So they use
// nothing of the other tests, and this is all that they share.
#ifndef WAVEKILN_TESTS_COMPAT_RELEASED_H_
#define WAVEKILN_TESTS_COMPAT_RELEASED_H_

#include <gtest/gtest.h>
#include <unistd.h>

#include <complex>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "wavekiln/graph/host.h"
#include "wavekiln/ops/arithmetic.h"
#include "wavekiln/ops/constant.h"
#include "wavekiln/runtime/stream.h"

namespace wavekiln::released {

inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}
template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

using Flat = std::initializer_list<std::complex<double>>;

inline void ExpectNear(const Tensor& got, Flat want, const SourceLocation& at = {}) {
  const testing::ScopedTrace trace(at.file.c_str(), at.line, "");
  ASSERT_EQ(got.elements(), std::ssize(want));
  for (int64_t i = 0; const std::complex<double> value : want) {
    const bool is_whole = !IsFloating(got.dtype());
    EXPECT_LE(std::abs(got.ComplexAt(i) - value), is_whole ? 0 : 2e-6 * (1 + std::abs(value)))
        << "element " << i << " is " << got.ComplexAt(i);
    ++i;
  }
}

// y = -x, for float32[n].
inline Graph Negation() {
  Graph graph;
  graph.Output("y", -graph.Input("x", DType::kFloat32, {"n"}));
  return graph;
}

struct TemporaryFile {
  explicit TemporaryFile(const std::string& name)
      : path(testing::TempDir() + "wavekiln-" + std::to_string(getpid()) + "-" + name) {}
  ~TemporaryFile() { std::filesystem::remove(path); }

  std::filesystem::path path;
};

// The expected values are NumPy's and SciPy's, or follow from the op's definition.
struct ReleasedOps : testing::Test {
  template <typename T>
  Operand Of(const std::vector<T>& values, const Shape& shape) {
    return Constant(graph, Must(Tensor::From(values, shape)));
  }

  void Expect(Operand result, Flat want, const SourceLocation& at = {}) {
    const std::string name = std::to_string(at.line);
    graph.Output(name, result);
    ExpectNear(Must(Evaluate(graph, {}, {.outputs = {name}})).at(name), want, at);
  }

  Graph graph;
  const Operand x = Of<double>({1, -2, 3, 4}, {4});
  const Operand m = Of<double>({1, -2, 3, 4}, {2, 2});
  const Operand cube = Of<double>({1, -2, 3, 4}, {1, 2, 2});
  const Operand y = Of<double>({2, 2, -1, 4}, {4});
  const Operand z = Of<std::complex<double>>({{1, 2}, {0, -1}, 3, {2, -1}}, {4});
  const Operand i = Of<int16_t>({7, -3, 100, 5}, {4});
  const Operand u = Of<uint32_t>({1, 2, 3, 4}, {4});
};

struct ReleasedOnDevice : testing::Test {
  ReleasedOnDevice() { Must(stream.Synchronize()); }

  void Expect(const DeviceTensor& result, Flat want, const SourceLocation& at = {}) {
    ExpectNear(Must(stream.Download(result)), want, at);
  }

  const Device device = Must(Device::Open({.validate = true, .cache_folder = ""}));
  Stream stream{device};
  const DeviceTensor x = Must(stream.Upload(Tensor(std::vector<float>{1, -2, 3, 4})));
};

}  // namespace wavekiln::released

#endif  // WAVEKILN_TESTS_COMPAT_RELEASED_H_
