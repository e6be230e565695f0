#include <thread>

#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const TensorType kSignal = {DType::kFloat32, {3, 220}};

// VkFFT, the row kernel and a reduction.
Graph Mixed() {
  return GraphOf(kSignal,
                 [](Operand x) { return Sum(Abs(Rfft(x))) + Abs2(Rfft(x, {.fft_length = {64}})); });
}

TEST(ExecutableTest, LaterRunsAllocateAndCompileNothing) {
  const Graph graph = Mixed();
  Executable job = Must(Compile(graph, TestDevice()));
  TensorMap outputs;
  RequireOk(job.RunInto({{"x", Noise(kSignal, 1)}}, outputs));
  const DeviceCounters before = TestDevice().counters();
  const std::byte* memory = outputs.at("y").bytes().data();

  const TensorMap second = {{"x", Noise(kSignal, 2)}};
  RequireOk(job.RunInto(second, outputs));
  EXPECT_LT(RelativeError(outputs.at("y"), Must(Evaluate(graph, second)).at("y")), 1e-6);
  EXPECT_EQ(outputs.at("y").bytes().data(), memory);
  EXPECT_TRUE(TestDevice().counters() == before);
  EXPECT_TRUE(Must(job.Run(second)) == outputs) << "the same input must give the same bits";
}

TEST(ExecutableTest, ACopyOfAResultIsNotOverwritten) {
  Executable job = Must(Compile(GraphOf(kSignal, [](Operand x) { return x; }), TestDevice()));
  TensorMap outputs = Must(job.Run({{"x", Noise(kSignal, 1)}}));
  const Tensor kept = outputs.at("y");
  RequireOk(job.RunInto({{"x", Noise(kSignal, 2)}}, outputs));
  EXPECT_TRUE(kept == Noise(kSignal, 1));
  EXPECT_TRUE(outputs.at("y") == Noise(kSignal, 2));
}

TEST(CacheTest, EqualKernelsShareAPipeline) {
  const Graph graph = GraphOf(kSignal, [](Operand x) { return Sin(Sin(Sin(Sin(x)))); });
  const Device device = OpenTestDevice();
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(Must(Compile(graph, device, {.fuse = false})).plan().steps.size(), 4);
    EXPECT_EQ(device.counters().pipelines, 1);
  }
}

TEST(ExecutableTest, OutlivesItsGraphAndItsDeviceHandle) {
  Executable job = Must(Compile(Mixed(), OpenTestDevice()));
  const TensorMap inputs = {{"x", Noise(kSignal)}};
  EXPECT_LT(RelativeError(Must(job.Run(inputs)).at("y"), Must(Evaluate(Mixed(), inputs)).at("y")),
            1e-6);
}

TEST(ExecutableTest, ThreadsTakeTurns) {
  Executable job = Must(Compile(GraphOf(kSignal, [](Operand x) { return -(-x); }), TestDevice()));
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int seed = 0; seed < 4; ++seed) {
    threads.emplace_back([&job, x = Noise(kSignal, seed)] {
      for (int run = 0; run < 20; ++run) EXPECT_TRUE(Must(job.Run({{"x", x}})).at("y") == x);
    });
  }
}

TEST(ExecutableTest, WrongInputsAreNamed) {
  Executable job = Must(Compile(GraphOf(kSignal, [](Operand x) { return -x; }), TestDevice()));
  EXPECT_THAT(ErrorOf(job.Run({})), HasSubstr("'x' is missing"));
  EXPECT_THAT(ErrorOf(job.Run({{"X", Noise(kSignal)}})), HasSubstr("did you mean 'x'"));
  EXPECT_THAT(ErrorOf(job.Run({{"x", Tensor()}})),
              AllOf(HasSubstr("float32[3, 220]"), HasSubstr("float32[0]")));
  EXPECT_THAT(ErrorOf(job.Replay()), HasSubstr("Run first"));
}

TEST(ExecutableTest, AnIndexOutOfRangeFailsThatRunAlone) {
  Graph graph;
  graph.Output("y",
               Gather(graph.Input("x", DType::kFloat32, {3}), graph.Input("i", DType::kInt64, {2}))
                   .Named("pick"));
  Executable job = Must(Compile(graph, TestDevice()));
  const auto run = [&](int64_t index) {
    return job.Run({{"x", Tensor(std::vector<float>{5, 6, 7})},
                    {"i", Tensor(std::vector<int64_t>{0, index})}});
  };
  for (const int64_t index : {int64_t{3}, int64_t{-4}, int64_t{1} << 32}) {
    EXPECT_THAT(ErrorOf(run(index)), AllOf(HasSubstr("'pick'"), HasSubstr("out of range")));
  }
  EXPECT_TRUE(Must(run(-1)).at("y") == Tensor(std::vector<float>{5, 7}));
}

