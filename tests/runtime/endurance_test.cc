// Many threads, runs and shapes.

#include <malloc.h>

#include <thread>

#include "wavekiln/graph/files.h"
#include "wavekiln/runtime/vulkan/driver/disk_cache.h"
#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
extern "C" size_t __sanitizer_get_current_allocated_bytes();
int64_t HeapBytes() { return static_cast<int64_t>(__sanitizer_get_current_allocated_bytes()); }
#else
int64_t HeapBytes() { return static_cast<int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd); }
#endif

TEST(EnduranceTest, EightThreadsCompileAndRunAtOnce) {
  const ScratchFolder cache;
  const Device device = OpenTestDevice(cache.path());
  std::vector<std::jthread> threads;
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([&device, i] {
      const TensorType type = {DType::kComplex64, {3, 4 + i / 4}};
      const Graph graph = GraphOf(type, [](Operand x) { return Abs2(Fft(x)); });
      Executable executable = Must(Compile(graph, device, {.fuse = i % 2 == 0}));
      for (int seed = 0; seed < 20; ++seed) {
        const TensorMap inputs = {{"x", Noise(type, 20 * i + seed)}};
        EXPECT_LT(RelativeError(Must(executable.Run(inputs)).at("y"),
                                Must(Evaluate(graph, inputs)).at("y")),
                  1e-6);
      }
    });
  }
}

// These two have no validation layer, since that keeps records of its own.
TEST(EnduranceTest, MemoryIsFlatOverTenThousandRuns) {
  const TensorType type = {DType::kFloat32, {64}};
  const Device device = Must(Device::Open({.selector = TestSelector(), .cache_folder = ""}));
  Executable executable = Must(Compile(GraphOf(type, [](Operand x) { return x + 1; }), device));
  Stream stream(device);
  const auto run = [&](int count) {
    for (int i = 0; i < count; ++i) {
      Must(executable.Run({{"x", Tensor(type)}}));
      RequireOk(executable.Enqueue(stream, {{"x", Must(stream.Upload(Tensor(type)))}},
                                   Must(executable.AllocateOutputs(stream))));
    }
    RequireOk(stream.Synchronize());
    return HeapBytes();
  };
  const int64_t warm = run(100);
  EXPECT_LT(run(10000) - warm, 300000);
}

TEST(EnduranceTest, MemoryIsFlatOverAThousandShapes) {
  Stream stream(Must(Device::Open({.selector = TestSelector(), .cache_folder = ""})));
  const auto run = [&](int64_t first, int64_t last) {
    for (int64_t size = first; size < last; ++size) {
      const DeviceTensor x = Must(stream.Upload(Tensor(TensorType{DType::kInt32, {size}})));
      RequireOk(Compute(stream, x, x, [](Operand same) { return -same; }));
    }
    RequireOk(stream.Synchronize());
    return HeapBytes();
  };
  const int64_t full = run(1000, 1300);
  EXPECT_LT(run(1300, 2000), full + full / 10);
}

TEST(EnduranceTest, TheDiskCacheKeepsWhatIsInUseAndStaysWithinItsBound) {
  const ScratchFolder folder;
  RequireOk(WriteFile(folder.path() / "not ours", "kept"));
  const vulkan::DiskCache cache(folder.path(), 16000);
  for (int i = 0; i < 100; ++i) {
    cache.Keep(std::to_string(i), std::string(1000, 'x'));
    EXPECT_TRUE(cache.Find("0"));
  }
  EXPECT_LE(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 17);
  EXPECT_TRUE(ReadableSize(folder.path() / "not ours").ok());
}

}  // namespace
}  // namespace wavekiln
