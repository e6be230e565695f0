// The test device plays the application, so that its validation layer watches both sides.

#include "wavekiln/runtime/interop.h"

#include "wavekiln/runtime/vulkan/device.h"
#include "wavekiln/runtime/vulkan/driver/commands.h"
#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

ExternalDevice Application() {
  ExternalDevice external = HandlesOf(TestDevice());
  external.cache_folder = "";
  return external;
}

TEST(InteropTest, AnAdoptedDeviceWorksOnABufferAtAnOffsetAndLeavesBothOpen) {
  Stream theirs(TestDevice());
  const DeviceTensor memory = Must(theirs.Upload(Tensor(std::vector<int16_t>{1, 2, 3, 4, 5, 6})));
  {
    Stream ours(Must(AdoptDevice(Application())));
    const DeviceTensor middle =
        Must(WrapBuffer(ours.device(), {BufferOf(memory).buffer, 2, 6}, {DType::kInt16, {3}}));
    RequireOk(eager::Mul(ours, middle, 10, middle));
  }
  EXPECT_THAT(Must(theirs.Download(memory)).values<int16_t>(), ElementsAre(1, 20, 30, 40, 5, 6));
}

TEST(InteropTest, AFeatureThatWasNotEnabledIsRefusedByName) {
  ExternalDevice external = Application();
  external.shader_float64 = false;
  const Graph graph = GraphOf({DType::kFloat64, {4}}, [](Operand x) { return -x; });
  EXPECT_THAT(ErrorOf(Compile(graph, Must(AdoptDevice(external)))), HasSubstr("shaderFloat64"));
  external.queue_family = 99;
  EXPECT_THAT(ErrorOf(AdoptDevice(external)), HasSubstr("queue family 99"));
  EXPECT_THAT(ErrorOf(AdoptDevice({})), HasSubstr("null"));
}

TEST(InteropTest, AnOwnerIsKeptUntilTheWorkIsDone) {
  Stream stream(TestDevice());
  ExternalBuffer buffer =
      BufferOf(Must(DeviceTensor::Allocate(TestDevice(), {DType::kFloat32, {8}})));
  EXPECT_THAT(ErrorOf(WrapBuffer(TestDevice(), buffer, {DType::kFloat32, {9}})),
              HasSubstr("needs 36 bytes"));
  const std::weak_ptr<const void> owner = buffer.owner;
  RequireOk(eager::Zero(
      stream, Must(WrapBuffer(TestDevice(), std::exchange(buffer, {}), {DType::kFloat32, {8}}))));
  EXPECT_FALSE(owner.expired());
  RequireOk(stream.Synchronize());
  EXPECT_TRUE(owner.expired());
}

TEST(InteropTest, ARecordingRunsOnlyWhenSubmittedAndAsOftenAsThat) {
  Stream stream(TestDevice());
  const DeviceTensor x = Must(stream.Upload(Tensor(std::vector<std::complex<float>>{1, 0})));
  const auto commands = Must(vulkan::Commands::Create(*vulkan::ContextOf(TestDevice().backend())));
  std::optional<Recording> recording;
  std::vector<std::complex<float>> seen(2);
  VkCommandBuffer recorded = Must(commands->Record([&](VkCommandBuffer to) {
    Stream& recorder = recording.emplace(TestDevice(), to).stream();
    RequireOk(Compute(recorder, x, x, [](Operand z) { return Fft(z); }));
    RequireOk(eager::Add(recorder, x, 1, x));
    return recorder.Download(x, seen.data(), 0);
  }));
  EXPECT_THAT(ErrorOf(recording->stream().Download(x)), HasSubstr("only records"));
  EXPECT_THAT(Must(stream.Download(x)).values<float>(), ElementsAre(1, 0, 0, 0));

  for (const std::vector<std::complex<float>>& want :
       {std::vector<std::complex<float>>{2, 2}, {5, 1}}) {
    RequireOk(commands->SubmitAndWait({&recorded, 1}));
    RequireOk(recording->Complete());
    EXPECT_EQ(seen, want);
  }
}

}  // namespace
}  // namespace wavekiln
