#include "wavekiln/ops/window.h"

#include <cmath>

#include "wavekiln/graph/host_fft.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

// A window's value at n, where n = period is its other end.
using Taper = std::function<double(int64_t n, int64_t period)>;

Taper SumOfCosines(std::vector<double> weights) {
  return [weights = std::move(weights)](int64_t n, int64_t period) {
    double sum = 0;
    for (int k = 0; k < std::ssize(weights); ++k)
      sum += weights[k] * RootOfUnity(k * n, period).real();
    return sum;
  };
}

double Triangle(int64_t n, int64_t period) {
  return 1 - std::abs(static_cast<double>(2 * n - period)) / static_cast<double>(period);
}

std::map<std::string, Taper> Tapers() {
  return {{"hann", SumOfCosines({0.5, -0.5})},
          {"hamming", SumOfCosines({0.54, -0.46})},
          {"blackman", SumOfCosines({0.42, -0.5, 0.08})},
          {"nuttall", SumOfCosines({0.3635819, -0.4891775, 0.1365995, -0.0106411})},
          {"bartlett", Triangle},
          {"boxcar", SumOfCosines({1})}};
}

absl::StatusOr<Value> ExpandWindow(const OpCall& call) {
  const int64_t length = call.Integer("length");
  WK_ASSIGN_OR_RETURN(const std::vector<double> values,
                      WindowValues(call.Text("kind"), length, call.Bool("periodic")));
  return FloatTable(call.builder(), values, {call.Type("dtype"), {length}});
}

}  // namespace

std::vector<std::string> WindowKinds() { return KeysOf(Tapers()); }

absl::StatusOr<std::vector<double>> WindowValues(const std::string& kind, int64_t length,
                                                 bool periodic) {
  WK_RETURN_IF_ERROR(CheckTableSize({length}));
  std::vector<double> values(length, 1);
  if (length == 1) return values;
  const Taper taper = Tapers().at(kind);
  for (int64_t n = 0; n < length; ++n) values[n] = taper(n, periodic ? length : length - 1);
  return values;
}

std::vector<OpDef> WindowOps() {
  return {{"window",
           "A window function, as scipy.signal.get_window gives it.",
           {},
           {Required({"kind", AttrKind::kChoice, "Which window.", {}, WindowKinds()}),
            Required({"length", AttrKind::kLength, "The number of samples."}),
            {"periodic", AttrKind::kBool, "Periodic, for spectra, or else symmetric.", true},
            {"dtype", AttrKind::kDType, "A floating type.", DType::kFloat32}},
           ExpandWindow}};
}

Operand Window(Graph& graph, const std::string& kind, int64_t length, const WindowOptions& options,
               SourceLocation location) {
  return graph.Apply(StandardOp("window"), {},
                     {{"kind", kind},
                      {"length", length},
                      {"periodic", options.periodic},
                      {"dtype", options.dtype}},
                     std::move(location));
}

Operand Hann(Graph& graph, int64_t length, const WindowOptions& options, SourceLocation location) {
  return Window(graph, "hann", length, options, std::move(location));
}

}  // namespace wavekiln
