// Number-theoretic transforms, and products beside GMP's.

#include <gmpxx.h>

#include <cmath>
#include <iostream>

#include "absl/strings/str_format.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/tools/bench/jobs.h"

namespace wavekiln::bench {
namespace {

mpz_class NumberOf(const Tensor& limbs) {
  mpz_class number;
  mpz_import(number.get_mpz_t(), limbs.elements(), -1, sizeof(uint32_t), 0, 0,
             limbs.bytes().data());
  return number;
}

absl::StatusOr<Ready> Transform(const Setting& setting, const Shape& shape) {
  Graph graph;
  graph.Output("y", Ntt(graph.Input({"x"}), {.modulus = kApfloatModuli[0]}));
  const TensorMap inputs = {{"x", Noise({DType::kUint32, shape})}};
  WK_ASSIGN_OR_RETURN(Ready ready, Prepare(setting, graph, inputs));
  WK_ASSIGN_OR_RETURN(const TensorMap want, Evaluate(graph, inputs));
  WK_RETURN_IF_ERROR(CheckAgreement(ready.result, want.at("y"), 0));
  return ready;
}

absl::Status Rows(const Setting& setting) {
  const Shape shape = {setting.Scale(2048), 1024};
  WK_ASSIGN_OR_RETURN(const Ready ntt, Transform(setting, shape));
  WK_ASSIGN_OR_RETURN(const Work copy, DeviceCopy(setting.device, 2 * ntt.result.type().bytes()));
  WK_ASSIGN_OR_RETURN(const Comparison times, Compare(setting, ntt.replay(), copy));
  PrintRow(absl::StrCat("NTT, uint32", ToString(shape), ", steps: ", ntt.job->plan().steps.size()),
           "copy", times, setting.OnGpu(0.6));
  return absl::OkStatus();
}

absl::Status FactorThree(const Setting& setting, int64_t quarter) {
  const int64_t batch = std::max<int64_t>(setting.Scale(1 << 19) / quarter, 1);
  WK_ASSIGN_OR_RETURN(const Ready three, Transform(setting, {batch, 3 * quarter}));
  WK_ASSIGN_OR_RETURN(const Ready four, Transform(setting, {batch, 4 * quarter}));
  WK_ASSIGN_OR_RETURN(const Comparison times, Compare(setting, three.replay(), four.replay()));
  PrintRow(absl::StrCat("NTT, ", ToString(three.result.type())),
           absl::StrCat("length ", 4 * quarter), times, 1);
  return absl::OkStatus();
}

// The cost for each N log N, and the memory for each N, stay level if both grow as they should.
absl::Status Product(const Setting& setting, int64_t bits, std::optional<double> goal) {
  const TensorType type = {DType::kUint32, {bits / 32}};
  const TensorMap inputs = {{"a", Noise(type, 1)}, {"b", Noise(type, 2)}};
  Graph graph;
  const Operand first = graph.Input({"a"});
  graph.Output("y", BigintMul(first, graph.Input({"b"})));
  WK_ASSIGN_OR_RETURN(const Ready ours, Prepare(setting, graph, inputs));

  const mpz_class a = NumberOf(inputs.at("a"));
  const mpz_class b = NumberOf(inputs.at("b"));
  mpz_class product = a * b;
  if (NumberOf(ours.result) != product)
    return absl::DataLossError("the product differs from GMP's");
  const Work gmp = [&] {
    product = a * b;
    return absl::OkStatus();
  };
  WK_ASSIGN_OR_RETURN(const Comparison times, Compare(setting, ours.replay(), gmp));
  const auto limbs = static_cast<double>(ours.result.elements());
  PrintRow(absl::StrFormat("product, 2^%.0f bits: %.1f ns / (N log2 N), %.1f bytes / N",
                           std::log2(bits), times.ours_ms * 1e6 / (limbs * std::log2(limbs)),
                           static_cast<double>(ours.job->device_bytes()) / limbs),
           "`mpz_mul`", times, goal);
  return absl::OkStatus();
}

}  // namespace

absl::Status Ntts(const Setting& setting) {
  WK_RETURN_IF_ERROR(Rows(setting));
  WK_RETURN_IF_ERROR(FactorThree(setting, 256));
  if (setting.quick) return Product(setting, 1 << 12, std::nullopt);
  WK_RETURN_IF_ERROR(FactorThree(setting, 1 << 19));
  if (!setting.is_vulkan()) {
    for (const int bits : {21, 24, 26, 28})
      WK_RETURN_IF_ERROR(Product(setting, int64_t{1} << bits, 1.5));
    return absl::OkStatus();
  }
  const int64_t bits = setting.Scale(1 << 24);
  for (const int64_t fewer : {bits / 128, bits / 8})
    WK_RETURN_IF_ERROR(Product(setting, fewer, std::nullopt));
  return Product(setting, bits, setting.OnGpu(100));
}

}  // namespace wavekiln::bench
