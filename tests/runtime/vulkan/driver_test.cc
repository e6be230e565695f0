// What differs between lavapipe and a GPU: queues, watchdogs, memory, limits and division.

#include <regex>

#include "wavekiln/runtime/vulkan/device.h"
#include "wavekiln/runtime/vulkan/driver/profiles.h"
#include "wavekiln/tests/oracle.h"
#include "wavekiln/tests/runtime/faulty_vulkan.h"

namespace wavekiln {
namespace {

using enum DType;

template <typename Change>
Device DeviceWith(Change change) {
  auto instance = Must(vulkan::Instance::Create(
      true, [](const std::string& finding) { RequireOk(absl::InternalError(finding)); }));
  vulkan::Adapter adapter = Must(vulkan::FindAdapters(instance->get()))[TestDevice().info().index];
  change(adapter);
  return Device(vulkan::DeviceOf(
      Must(vulkan::Context::Create(std::move(instance), adapter, vulkan::DiskCache("")))));
}

TEST(VulkanDriverTest, AQueueForComputeAloneIsPreferred) {
  std::vector<VkQueueFamilyProperties> families(3);
  families[0].queueFlags = VK_QUEUE_TRANSFER_BIT;
  families[1].queueFlags = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
  families[2].queueFlags = VK_QUEUE_COMPUTE_BIT;
  EXPECT_EQ(vulkan::ChooseQueueFamily(families, std::nullopt), 2);
  EXPECT_EQ(vulkan::ChooseQueueFamily({families[0], families[1]}, std::nullopt), 1);
  EXPECT_EQ(vulkan::ChooseQueueFamily(families, 1), 1);
  EXPECT_EQ(vulkan::ChooseQueueFamily(families, 0), std::nullopt);
}

TEST(VulkanDriverTest, LongWorkIsSplitIntoSubmissions) {
  const Device device =
      DeviceWith([](vulkan::Adapter& adapter) { adapter.info.limits.max_work = 1 << 19; });
  const TensorType type = {kComplex64, {3001, 64}};
  const TensorMap inputs = {{"x", Noise(type)}};
  const Graph graph = GraphOf(type, [](Operand x) { return Abs(Fft(x * 2)); });
  const Tensor want = Must(Evaluate(graph, inputs)).at("y");
  for (const bool fuse : {true, false}) {
    Executable job = Must(Compile(graph, device, {.fuse = fuse}));
    EXPECT_LT(RelativeError(Must(job.Run(inputs)).at("y"), want), 1e-6);
    EXPECT_EQ(Must(job.Profile()).size(), job.plan().steps.size());

    Stream stream(device);
    const DeviceTensorMap outputs = Must(job.AllocateOutputs(stream));
    const DeviceTensor x = Must(stream.Upload(inputs.at("x")));
    const int64_t earlier = stream.queue().serial();
    RequireOk(job.Enqueue(stream, {{"x", x}}, outputs));
    EXPECT_GE(stream.queue().serial() - earlier, 8);
    EXPECT_LT(RelativeError(Must(stream.Download(outputs.at("y"))), want), 1e-6);

    const Fault eighth(Fault::Kind::kLoss, 7);
    EXPECT_FALSE(job.Run(inputs).ok());
    EXPECT_EQ(eighth.struck(), "vkQueueSubmit");
  }
}

TEST(VulkanDriverTest, WorkThatWouldTakeSecondsOnASlowGpuIsManyDispatches) {
  const TensorType type = {kFloat32, {8192, 8192}};
  const Plan plan =
      Must(MakePlan(GraphOf(type, [](Operand x) { return Matmul(x, x); }), InventedGpu()));
  EXPECT_GT(std::get<Plan::Dispatch>(plan.steps[0].work).groups_y, 64);
}

TEST(VulkanDriverTest, OnlyMemoryThatIsNotTheHostsIsStaged) {
  const Tensor x = Noise({kFloat32, {3000}});
  const Graph graph = GraphOf(x.type(), [](Operand input) { return -input; });
  for (const bool shares : {TestDevice().info().is_software(), false}) {
    const Device device =
        DeviceWith([&](vulkan::Adapter& adapter) { adapter.has_host_memory = shares; });
    EXPECT_TRUE(Must(Must(Compile(graph, device)).Run({{"x", x}})) ==
                Must(Evaluate(graph, {{"x", x}})));
    EXPECT_EQ(device.counters().allocations, shares ? 2 : 4);
    Stream stream(device);
    EXPECT_TRUE(Must(stream.Download(Must(stream.Upload(x)))) == x);
    EXPECT_EQ(device.counters().allocations, shares ? 3 : 7);
  }
}

TEST(VulkanDriverTest, AnUploadDoesNotOvertakeWorkThatReadsItsTarget) {
  const TensorType type = {kFloat32, {1 << 20}};
  Executable job =
      Must(Compile(GraphOf(type, [](Operand x) { return Abs(Sin(x)) * 0 + x; }), TestDevice()));
  Stream stream(TestDevice());
  const Tensor second = Noise(type, 2);
  const DeviceTensor x = Must(stream.Upload(Noise(type, 1)));
  const DeviceTensorMap outputs = Must(job.AllocateOutputs(stream));
  RequireOk(job.Enqueue(stream, {{"x", x}}, outputs));
  RequireOk(stream.Upload(second, x));
  EXPECT_TRUE(Must(stream.Download(outputs.at("y"))) == Noise(type, 1));
  EXPECT_TRUE(Must(stream.Download(x)) == second);
}

TEST(VulkanDriverTest, VkFftsTablesAreCountedAndForeseen) {
  for (const FftCase& c : std::vector<FftCase>{{"fft", {1 << 18}, 1},
                                               {"rfft", {1 << 17}, 1, true},
                                               {"ifft", {30011}, 1},
                                               {"fft", {97}, 1},
                                               {"fft", {300, 512}, 1}}) {
    const Executable job = Must(Compile(GraphOf(c.input(), [&](Operand x) { return c.Apply(x); }),
                                        TestDevice(), {.fuse = false}));
    const Plan::Step& step = job.plan().steps.back();
    const int64_t beside_arenas = job.device_bytes() - job.plan().device_bytes();
    EXPECT_GT(beside_arenas, c.lengths[0] > 1 << 16 ? step.library_bytes * 5 / 4 : 0) << c;
    EXPECT_LE(beside_arenas, step.library_bytes + step.table_bytes) << c;
  }
}

// VkFFT adds a pass for a long real row, which is wrong past one axis of the grid. Each case takes
// half a minute, so only a longer search has all.
TEST(VulkanDriverTest, MoreLongRealRowsThanOneAxisOfTheGridHolds) {
  const std::vector<std::pair<std::string, FftCase>> cases = {{"apple", {"rfft", {2050}, 7}},
                                                              {"nvidia", {"irfft", {3074}, 7}},
                                                              {"amd", {"rfft", {4098}, 7}}};
  std::vector<int32_t> rows(65537);
  for (int i = 0; int32_t & row : rows) row = i++ % 7;
  for (const auto& [profile, c] : std::span(cases).first(TestRounds() > 1 ? cases.size() : 1)) {
    const Device device = DeviceWith([&, profile = profile](vulkan::Adapter& adapter) {
      RequireOk(vulkan::ImposeLimits(profile, adapter));
    });
    Graph graph;
    const Operand all = c.Apply(Gather(graph.Input({"x"}), Constant(graph, Tensor(rows)), 0));
    // Rows 0, 1, ..., 6 again, from the first to nearly the last.
    graph.Output("y", Slice(all, {.axis = 0, .step = 7 * 1560 + 1}));
    const Tensor x = Noise(c.input());
    Executable job = Must(Compile(graph, device, {.inputs = {{"x", x.type()}}, .fuse = false}));
    EXPECT_LT(RelativeError(Must(job.Run({{"x", x}})).at("y"), c.Expected(x)), 1e-6) << c;
  }
}

// Lavapipe divides exactly. Here it is made to multiply by a reciprocal that is an ulp or two off.
template <typename Real>
void ExpectExactDivision(Real largest) {
  std::vector<Real> a = {largest, 1, largest, -0.0, 7, NAN, 1, INFINITY, 1 / largest * 8};
  std::vector<Real> b = {largest, largest / 8, 2, 5, 0, 1, NAN, 3, 1 / largest * 16};
  for (int i = 1; i <= 3000; ++i) {
    const auto n = static_cast<Real>(i);
    a.insert(a.end(), {n, n * 49, n / 7});
    b.insert(b.end(), {n, 49, (3001 - n) / 3});
  }
  const TensorMap inputs = {{"a", Tensor(a)}, {"b", Tensor(b)}};
  Graph graph;
  const Operand dividend = graph.Input({"a"});
  graph.Output("y", dividend / graph.Input({"b"}));
  Plan plan = Must(PlanFor(graph, TestDevice(), {.inputs = TypesOf(inputs)}));
  std::string& glsl = std::get<Plan::Dispatch>(plan.steps[0].work).glsl;
  const std::string exact = glsl;
  glsl = std::regex_replace(
      exact, std::regex(R"((\w+) = ([a-z]\w*) / (\w+);)"),
      sizeof(Real) == 4 ? "$1 = $2 * (1.0000001 / $3);" : "$1 = $2 * (1.0000000000000002LF / $3);");
  ASSERT_NE(glsl, exact);
  const Tensor got =
      Must(Must(Executable::Create(std::move(plan), TestDevice())).Run(inputs)).at("y");
  for (size_t i = 0; i < a.size(); ++i) {
    const Real want = a[i] / b[i];
    const Real quotient = got.values<Real>()[i];
    ASSERT_TRUE(std::isnan(want) ? std::isnan(quotient) : quotient == want)
        << a[i] << " / " << b[i];
  }
}

TEST(VulkanDriverTest, DivisionIsExactEvenAsAReciprocal) {
  ExpectExactDivision<float>(3e38F);
  ExpectExactDivision<double>(1.7e308);
}

}  // namespace
}  // namespace wavekiln
