#include "wavekiln/ops/window.h"

#include <cmath>
#include <numbers>

#include "wavekiln/graph/host_fft.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/ops/signal_parts.h"

namespace wavekiln {
namespace {

// A window's value at n, where n = period is its other end.
using Profile = std::function<double(int64_t n, int64_t period)>;

Profile SumOfCosines(std::vector<double> weights) {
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

// The modified Bessel function of order 0, by its series.
double BesselI0(double x) {
  double sum = 1;
  for (double k = 1, term = 1; term > sum * 1e-17; ++k) sum += term *= x * x / (4 * k * k);
  return sum;
}

Profile Kaiser(double beta) {
  return [beta, peak = BesselI0(beta)](int64_t n, int64_t period) {
    const double inward = Triangle(n, period);
    return BesselI0(beta * std::sqrt(inward * (2 - inward))) / peak;
  };
}

Profile Tukey(double alpha) {
  return [alpha = std::min(alpha, 1.0)](int64_t n, int64_t period) {
    const double inward = Triangle(n, period);
    return inward >= alpha ? 1 : (1 - std::cos(std::numbers::pi * inward / alpha)) / 2;
  };
}

std::map<std::string, Profile> FixedProfiles() {
  return {
      {"hann", SumOfCosines({0.5, -0.5})},
      {"hamming", SumOfCosines({0.54, -0.46})},
      {"blackman", SumOfCosines({0.42, -0.5, 0.08})},
      {"blackmanharris", SumOfCosines({0.35875, -0.48829, 0.14128, -0.01168})},
      {"nuttall", SumOfCosines({0.3635819, -0.4891775, 0.1365995, -0.0106411})},
      {"flattop", SumOfCosines({0.21557895, -0.41663158, 0.277263158, -0.083578947, 0.006947368})},
      {"bartlett", Triangle},
      {"boxcar", SumOfCosines({1})}};
}

absl::StatusOr<Profile> ProfileOf(const Attr& kind) {
  constexpr double kMostBeta = 700;  // Past it, I0 overflows.
  const auto* pair = kind.get<Attr::List>();
  const std::string name = *(pair != nullptr ? pair->front() : kind).get<std::string>();
  const double parameter = pair != nullptr ? pair->back().AsNumber().value_or(NAN) : NAN;
  if (name == "tukey") return Tukey(pair != nullptr ? parameter : 0.5);
  if (name == "kaiser") {
    if (std::abs(parameter) <= kMostBeta) return Kaiser(parameter);
    return Invalid("the window kaiser needs a beta of up to ", kMostBeta,
                   ", as in [\"kaiser\", 8.6]");
  }
  if (pair != nullptr) return Invalid("the window ", name, " takes no parameter");
  return FixedProfiles().at(name);
}

absl::StatusOr<Value> ExpandWindow(const OpCall& call) {
  const int64_t length = call.Integer("length");
  WK_ASSIGN_OR_RETURN(const std::vector<double> values,
                      WindowValues(call.Get("kind"), length, call.Bool("periodic")));
  return FloatTable(call.builder(), values, {call.Type("dtype"), {length}});
}

absl::StatusOr<Value> ExpandDpss(const OpCall& call) {
  WK_ASSIGN_OR_RETURN(const std::vector<double> values,
                      SlepianValues(call.Integer("M"), call.Number("NW"), call.Integer("Kmax")));
  return FloatTable(call.builder(), values,
                    {call.Type("dtype"), {call.Integer("Kmax"), call.Integer("M")}});
}

absl::StatusOr<Value> ExpandTaper(const OpCall& call, const Value& x) {
  WK_ASSIGN_OR_RETURN(const std::vector<double> values,
                      WindowValues(call.Get("window"), LengthOf(x), call.Bool("periodic")));
  return Times(CastTo(x, Floating(x.dtype())), values);
}

}  // namespace

AttrDef WindowAttr(std::string name, std::string doc, std::optional<Attr> fallback) {
  std::vector<std::string> kinds = KeysOf(FixedProfiles());
  kinds.insert(kinds.end(), {"kaiser", "tukey"});
  return {std::move(name), AttrKind::kWindow,
          std::move(doc) + R"( With its beta or alpha: ["kaiser", 8.6]. Or its values.)",
          std::move(fallback), kinds};
}

std::optional<int64_t> WindowLength(const Attr& kind) {
  const auto* list = kind.get<Attr::List>();
  if (list == nullptr || (!list->empty() && !list->front().AsNumber())) return std::nullopt;
  return std::ssize(*list);
}

absl::StatusOr<int64_t> SegmentLength(const OpCall& call, int64_t fallback) {
  const int64_t length = call.IntegerOr("nperseg", fallback);
  // nperseg has a default, so only another value is known to have been given.
  if (length != 256 && call.Has("nperseg")) return length;
  const int64_t own = WindowLength(call.Get("window")).value_or(length);
  if (own == 0) return Invalid("the window is empty");
  return own;
}

absl::StatusOr<std::vector<double>> WindowValues(const Attr& kind, int64_t length, bool periodic) {
  if (const std::optional<int64_t> given = WindowLength(kind)) {
    if (given != length)
      return Invalid("the window has ", *given, " values, but must have ", length);
    std::vector<double> values;
    for (const Attr& value : *kind.get<Attr::List>()) values.push_back(*value.AsNumber());
    return values;
  }
  WK_ASSIGN_OR_RETURN(const Profile profile, ProfileOf(kind));
  WK_RETURN_IF_ERROR(CheckTableSize({length}));
  std::vector<double> values(length, 1);
  if (length == 1) return values;
  for (int64_t n = 0; n < length; ++n) values[n] = profile(n, periodic ? length : length - 1);
  return values;
}

std::vector<OpDef> WindowOps() {
  const AttrDef periodic = {"periodic", AttrKind::kBool,
                            "Periodic, for spectra, or else symmetric.", true};
  return {{"window",
           "A window function, as scipy.signal.get_window gives it.",
           {},
           {Required(WindowAttr("kind", "Which window.", {})),
            Required({"length", AttrKind::kLength, "The number of samples."}),
            periodic,
            {"dtype", AttrKind::kDType, "A floating type.", DType::kFloat32}},
           ExpandWindow},
          {"dpss",
           "Slepian's windows, [Kmax, M], as scipy.signal.windows.dpss gives them.",
           {},
           {Required({"M", AttrKind::kLength, "The number of samples."}),
            Required({"NW", AttrKind::kNumber, "That times half the bandwidth."}),
            Required({"Kmax", AttrKind::kLength, "How many."}),
            {"dtype", AttrKind::kDType, "A floating type.", DType::kFloat32}},
           ExpandDpss},
          AxisOp("taper", "Multiplies by a window as long as the axis.",
                 {WindowAttr("window", "Which window.", "hann"), periodic}, ExpandTaper)};
}

Operand Window(Graph& graph, const WindowKind& kind, int64_t length, const WindowOptions& options,
               SourceLocation location) {
  return graph.Apply(StandardOp("window"), {},
                     {{"kind", kind.AsAttr()},
                      {"length", length},
                      {"periodic", options.periodic},
                      {"dtype", options.dtype}},
                     std::move(location));
}

Operand Taper(const Arg& x, const WindowKind& kind, int64_t axis, bool periodic) {
  return Build("taper", {x}, {{"window", kind.AsAttr()}, {"axis", axis}, {"periodic", periodic}});
}

Operand Hann(Graph& graph, int64_t length, const WindowOptions& options, SourceLocation location) {
  return Window(graph, "hann", length, options, std::move(location));
}

Operand Dpss(Graph& graph, int64_t length, double half_bandwidth, int64_t count, DType dtype,
             SourceLocation location) {
  return graph.Apply(StandardOp("dpss"), {},
                     {{"M", length}, {"NW", half_bandwidth}, {"Kmax", count}, {"dtype", dtype}},
                     std::move(location));
}

}  // namespace wavekiln
