// The scheduler, on invented devices and with no driver.

#include <bitset>
#include <random>
#include <set>

#include "wavekiln/runtime/fuse/memory.h"
#include "wavekiln/runtime/vulkan/barriers.h"
#include "wavekiln/tests/support.h"
#include "wavekiln/tools/graphs/builtin.h"

namespace wavekiln {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const TensorType kSamples = {DType::kFloat32, {64, 256}};
const TensorType kComplex = {DType::kComplex64, {64, 256}};

template <typename Function>
Plan PlanOf(const TensorType& type, Function function, const DeviceLimits& limits = InventedGpu(),
            bool fuse = true) {
  return Must(MakePlan(GraphOf(type, function), limits, {.fuse = fuse}));
}

const Plan::Dispatch& DispatchOf(const Plan::Step& step) {
  return std::get<Plan::Dispatch>(step.work);
}

TEST(FusionTest, MapsAndViewsAreOneStep) {
  const auto chain = [](Operand x) {
    return Exp(Pad(Transpose(x * 2), {.before = 3, .mode = "reflect"})) + 1;
  };
  EXPECT_THAT(KindsOf(PlanOf(kSamples, chain)), ElementsAre("map"));
  EXPECT_THAT(KindsOf(PlanOf(kSamples, chain, InventedGpu(), false)),
              ElementsAre("map", "map", "map"));
}

TEST(FusionTest, AScanFusesWithTheMapsAroundIt) {
  EXPECT_THAT(KindsOf(PlanOf(kSamples, [](Operand x) { return Sqrt(CumSum(x * x, {1})) + x; })),
              ElementsAre("scan"));
}

TEST(FusionTest, AllFourMetricsReadTheirPairOnce) {
  Graph graph;
  const Operand a = graph.Input("a", DType::kCint64, {1 << 20});
  const Operand b = graph.Input("b", DType::kCint64, {1 << 20});
  for (int i = 0;
       const auto metric : {AverageError, MaximumError, AverageRelativeError, MaximumRelativeError})
    graph.Output(std::to_string(i++), metric(a, b));
  const Plan plan = Must(MakePlan(graph, InventedGpu()));
  int reads = 0;
  for (const Plan::Step& step : plan.steps) {
    for (const Plan::Binding& binding : step.bindings)
      reads += binding.region.arena == plan.inputs[0].region.arena ? 1 : 0;
  }
  EXPECT_EQ(reads, 1);
}

TEST(FusionTest, AReshapeIsNoStep) {
  EXPECT_THAT(PlanOf(kSamples,
                     [](Operand x) {
                       return Reshape(x, {4, -1, 8});
                     })
                  .steps,
              testing::IsEmpty());
}

TEST(FusionTest, OnlyCostlyValuesAreStoredForASecondRead) {
  EXPECT_THAT(KindsOf(PlanOf(kSamples,
                             [](Operand x) {
                               return Frame(x * 2, {32, 4});
                             })),
              ElementsAre("map"));
  EXPECT_THAT(KindsOf(PlanOf(kSamples,
                             [](Operand x) {
                               return Frame(Sin(x), {32, 4});
                             })),
              ElementsAre("map", "map"));
  EXPECT_THAT(KindsOf(PlanOf(kSamples, [](Operand x) { return Pad(Sin(x), {.after = 999}); })),
              ElementsAre("map"));
}

TEST(FusionTest, ReductionsOfOneValueShareAPass) {
  Graph graph;
  const Operand x = graph.Input("x", DType::kFloat32, {64, 256});
  graph.Output("sum", Sum(Sin(x), {.axes = {1}}));
  graph.Output("max", Sqrt(Max(Sin(x), {.axes = {1}})));
  EXPECT_THAT(KindsOf(Must(MakePlan(graph, InventedGpu()))), ElementsAre("reduce"));
}

TEST(FusionTest, TheRowKernelIsChosenWhereItSavesAPass) {
  const auto power = [](Operand x) { return Abs2(Fft(x)); };
  EXPECT_THAT(KindsOf(PlanOf(kComplex, [](Operand x) { return Fft(x); })), ElementsAre("vkfft"));
  EXPECT_THAT(KindsOf(PlanOf(kComplex, power)), ElementsAre("row fft"));
  EXPECT_THAT(KindsOf(PlanOf(kComplex, power, InventedGpu(), false)), ElementsAre("vkfft", "map"));
  EXPECT_THAT(KindsOf(PlanOf({DType::kComplex64, {4, 8191}}, power)), ElementsAre("vkfft", "map"));
  EXPECT_THAT(KindsOf(PlanOf({DType::kComplex64, {4, 4096}}, power)), ElementsAre("row fft"));
  EXPECT_THAT(KindsOf(PlanOf({DType::kComplex64, {4, 4096}}, power, DeviceLimits())),
              ElementsAre("vkfft", "map"));
}

TEST(FusionTest, RowsAreAddedUpBeforeTheyAreStored) {
  const Plan plan = PlanOf(kComplex, [](Operand x) { return Mean(Abs2(Fft(x)), {.axes = {0}}); });
  EXPECT_EQ(plan.steps[0].kind, "row fft");
  EXPECT_LE(plan.device_bytes(), kComplex.bytes() * 9 / 8);
}

TEST(FusionTest, AConvolutionIsOnePassInOneDimensionAndThreeInTwo) {
  const TensorType type = {DType::kComplex64, {4, 1024, 1024}};
  EXPECT_THAT(KindsOf(PlanOf(type, [](Operand x) { return Ifft(Fft(x) * x); })),
              ElementsAre("row fft"));
  EXPECT_THAT(KindsOf(PlanOf(type, [](Operand x) { return Ifft2d(Fft2d(x) * x); })),
              ElementsAre("vkfft", "row fft", "row fft"));
  EXPECT_THAT(KindsOf(PlanOf({DType::kFloat32, {4, 1024, 1024}},
                             [](Operand x) { return Irfft2d(Square(Rfft2d(x))); })),
              ElementsAre("row fft", "row fft", "row fft"));
}

TEST(FusionTest, EachStepSaysWhyItEnds) {
  const Plan plan = PlanOf({DType::kComplex64, {4, 8191}}, [](Operand x) { return Abs2(Fft(-x)); });
  ASSERT_EQ(plan.steps.size(), 3);
  EXPECT_THAT(plan.steps[0].why, HasSubstr("goes to VkFFT"));
  EXPECT_THAT(plan.steps[1].why, HasSubstr("comes from VkFFT"));
  EXPECT_EQ(plan.steps[2].why, "is an output");
}

TEST(FusionTest, LogMelIsFourStepsInLittleMemory) {
  const Graph graph = Must(LoadBuiltinGraph("logmel"));
  for (const int mels : {23, 80, 128}) {
    for (const Shape& shape :
         {Shape{480000}, Shape{64, 480000}, Shape{3, 16001}, Shape{30000000}}) {
      const TensorType audio = {DType::kFloat32, shape};
      const Plan plan = Must(MakePlan(graph, InventedGpu(),
                                      {.inputs = {{"audio", audio}}, .params = {{"mels", mels}}}));
      EXPECT_LE(plan.steps.size(), 4) << mels << " " << ToString(shape);
      EXPECT_LE(plan.device_bytes(),
                audio.bytes() + 2 * plan.signature.outputs.at("mel").bytes() + (1 << 20));
    }
  }
}

TEST(FusionTest, AVeryLongChainIsSplitIntoEqualKernels) {
  const Plan plan = PlanOf(kSamples, [](Operand x) {
    for (int i = 0; i < 3000; ++i) x = Roll(x * 0.5 + 1, 1, 0);
    return x;
  });
  std::set<std::string> sources;
  for (const Plan::Step& step : plan.steps) sources.insert(DispatchOf(step).glsl);
  EXPECT_THAT(plan.steps.size(), AllOf(testing::Gt(4), testing::Lt(100)));
  EXPECT_LE(sources.size(), 5);
  EXPECT_LE(plan.device_bytes(), 4 * kSamples.bytes());
}

TEST(LimitsTest, KernelsStayWithinTheBindings) {
  Graph graph;
  Operand sum = graph.Input("x", DType::kFloat32, {100});
  for (int i = 0; i < 20; ++i) sum += graph.Input(std::to_string(i), DType::kFloat32, {100});
  graph.Output("y", sum);
  EXPECT_EQ(Must(MakePlan(graph, InventedGpu())).steps.size(), 1);
  const Plan plan = Must(MakePlan(graph, DeviceLimits()));
  EXPECT_EQ(plan.steps.size(), 10);
  for (const Plan::Step& step : plan.steps) EXPECT_LE(step.bindings.size(), 4);
}

TEST(LimitsTest, FoldsStayWithinTheLoopLimit) {
  DeviceLimits limits;
  limits.max_loop_iterations = 100;
  const Plan plan = PlanOf(
      {DType::kFloat32, {30000000}}, [](Operand x) { return Sum(x); }, limits);
  EXPECT_GT(plan.steps.size(), 1);
  for (const Plan::Step& step : plan.steps) EXPECT_LE(DispatchOf(step).loop_iterations, 100);
}

TEST(LimitsTest, WhatIsPastALimitIsNamed) {
  const auto error = [](const TensorType& type, auto function) {
    return ErrorOf(MakePlan(GraphOf(type, function), DeviceLimits()));
  };
  EXPECT_THAT(error(kSamples,
                    [](Operand x) {
                      return BroadcastTo(x, {4096, 64, 256}).Named("big");
                    }),
              AllOf(HasSubstr("'big'"), HasSubstr("256 MiB"), HasSubstr("128 MiB")));
  EXPECT_THAT(error(kSamples,
                    [](Operand x) {
                      return Sum(BroadcastTo(x, {1 << 20, 64, 256}));
                    }),
              HasSubstr("terms"));
  EXPECT_THAT(error(kSamples, [](Operand x) { return Cast(x, DType::kFloat64); }),
              HasSubstr("shaderFloat64"));
  EXPECT_THAT(error({DType::kComplex128, {11}}, [](Operand x) { return Fft(x); }),
              HasSubstr("shaderFloat64"));
  EXPECT_THAT(error(kSamples, [](Operand x) { return ArgMax(x); }), HasSubstr("shaderInt64"));
  EXPECT_THAT(error(kSamples, [](Operand x) { return x < 0; }),
              HasSubstr("storageBuffer8BitAccess"));
  EXPECT_THAT(error({DType::kInt16, {4}}, [](Operand x) { return -x; }),
              HasSubstr("storageBuffer16BitAccess"));
  EXPECT_EQ(error(kSamples, [](Operand x) { return Where(x < 0, x, 2 * x); }), "no error");
}

TEST(BarrierTest, OnlyStepsThatConflictAreSeparated) {
  Graph graph;
  const Operand a = Fft(graph.Input("a", DType::kComplex64, {8191}));
  const Operand b = Fft(graph.Input("b", DType::kComplex64, {8191}));
  graph.Output("y", a * b);
  std::vector<bool> barriers;
  for (const Plan::Step& step : Must(MakePlan(graph, InventedGpu())).steps)
    barriers.push_back(step.barrier_before);
  EXPECT_THAT(barriers, ElementsAre(false, false, true));
}

TEST(BarrierTest, AgreesWithAListOfEveryByte) {
  std::mt19937 random(1);
  const auto below = [&](int n) { return static_cast<int>(random() % n); };
  Plan plan;
  plan.steps.resize(3000, {"", "", {}, Plan::Dispatch{}});
  std::vector<bool> expected;
  std::bitset<256> touched;
  std::bitset<256> written;
  for (Plan::Step& step : plan.steps) {
    std::bitset<256> touches;
    std::bitset<256> writes;
    for (int i = below(4); i >= 0; --i) {
      const Plan::Region region = {below(4), below(48), 1 + below(16)};
      step.bindings.push_back({region, below(10) == 0});
      for (int64_t byte = region.offset; byte < region.offset + region.bytes; ++byte) {
        touches.set(byte * 4 + region.arena);
        if (step.bindings.back().is_written) writes.set(byte * 4 + region.arena);
      }
    }
    expected.push_back(((writes & touched) | (touches & written)).any());
    touched = expected.back() ? touches : touched | touches;
    written = expected.back() ? writes : written | writes;
  }
  vulkan::PlaceBarriers(plan);
  for (size_t i = 0; i < expected.size(); ++i)
    ASSERT_EQ(plan.steps[i].barrier_before, expected[i]) << i;
}

TEST(MemoryTest, NeighbouringGapsJoin) {
  constexpr Slot::Kind kScratch = Slot::Kind::kScratch;
  // The middle one of the first three is the last to die, and a fourth outlives them.
  const std::vector<Slot> slots = {{kScratch, 256, 0, 1},
                                   {kScratch, 256, 0, 2},
                                   {kScratch, 256, 0, 1},
                                   {kScratch, 256, 0, 3},
                                   {kScratch, 768, 3, 3}};
  const MemoryPlan plan = PlanMemory(slots, InventedGpu());
  EXPECT_EQ(plan.regions.back().offset, 0);
  EXPECT_THAT(plan.arenas, ElementsAre(testing::Field(&Plan::Arena::bytes, 1024)));
}

TEST(MemoryTest, LiveSlotsNeverOverlapAndArenasFitABinding) {
  DeviceLimits limits;
  limits.max_binding_bytes = 5000;
  std::vector<Slot> slots;
  int64_t total = 0;
  for (int i = 0; i < 200; ++i) {
    slots.push_back({Slot::Kind::kScratch, 1 + i * 7919 % 3000, i / 2, i / 2 + i * 31 % 7});
    total += slots.back().bytes;
  }
  const MemoryPlan plan = PlanMemory(slots, limits);
  for (size_t i = 0; i < slots.size(); ++i) {
    const Plan::Region& a = plan.regions[i];
    EXPECT_EQ(a.offset % limits.binding_alignment, 0);
    EXPECT_LE(a.offset + a.bytes, std::min(plan.arenas[a.arena].bytes, limits.max_binding_bytes));
    for (size_t j = 0; j < i; ++j) {
      const Plan::Region& b = plan.regions[j];
      if (a.arena != b.arena || slots[j].last_step < slots[i].first_step) continue;
      EXPECT_TRUE(a.offset + a.bytes <= b.offset || b.offset + b.bytes <= a.offset)
          << i << " " << j;
    }
  }
  EXPECT_LT(std::ssize(plan.arenas) * limits.max_binding_bytes, total / 5);
}

TEST(CodegenTest, UsersNamesStayOutOfShaders) {
  const Plan plan = PlanOf(kSamples, [](Operand x) { return (x * 0.1).Named("*/ intruder"); });
  EXPECT_THAT(DispatchOf(plan.steps[0]).glsl,
              AllOf(Not(HasSubstr("intruder")), HasSubstr("0x3dcccccdu")));
}

}  // namespace
}  // namespace wavekiln
