// Threads, forks, and the caller's memory.

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <fstream>
#include <thread>

#include "wavekiln/tests/support.h"
#include "wavekiln/tools/graphs/builtin.h"

namespace wavekiln {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Device CpuWith(int threads) {
  return Must(Device::Open({.selector = "cpu", .validate = true, .threads = threads}));
}

// Each kind of kernel, with enough work to share.
struct LargeJob {
  LargeJob() {
    const Operand x = graph.Input({"x"});
    graph.Output("map", Sin(Transpose(x)));
    graph.Output("sum", Sum(x * x * x));
    graph.Output("scan", CumSum(x, {1}));
    graph.Output("rows", Irfft(Rfft(x) * 2));
    graph.Output("added up", Welch(Reshape(x, {-1}), {.nperseg = 128}));
  }

  TensorMap RunOn(const Device& device) const {
    return Must(Must(Compile(graph, device, {.inputs = TypesOf(inputs)})).Run(inputs));
  }

  Graph graph;
  const TensorMap inputs = {{"x", Noise({DType::kFloat32, {301, 2000}})}};
};

// The state of each thread but this one, as a letter.
std::string OtherThreads() {
  std::string states;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string line;
    std::getline(std::ifstream(task.path() / "stat"), line);
    if (task.path().filename() != std::to_string(gettid()) && !line.empty())
      states += line[line.rfind(')') + 2];
  }
  return states;
}

bool HoldsInAForkedChild(absl::FunctionRef<bool()> check) {
  const pid_t child = fork();
  if (child == 0) _exit(check() ? 0 : 1);
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST(CpuDeviceTest, AnyNumberOfThreadsGivesTheSameBits) {
  const LargeJob job;
  const TensorMap alone = job.RunOn(CpuWith(1));
  for (const int threads : {2, 3, 16}) EXPECT_TRUE(job.RunOn(CpuWith(threads)) == alone) << threads;
}

TEST(CpuDeviceTest, WorkersRoundAsTheCallerDoes) {
  const LargeJob job;
  const TensorMap nearest = job.RunOn(CpuWith(4));
  std::fesetround(FE_TOWARDZERO);
  const TensorMap alone = job.RunOn(CpuWith(1));
  const TensorMap shared = job.RunOn(CpuWith(4));
  std::fesetround(FE_TONEAREST);
  EXPECT_TRUE(shared == alone && alone != nearest);
}

TEST(CpuDeviceTest, SeveralCallersShareTheWorkers) {
  const LargeJob job;
  const Device device = CpuWith(3);
  const TensorMap alone = job.RunOn(device);
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers)
    caller = std::jthread([&] { EXPECT_TRUE(job.RunOn(device) == alone); });
}

TEST(CpuDeviceTest, IdleWorkersSleep) {
  LargeJob().RunOn(CpuWith(3));
  const auto all_sleep = [] { return OtherThreads().find_first_not_of('S') == std::string::npos; };
  for (int tries = 0; tries < 10000 && !all_sleep(); ++tries) usleep(1000);
  EXPECT_TRUE(all_sleep());
  EXPECT_GE(OtherThreads().size(), 2);
}

TEST(CpuForkTest, AChildRunsSmallJobsAloneAndHiresItsOwnWorkers) {
  const LargeJob job;
  const Device device = CpuWith(3);
  const TensorMap parents = job.RunOn(device);
  EXPECT_TRUE(HoldsInAForkedChild([&] {
    const TensorMap clip = {{"audio", Noise({DType::kFloat32, {1600}})}};
    Must(Must(Compile(Must(LoadBuiltinGraph("logmel")), device, {.inputs = TypesOf(clip)}))
             .Run(clip));
    return OtherThreads().empty() && job.RunOn(device) == parents && OtherThreads().size() == 2;
  }));
}

TEST(CpuDeviceTest, TheNumberOfThreadsIsCheckedAndCanChange) {
  const Device device = CpuWith(5);
  EXPECT_EQ(device.threads(), 5);
  EXPECT_THAT(ErrorOf(device.SetThreads(-1)), HasSubstr("threads must be from 1"));
  RequireOk(device.SetThreads(7));
  EXPECT_EQ(device.threads(), 7);
}

TEST(CpuDeviceTest, BorrowedMemoryIsReadAndWrittenInPlace) {
  const Device device = CpuWith(1);
  Stream stream(device);
  std::vector<float> memory = {1, 2, 3, 4, 5, 6};
  const auto borrow = [&](int first, int64_t stride) {
    return Must(DeviceTensor::Borrow(device, &memory[first], {DType::kFloat32, {3}}, {stride}));
  };
  RequireOk(eager::Mul(stream, borrow(0, 2), 10, borrow(0, 2)));
  EXPECT_THAT(memory, ElementsAre(10, 2, 30, 4, 50, 6));
  EXPECT_EQ(device.counters().allocations, 0);
  // Overlap is found by address, although these were borrowed apart.
  RequireOk(eager::Add(stream, borrow(0, 1), 1, borrow(1, 1)));
  EXPECT_THAT(memory, ElementsAre(10, 11, 3, 31, 50, 6));
  EXPECT_THAT(ErrorOf(DeviceTensor::Borrow(device, reinterpret_cast<char*>(memory.data()) + 1,
                                           {DType::kFloat32, {2}})),
              HasSubstr("aligned"));
}

TEST(CpuDeviceTest, ARunAllocatesNothingForItsInputsAndOutputs) {
  const Device device = CpuWith(2);
  const TensorType type = {DType::kComplex64, {50, 64}};
  Must(Must(Compile(GraphOf(type, [](Operand x) { return Ifft(Fft(x) * 2); }), device))
           .Run({{"x", Noise(type)}}));
  EXPECT_EQ(device.counters(), DeviceCounters());
}

TEST(CpuDeviceTest, AFailedCheckLeavesEarlierResults) {
  Graph graph;
  graph.Output("y", Gather(Constant(graph, Tensor(std::vector<float>{5, 6})),
                           graph.Input("i", DType::kInt32, {1})));
  Executable job = Must(Compile(graph, CpuWith(1)));
  TensorMap outputs = Must(job.Run({{"i", Tensor(std::vector{0})}}));
  EXPECT_FALSE(job.RunInto({{"i", Tensor(std::vector{9})}}, outputs).ok());
  EXPECT_THAT(outputs.at("y").values<float>(), ElementsAre(5));
}

// Pages that are never written take no memory.
TEST(CpuDeviceTest, ATensorMayHaveMoreElementsThanAnInt32Counts) {
  constexpr int64_t kSize = (int64_t{1} << 31) + 4099;
  void* memory = mmap(nullptr, kSize, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  static_cast<uint8_t*>(memory)[kSize - 1] = 7;
  const Device device = CpuWith(2);
  Stream stream(device);
  const DeviceTensor x = Must(DeviceTensor::Borrow(device, memory, {DType::kUint8, {kSize}}));
  const DeviceTensor last = Must(DeviceTensor::Allocate(device, {DType::kUint8, {}}));
  RequireOk(Compute(stream, x, last, [](Operand all) { return Max(Slice(all, {.step = -4096})); }));
  EXPECT_THAT(Must(stream.Download(last)).values<uint8_t>(), ElementsAre(7));
  const DeviceTensor place = Must(DeviceTensor::Allocate(device, {DType::kInt64, {}}));
  EXPECT_THAT(ErrorOf(Compute(stream, x, place, [](Operand all) { return ArgMax(all, 0); })),
              HasSubstr("the limit is 2^31"));
  munmap(memory, kSize);
}

}  // namespace
}  // namespace wavekiln
