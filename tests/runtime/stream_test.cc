#include <thread>

#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const TensorType kStreamedRows = {DType::kComplex64, {3, 22}};

Executable Compiled(Operand (*function)(Operand), const TensorType& type = kStreamedRows) {
  return Must(Compile(GraphOf(type, function), TestDevice()));
}

TEST(StreamTest, ResultsPassBetweenGraphsWithNoAllocation) {
  Executable forward = Compiled([](Operand x) { return Fft(x); });
  Executable back = Compiled([](Operand x) { return Ifft(x * 2) / 2; });
  Stream stream(TestDevice());
  std::vector<DeviceTensor> tensors = {Must(stream.Upload(Noise(kStreamedRows)))};
  for (int i = 0; i < 4; ++i) tensors.push_back(Must(forward.AllocateOutputs(stream)).at("y"));

  const DeviceCounters before = TestDevice().counters();
  for (int i = 0; i < 4; ++i) {
    RequireOk((i % 2 == 0 ? forward : back)
                  .Enqueue(stream, {{"x", tensors[i]}}, {{"y", tensors[i + 1]}}));
  }
  EXPECT_TRUE(TestDevice().counters() == before);
  EXPECT_LT(RelativeError(Must(stream.Download(tensors[4])), Noise(kStreamedRows)), 1e-6);
  EXPECT_TRUE(Must(stream.Download(tensors[0])) == Noise(kStreamedRows));
}

TEST(StreamTest, OutputsThatNoStepWritesAreCopied) {
  Graph graph;
  const Operand x = graph.Input("x", DType::kInt8, {3});
  const TensorMap inputs = {{"x", Noise({DType::kInt8, {3}})}};
  for (const auto& [name, value] :
       std::map<std::string, Operand>{{"input", x},
                                      {"one", -x},
                                      {"two", -x},
                                      {"constant", Constant(graph, Noise(kStreamedRows))}}) {
    graph.Output(name, value);
  }
  Executable job = Must(Compile(graph, TestDevice()));
  Stream stream(TestDevice());
  const DeviceTensorMap outputs = Must(job.AllocateOutputs(stream));
  RequireOk(job.Enqueue(stream, {}, outputs, inputs));
  for (const auto& [name, want] : Must(Evaluate(graph, inputs)))
    EXPECT_TRUE(Must(stream.Download(outputs.at(name))) == want) << name;
}

TEST(StreamTest, WorkOutlivesEveryHandle) {
  Tensor result(kStreamedRows);
  std::optional<Event> done;
  {
    Stream stream(OpenTestDevice());
    {
      Executable job = Must(
          Compile(GraphOf(kStreamedRows, [](Operand x) { return Ifft(Fft(x)); }), stream.device()));
      const DeviceTensorMap outputs = Must(job.AllocateOutputs(stream));
      RequireOk(job.Enqueue(stream, {{"x", Must(stream.Upload(Noise(kStreamedRows)))}}, outputs));
      RequireOk(stream.Download(outputs.at("y"), result.mutable_bytes().data(), 0));
    }
    done = Must(stream.RecordEvent());
  }
  EXPECT_LT(RelativeError(result, Noise(kStreamedRows)), 1e-6);
  EXPECT_TRUE(Must(done->IsDone()));
}

TEST(StreamTest, AnEventOrdersTwoStreamsAndDeliversDownloads) {
  Stream producer(TestDevice());
  Stream consumer(TestDevice());
  const DeviceTensor count = Must(producer.Upload(Tensor(std::vector{0})));
  for (int i = 0; i < 200; ++i) RequireOk(eager::Add(producer, count, 1, count));
  RequireOk(consumer.Wait(Must(producer.RecordEvent())));
  int seen = 0;
  RequireOk(consumer.Download(count, &seen, 0));
  RequireOk(Must(consumer.RecordEvent()).Synchronize());
  EXPECT_EQ(seen, 200);
}

TEST(StreamTest, ThreadsShareAnExecutableAndItsScratch) {
  Executable job = Compiled([](Operand x) { return Ifft(Fft(x) * 2) / 2; });
  Stream shared(TestDevice());
  std::vector<std::jthread> threads(4);
  for (int seed = 0; seed < 4; ++seed) {
    threads[seed] = std::jthread([&, seed] {
      Stream own(TestDevice());
      Stream& stream = seed < 2 ? shared : own;
      const DeviceTensorMap outputs = Must(job.AllocateOutputs(stream));
      for (int run = 0; run < 10; ++run) {
        const Tensor x = Noise(kStreamedRows, 10 * seed + run);
        RequireOk(job.Enqueue(stream, {{"x", Must(stream.Upload(x))}}, outputs));
        RequireOk(eager::Mul(stream, outputs.at("y"), 1, outputs.at("y")));
        EXPECT_LT(RelativeError(Must(stream.Download(outputs.at("y"))), x), 1e-6);
      }
    });
  }
}