// Shows that the tests would notice a missing store or a missing barrier.
TEST(ValidationTest, PoisonAndTheLayerCatchABrokenPlan) {
  const Device device = Must(Device::Open({.validate = true, .cache_folder = ""}));
  const Plan plan = Must(MakePlan(GraphOf(kSignal, [](Operand x) { return -(-x); }),
                                  device.info().limits, {.fuse = false}));
  Plan short_of_a_step = plan;
  short_of_a_step.steps.pop_back();
  const TensorMap results =
      Must(Must(Executable::Create(short_of_a_step, device)).Run({{"x", Noise(kSignal)}}));
  EXPECT_TRUE(std::isnan(results.at("y").values<float>()[0]));

  Plan short_of_a_barrier = plan;
  short_of_a_barrier.steps[1].barrier_before = false;
  EXPECT_THAT(
      ErrorOf(Must(Executable::Create(short_of_a_barrier, device)).Run({{"x", Noise(kSignal)}})),
      HasSubstr("READ_AFTER_WRITE"));
}

TEST(DeviceTest, ARealGpuComesBeforeASoftwareOne) {
  const auto device = [](const char* name, DeviceKind kind) {
    return DeviceInfo{0, name, "", kind, 0, {}};
  };
  const std::vector<DeviceInfo> devices = {device("llvmpipe", DeviceKind::kSoftware),
                                           device("Small 630", DeviceKind::kIntegrated),
                                           device("Large 4090", DeviceKind::kDiscrete)};
  for (const auto& [selector, index] : {std::pair("", 2), {"0", 0}, {"SMALL", 1}, {"4090", 2}}) {
    EXPECT_EQ(Must(ChooseDevice(devices, selector)), index) << selector;
  }
  EXPECT_THAT(ErrorOf(ChooseDevice(devices, "3")), HasSubstr("1: Small 630"));
}

TEST(DeviceTest, AutoMeansAGpuOrElseTheCpu) {
  std::vector<DeviceInfo> devices = {{0, "llvmpipe (cpu)", "", DeviceKind::kSoftware, 0, {}},
                                     {1, "cpu", "", DeviceKind::kCpu, 0, {}}};
  for (const auto& [selector, index] :
       {std::pair("", 0), {"vulkan", 0}, {"auto", 1}, {"CPU", 1}, {"1", 1}, {"-1", 1}})
    EXPECT_EQ(Must(ChooseDevice(devices, selector)), index) << selector;
  devices.insert(devices.begin() + 1, {1, "Small 630", "", DeviceKind::kIntegrated, 0, {}});
  EXPECT_EQ(Must(ChooseDevice(devices, "auto")), 1);
}

TEST(DeviceTest, OnlyTheListOfAllHasTheCpu) {
  const std::vector<DeviceInfo> all = Must(ListAllDevices());
  EXPECT_EQ(all.size(), Must(ListDevices()).size() + 1);
  EXPECT_TRUE(all.back().kind == DeviceKind::kCpu && all.back().is_software());
  EXPECT_EQ(Must(Device::Open({.selector = std::to_string(all.back().index)})).info().name, "cpu");
  EXPECT_NE(Must(Device::Open({.cache_folder = ""})).info().kind, DeviceKind::kCpu);
}

TEST(DeviceTest, APlanOrATensorOfTheOtherBackEndIsRefused) {
  const Device cpu = Must(Device::Open({.selector = "cpu"}));
  const Device vulkan = Must(Device::Open({.cache_folder = ""}));
  for (const auto& [own, other] : {std::pair(cpu, vulkan), {vulkan, cpu}}) {
    EXPECT_THAT(ErrorOf(Executable::Create(Must(MakePlan(Mixed(), own.info().limits)), other)),
                HasSubstr("another back end"));
    EXPECT_THAT(ErrorOf(Stream(other).Download(Must(DeviceTensor::Allocate(own, kSignal)))),
                HasSubstr("another Device"));
  }
  float value = 0;
  EXPECT_THAT(ErrorOf(DeviceTensor::Borrow(vulkan, &value, {})), HasSubstr("upload it"));
}

}  // namespace
}  // namespace wavekiln
