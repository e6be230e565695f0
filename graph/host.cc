#include "wavekiln/graph/host.h"

#include <cmath>
#include <random>

#include "wavekiln/graph/evaluator.h"
#include "wavekiln/graph/lower.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/verify.h"

namespace wavekiln {

absl::StatusOr<Signature> Infer(const Graph& graph, const Bindings& bindings) {
  WK_ASSIGN_OR_RETURN(Program program, Lower(graph, bindings));
  return std::move(program.signature);
}

absl::StatusOr<TensorMap> Evaluate(const Graph& graph, const TensorMap& inputs, Bindings bindings) {
  bindings.inputs.merge(TypesOf(inputs));
  WK_ASSIGN_OR_RETURN(const Program program, Lower(graph, bindings));
  WK_RETURN_IF_ERROR(Verify(program));
  WK_RETURN_IF_ERROR(program.signature.Check(inputs));
  WK_ASSIGN_OR_RETURN(const std::vector<Tensor> results,
                      EvaluateValues(program, ResultsOf(program), inputs));
  TensorMap outputs;
  auto result = results.begin();
  for (const Program::Named& output : program.outputs) outputs.emplace(output.name, *result++);
  for (const Program::Named& check : program.checks) {
    if ((result++)->values<int32_t>()[0] != 0) return Invalid(check.name);
  }
  return outputs;
}

Tensor Noise(const TensorType& type, int seed) {
  std::mt19937_64 random(seed);
  const auto part = [&] {
    const uint64_t bits = random();
    if (type.dtype == DType::kBool) return bits & 1;
    return IsFloating(type.dtype) ? Scalar::Float(static_cast<double>(bits) * 0x1p-63 - 1).re
                                  : bits;
  };
  Tensor tensor(type);
  std::byte* bytes = tensor.mutable_bytes().data();
  for (int64_t i = 0, count = type.elements(); i < count; ++i)
    StoreScalar({part(), part()}, type.dtype, bytes, i);
  return tensor;
}

double RelativeError(const Tensor& got, const Tensor& want) {
  if (got.shape() != want.shape()) return INFINITY;
  if (got.dtype() == want.dtype() && !IsFloating(got.dtype())) return got == want ? 0 : INFINITY;
  // Extended precision has room for the square of any double.
  long double error = 0;
  long double size = 0;
  for (int64_t i = 0, count = got.elements(); i < count; ++i) {
    const std::complex<long double> a = got.ComplexAt(i);
    const std::complex<long double> b = want.ComplexAt(i);
    if (std::isfinite(std::norm(a)) && std::isfinite(std::norm(b))) {
      error += std::norm(a - b);
      size += std::norm(b);
    } else if (a != b && (a == a || b == b)) {
      return INFINITY;
    }
  }
  return static_cast<double>(std::sqrt(size > 0 ? error / size : error));
}

}  // namespace wavekiln