TEST(StreamTest, AFaultInTheDataIsReportedOnceAndTheStreamGoesOn) {
  Stream stream(TestDevice());
  const DeviceTensor table = Must(stream.Upload(Tensor(std::vector{5, 6, 7})));
  const DeviceTensor picked = Must(DeviceTensor::Allocate(TestDevice(), {DType::kInt32, {}}));
  for (const int index : {3, 1}) {
    RequireOk(Compute(stream, {table, index}, {picked}, [](Graph&, const std::vector<Typed>& x) {
      return std::vector{Gather(x[0], x[1])};
    }));
  }
  EXPECT_THAT(ErrorOf(stream.Synchronize()), HasSubstr("out of range"));
  EXPECT_THAT(Must(stream.Download(picked)).values<int>(), ElementsAre(6));
}

TEST(StreamTest, StagingMemoryIsReused) {
  Stream stream(TestDevice());
  const DeviceTensor tensor = Must(stream.Upload(Noise(kStreamedRows)));
  Must(stream.Download(tensor));
  const DeviceCounters before = TestDevice().counters();
  RequireOk(stream.Upload(Noise(kStreamedRows, 2), tensor));
  EXPECT_TRUE(Must(stream.Download(tensor)) == Noise(kStreamedRows, 2));
  EXPECT_TRUE(TestDevice().counters() == before);
}

TEST(StreamTest, WrongTensorsAreNamed) {
  Executable job = Compiled([](Operand x) { return -x; });
  Stream stream(TestDevice());
  const DeviceTensor x = Must(stream.Upload(Noise(kStreamedRows)));
  const DeviceTensor foreign = Must(DeviceTensor::Allocate(OpenTestDevice(), kStreamedRows));
  EXPECT_THAT(ErrorOf(job.Enqueue(stream, {{"x", x}}, {})),
              AllOf(HasSubstr("'y'"), HasSubstr("complex64[3, 22]")));
  EXPECT_THAT(ErrorOf(job.Enqueue(stream, {{"x", x}}, {{"y", DeviceTensor()}})),
              HasSubstr("float32[0]"));
  EXPECT_THAT(ErrorOf(job.Enqueue(stream, {{"x", x}}, {{"y", x}})), HasSubstr("OptionsFor"));
  EXPECT_THAT(ErrorOf(job.Enqueue(stream, {{"x", x}}, {{"y", foreign}})),
              HasSubstr("another Device"));
  EXPECT_THAT(ErrorOf(stream.Upload(Tensor(), x)), HasSubstr("float32[0]"));
}

TEST(DeviceTensorTest, ViewsStayInsideTheirMemory) {
  const DeviceTensor x = Must(DeviceTensor::Allocate(TestDevice(), {DType::kCint16, {4, 5}}));
  EXPECT_EQ(x.extent_bytes(), 80);
  EXPECT_THAT(Must(x.Slice(-1, 1, 2, 3)).strides(), ElementsAre(5, 3));
  EXPECT_THAT(ErrorOf(x.Slice(1, 1, 3, 2)), HasSubstr("axis 1 of cint16[4, 5]"));
  EXPECT_THAT(ErrorOf(x.Slice(2, 0, 1)), HasSubstr("no axis 2"));
  EXPECT_THAT(ErrorOf(x.View({DType::kFloat32, {20}}, {}, 4)),
              AllOf(HasSubstr("needs 80"), HasSubstr("has 80")));
  EXPECT_THAT(ErrorOf(x.View({DType::kFloat32, {3}}, {INT64_MAX})), HasSubstr("has 80"));
  EXPECT_THAT(ErrorOf(x.View({DType::kFloat64, {2}}, {}, 4)), HasSubstr("multiple of 8"));
  EXPECT_THAT(ErrorOf(DeviceTensor::Allocate(TestDevice(), {DType::kInt8, {int64_t{1} << 50}})),
              HasSubstr("limit"));
}

}  // namespace
}  // namespace wavekiln
