// Eager calls, beside a copy that moves as many bytes.

#include "wavekiln/graph/status.h"
#include "wavekiln/tools/bench/jobs.h"

namespace wavekiln::bench {
namespace {

struct Call {
  const char* name;
  DType input;
  DType result;
  int results;  // Scalars; or 0 for one result for each pair of elements.
  double cpu_goal;
  absl::Status (*enqueue)(Stream&, const DeviceTensor& a, const DeviceTensor& b,
                          const std::vector<DeviceTensor>& results);
  Operand (*reference)(Operand a, Operand b);  // Of the first result.
};

absl::Status CheckAgainstHost(Stream& stream, const Call& call, const TensorMap& inputs,
                              const DeviceTensor& result) {
  Graph graph;
  const Operand a = graph.Input({"a"});
  graph.Output("y", call.reference(a, graph.Input({"b"})));
  WK_ASSIGN_OR_RETURN(const TensorMap want, Evaluate(graph, inputs));
  WK_ASSIGN_OR_RETURN(const Tensor got, stream.Download(result));
  return CheckAgreement(got, want.at("y"), 1e-4);
}

absl::Status Time(const Setting& setting, const Call& call) {
  Stream stream(setting.device);
  const TensorType type = {
      call.input, {setting.Scale(setting.is_vulkan() ? 1 << 24 : 1 << 26) / SizeOf(call.input)}};
  const TensorMap inputs = {{"a", Noise(type, 1)}, {"b", Noise(type, 2)}};
  WK_ASSIGN_OR_RETURN(const DeviceTensor a, stream.Upload(inputs.at("a")));
  WK_ASSIGN_OR_RETURN(const DeviceTensor b, stream.Upload(inputs.at("b")));
  std::vector<DeviceTensor> results(std::max(call.results, 1));
  for (DeviceTensor& result : results) {
    WK_ASSIGN_OR_RETURN(
        result, DeviceTensor::Allocate(setting.device,
                                       {call.result, call.results == 0 ? type.shape : Shape()}));
  }
  const Work ours = [&] {
    WK_RETURN_IF_ERROR(call.enqueue(stream, a, b, results));
    return stream.Synchronize();
  };
  WK_RETURN_IF_ERROR(ours());
  WK_RETURN_IF_ERROR(CheckAgainstHost(stream, call, inputs, results[0]));

  WK_ASSIGN_OR_RETURN(const Work copy,
                      DeviceCopy(setting.device, 2 * type.bytes() + results[0].type().bytes()));
  WK_ASSIGN_OR_RETURN(const Comparison times, Compare(setting, ours, copy));
  PrintRow(absl::StrCat(call.name, ", ", ToString(type)), "copy", times,
           setting.Goal(call.cpu_goal, 0.85));
  return absl::OkStatus();
}

}  // namespace

absl::Status SignalCalls(const Setting& setting) {
  using enum DType;
  using In = const DeviceTensor&;
  using Out = const std::vector<DeviceTensor>&;
  const auto errors = [](Stream& s, In a, In b, Out y) {
    return eager::ErrorMetrics(s, a, b, {y[0], y[1], y[2], y[3]});
  };
  const auto average = [](Operand a, Operand b) { return AverageError(a, b); };
  const auto dot = [](Stream& s, In a, In b, Out y) { return eager::DotProd(s, a, b, y[0]); };
  const auto product = [](Operand a, Operand b) { return DotProd(a, b); };
  const std::vector<Call> calls = {
      {"add", kFloat32, kFloat32, 0, 0.8,
       [](Stream& s, In a, In b, Out y) { return eager::Add(s, a, b, y[0]); },
       [](Operand a, Operand b) { return a + b; }},
      {"mul_sfs", kInt16, kInt16, 0, 0.8,
       [](Stream& s, In a, In b, Out y) { return eager::Mul(s, a, b, y[0], {15}); },
       [](Operand a, Operand b) { return MulSfs(a, b, {15}); }},
      {"dot product", kFloat32, kFloat32, 1, 0.8, dot, product},
      {"dot product", kComplex64, kComplex64, 1, 0.8, dot, product},
      {"dot product", kCint16, kCint64, 1, 0.8, dot, product},
      {"average error", kFloat32, kFloat64, 1, 0.6,
       [](Stream& s, In a, In b, Out y) { return eager::AverageError(s, a, b, y[0]); }, average},
      {"average relative error", kFloat32, kFloat64, 1, 0.25,
       [](Stream& s, In a, In b, Out y) { return eager::AverageRelativeError(s, a, b, y[0]); },
       [](Operand a, Operand b) { return AverageRelativeError(a, b); }},
      {"all four errors", kCint64, kFloat64, 4, 0.25, errors, average},
  };
  for (const Call& call : calls) WK_RETURN_IF_ERROR(Time(setting, call));
  return absl::OkStatus();
}

}  // namespace wavekiln::bench
