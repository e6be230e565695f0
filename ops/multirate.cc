#include "wavekiln/ops/multirate.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "wavekiln/ops/array_parts.h"
#include "wavekiln/ops/interpolation.h"

namespace wavekiln {
namespace {

using std::numbers::pi;

// Taps on each side of resample_poly's filter, for each sample at the lower rate.
constexpr int64_t kReach = 10;

// The pass bands lie between pairs of `edges`, which are shares of half the sample rate.
absl::StatusOr<std::vector<double>> WindowedSinc(int64_t taps, const std::vector<double>& edges,
                                                 const Attr& window, bool scale) {
  WK_ASSIGN_OR_RETURN(std::vector<double> h, WindowValues(window, taps, false));
  const double centre = edges[0] == 0 ? 0 : edges[1] == 1 ? 1 : (edges[0] + edges[1]) / 2;
  double gain = 0;
  for (int64_t i = 0; i < taps; ++i) {
    const double t = pi * static_cast<double>(2 * i - (taps - 1)) / 2;
    double ideal = 0;
    for (const double edge : edges) ideal = (t == 0 ? edge : std::sin(edge * t) / t) - ideal;
    h[i] *= ideal;
    gain += h[i] * std::cos(centre * t);
  }
  for (double& tap : h) tap /= scale ? gain : 1;
  return h;
}

absl::StatusOr<Value> ExpandFirwin(const OpCall& call) {
  const double nyquist = call.Number("fs") / 2;
  std::vector<double> edges = call.Numbers("cutoff");
  if (edges.empty() || edges.front() <= 0 || edges.back() >= nyquist ||
      std::ranges::adjacent_find(edges, std::greater_equal()) != edges.end())
    return Invalid("cutoff must rise from above 0 to below fs / 2 (", nyquist, "), but is ",
                   call.Get("cutoff").ToString());
  for (double& edge : edges) edge /= nyquist;
  if (call.Bool("pass_zero")) edges.insert(edges.begin(), 0);
  const int64_t taps = call.Integer("numtaps");
  if (edges.size() % 2 != 0) {
    if (taps % 2 == 0)
      return Invalid("a filter that passes fs / 2 needs an odd numtaps, not ", taps);
    edges.push_back(1);
  }
  WK_RETURN_IF_ERROR(CheckTableSize({taps, std::ssize(edges) / 2}));
  WK_ASSIGN_OR_RETURN(const std::vector<double> h,
                      WindowedSinc(taps, edges, call.Get("window"), call.Bool("scale")));
  return FloatTable(call.builder(), h, {call.Type("dtype"), {taps}});
}

absl::StatusOr<Value> ExpandRootRaisedCosine(const OpCall& call) {
  const double sps = call.Number("sps");
  const double beta = call.Number("rolloff");
  if (sps < 1 || sps > 1 << 20) return Invalid("sps must be from 1 to 2^20, not ", sps);
  if (beta < 0 || beta > 1) return Invalid("rolloff must be from 0 to 1, not ", beta);
  WK_RETURN_IF_ERROR(CheckTableSize({call.Integer("span"), static_cast<int64_t>(sps) + 1}));
  const auto reach = static_cast<int64_t>(static_cast<double>(call.Integer("span")) * sps / 2);
  std::vector<double> h;
  for (int64_t i = -reach; i <= reach; ++i) {
    const double t = static_cast<double>(i) / sps;
    const double pole = 1 - 16 * beta * beta * t * t;
    h.push_back(
        i == 0 ? 1 - beta + 4 * beta / pi
        : std::abs(pole) < 1e-8
            ? beta / std::numbers::sqrt2 *
                  ((1 + 2 / pi) * std::sin(pi / 4 / beta) + (1 - 2 / pi) * std::cos(pi / 4 / beta))
            : (std::sin(pi * t * (1 - beta)) + 4 * beta * t * std::cos(pi * t * (1 + beta))) /
                  (pi * t * pole));
  }
  const double gain = std::accumulate(h.begin(), h.end(), 0.0);
  for (double& tap : h) tap /= gain;
  return FloatTable(call.builder(), h, {call.Type("dtype"), {std::ssize(h)}});
}

// A filter for x that passes 1 / factor of the band.
absl::StatusOr<Value> Lowpass(const Value& x, int64_t taps, int64_t factor, const Attr& window,
                              int64_t gain) {
  WK_ASSIGN_OR_RETURN(std::vector<double> h,
                      WindowedSinc(taps, {0, 1 / static_cast<double>(factor)}, window, true));
  for (double& tap : h) tap *= static_cast<double>(gain);
  return FloatTable(x.builder(), h, {PartOf(x.dtype()), {taps}});
}

// Result m is element m * down + delay of the convolution of h with x stuffed to `up` times its
// rate.
struct Resampling {
  int64_t up;
  int64_t down;
  int64_t delay;
  int64_t count;
};

absl::StatusOr<Value> Polyphase(const Value& x, const Value& h, const Resampling& r,
                                const Extension& beyond = {}) {
  const int64_t taps = CeilDiv(LengthOf(h), r.up);
  const Shape terms = WithLast(x.shape(), {r.count, taps});
  WK_RETURN_IF_ERROR(CheckShape(terms));
  // Whole periods are taken out first, so that indices grow no larger than x.
  const auto within = [&](const Index& m) { return m % r.up * r.down + r.delay; };
  const auto oldest = [&](const Index& m) { return m / r.up * r.down + within(m) / r.up; };
  const int64_t reach = oldest(Index::Variable(0, std::max<int64_t>(r.count, 1))).max() + taps;
  WK_ASSIGN_OR_RETURN(const Value extended,
                      Extended(x, LastAxis(x), taps - 1,
                               std::max<int64_t>(reach - taps + 1 - LengthOf(x), 0), beyond));
  const Value samples = Viewed(Sliced(extended, LastAxis(x), 0, reach), terms, [&](Coords at) {
    at[LastAxis(x)] = oldest(at[LastAxis(x)]) + at.back();
    at.pop_back();
    return at;
  });
  // Neighbouring results find their weights side by side.
  const Value bank = Viewed(Resized(h, 0, taps * r.up), {taps, r.up}, [&](const Coords& at) {
    return Coords{(taps - 1 - at[0]) * r.up + within(at[1]) % r.up};
  });
  return Dot(samples, Viewed(bank, {r.count, taps}, [&](const Coords& at) {
               return Coords{at[1], at[0] % r.up};
             }));
}

bool HasPolyphaseForm(const Value& x, int64_t up, int64_t down) {
  return Elements({up, down}) <= int64_t{1} << 30 && Elements({LengthOf(x), up}) <= kMaxElements;
}

absl::Status CheckRates(const Value& x, int64_t up, int64_t down) {
  WK_RETURN_IF_ERROR(CheckHasSamples(x));
  if (HasPolyphaseForm(x, up, down)) return absl::OkStatus();
  return PastLimit("the ratio ", up, " / ", down, " is too fine: up x down may be 2^30 at most");
}

absl::StatusOr<Value> ExpandUpfirdn(const OpCall& call) {
  const Value h = call.input(0);
  if (h.rank() != 1 || h.elements() == 0)
    return Invalid("h must be a vector of taps, but is ", ToString(h.type()));
  const int64_t up = call.Integer("up");
  const int64_t down = call.Integer("down");
  const DType dtype = Floating(call.CommonType());
  return AlongAxis(call, 1, [&](const Value& x) -> absl::StatusOr<Value> {
    WK_RETURN_IF_ERROR(CheckRates(x, up, down));
    return Polyphase(WithPartsOf(x, dtype), WithPartsOf(h, dtype),
                     {up, down, 0, CeilDiv((LengthOf(x) - 1) * up + LengthOf(h), down)},
                     {call.Text("mode"), call.Number("cval")});
  });
}

// As whole numbers with no common factor, if they are not too large for that.
std::optional<std::pair<int64_t, int64_t>> LowestTerms(double up, double down) {
  while (up != std::floor(up) || down != std::floor(down))
    std::tie(up, down) = std::pair(2 * up, 2 * down);
  if (std::max(up, down) > kMaxElements) return std::nullopt;
  const auto [a, b] = std::pair(static_cast<int64_t>(up), static_cast<int64_t>(down));
  return std::pair(a / std::gcd(a, b), b / std::gcd(a, b));
}

absl::StatusOr<Value> Resampled(const OpCall& call, const Value& x, const Extension& beyond) {
  const auto terms = LowestTerms(call.Number("up"), call.Number("down"));
  const std::optional<int64_t> taps = WindowLength(call.Get("window"));
  if (!terms || !HasPolyphaseForm(x, terms->first, terms->second)) {
    if (taps || beyond.mode != "constant" || beyond.value != 0)
      return Invalid(
          "so fine a ratio takes only a named window, and a padtype of zeros or of a statistic");
    return Interpolated(x, call.Number("up"), call.Number("down"), kReach, call.Get("window"));
  }
  const auto [up, down] = *terms;
  const int64_t factor = std::max(up, down);
  if (taps == 0) return Invalid("the window is empty");
  WK_ASSIGN_OR_RETURN(
      const Value h,
      taps ? Scaled(TableOf(x.builder(), call.Numbers("window"), {PartOf(x.dtype()), {*taps}}),
                    static_cast<double>(up))
           : Lowpass(x, 2 * kReach * factor + 1, factor, call.Get("window"), up));
  return Polyphase(x, h, {up, down, (LengthOf(h) - 1) / 2, CeilDiv(LengthOf(x) * up, down)},
                   beyond);
}

absl::StatusOr<Value> ExpandResamplePoly(const OpCall& call, const Value& given) {
  for (const char* name : {"up", "down"}) {
    if (call.Number(name) < 0x1p-56 || call.Number(name) > kMaxElements)
      return Invalid(name, " must be positive, and 2^56 at most, not ", call.Get(name).ToString());
  }
  if (call.Number("up") == call.Number("down")) return given;
  WK_RETURN_IF_ERROR(CheckHasSamples(given));
  const Value x = CastTo(given, Inexact(given.dtype()));
  const std::string padtype = call.Text("padtype");
  if (padtype != "mean" && padtype != "median" && padtype != "minimum" && padtype != "maximum")
    return Resampled(call, x, {padtype, call.Number("cval")});
  // As in SciPy, a statistic is taken away first, so that the filter's ripple does not show on it.
  WK_ASSIGN_OR_RETURN(const Value extended, Extended(x, LastAxis(x), 1, 0, {padtype}));
  const Value level = Sliced(extended, LastAxis(x), 0, 1);
  WK_ASSIGN_OR_RETURN(const Value rest, Resampled(call, x - level, {}));
  return rest + level;
}

absl::StatusOr<Value> ExpandDecimate(const OpCall& call, const Value& given) {
  const int64_t q = call.Integer("q");
  WK_RETURN_IF_ERROR(CheckRates(given, 1, q));
  const Value x = CastTo(given, Inexact(given.dtype()));
  const int64_t count = CeilDiv(LengthOf(x), q);
  if (call.Text("ftype") == "iir") {
    WK_ASSIGN_OR_RETURN(const Value smooth,
                        ChebyshevLowpass(x, call.IntegerOr("n", 8), 0.8 / static_cast<double>(q),
                                         call.Bool("zero_phase")));
    return Sliced(smooth, LastAxis(x), 0, count, q);
  }
  const int64_t order = call.IntegerOr("n", 2 * kReach * q);
  WK_ASSIGN_OR_RETURN(const Value h, Lowpass(x, order + 1, q, "hamming", 1));
  return Polyphase(x, h, {1, q, call.Bool("zero_phase") ? order / 2 : 0, count});
}

// The mixer of every channel repeats after `channels` samples. So samples that far apart are
// weighted and added first, and one FFT then mixes for all.
absl::StatusOr<Value> ExpandChannelize(const OpCall& call) {
  WK_RETURN_IF_ERROR(CheckHasSamples(call.input()));
  const Value x = CastTo(call.input(), Inexact(call.input().dtype()));
  const int64_t channels = call.Integer("channels");
  const int64_t taps = 2 * call.Integer("reach") + 1;
  const int64_t count = CeilDiv(LengthOf(x), channels);
  WK_RETURN_IF_ERROR(CheckTableSize({channels, taps}));
  WK_RETURN_IF_ERROR(CheckShape(WithLast(x.shape(), {count, channels, taps})));
  WK_ASSIGN_OR_RETURN(const Value h,
                      Lowpass(x, (taps - 1) * channels + 1, channels, call.Get("window"), 1));

  const auto by_phase = [&](const Value& v) {
    return MovedAxis(Reshaped(v, WithLast(v.shape(), {taps, channels})), v.rank(), LastAxis(v));
  };
  const Value samples =
      Excerpt(x, LastAxis(x), -(taps / 2) * channels, (count + taps - 1) * channels);
  const Value sums = Dot(by_phase(Framed(samples, LastAxis(x), taps * channels, channels)),
                         by_phase(Resized(h, 0, taps * channels)));
  return MovedAxis(Spectrum(CastTo(sums, *ComplexOf(PartOf(x.dtype())))), x.rank(), LastAxis(x));
}

}  // namespace

std::vector<OpDef> MultirateOps() {
  using enum AttrKind;
  const AttrDef up = {"up", kLength, "What the sample rate is multiplied by.", 1};
  const AttrDef down = {"down", kLength, "What it is divided by.", 1};
  const AttrDef kaiser =
      WindowAttr("window", "For the filter's design.", WindowKind("kaiser", 5).AsAttr());
  const AttrDef padtype = {"padtype", kChoice, "What lies past the ends, as for pad.", "constant",
                           Extension::Modes()};
  const AttrDef cval = {"cval", kNumber, "The constant.", 0};
  return {
      {"firwin",
       "The taps of a linear-phase filter by the window method, as scipy.signal.firwin.",
       {},
       {Required({"numtaps", kLength, "The filter's length."}),
        Required({"cutoff", kNumbers, "The edges of the bands, in the units of fs."}),
        WindowAttr("window", "A symmetric window.", "hamming"),
        {"pass_zero", kBool, "Whether frequency 0 is in a pass band.", true},
        {"scale", kBool, "Whether the first pass band has a gain of just 1.", true},
        {"fs", kNumber, "The sample rate.", 2},
        {"dtype", kDType, "A floating type.", DType::kFloat32}},
       ExpandFirwin},
      {"root_raised_cosine",
       "The taps of that pulse, as from GNU Radio's firdes. Their number is odd, and their sum is "
       "1.",
       {},
       {Required({"sps", kNumber, "Samples for each symbol. It need not be whole."}),
        {"rolloff", kNumber, "The excess bandwidth, from 0 to 1.", 0.35},
        {"span", kLength, "Its length, in symbols.", 12},
        {"dtype", kDType, "A floating type.", DType::kFloat32}},
       ExpandRootRaisedCosine},
      {"upfirdn",
       "Upsamples, filters and downsamples, as scipy.signal.upfirdn.",
       {"h", "x"},
       {up, down, AxisAttr(), {"mode", kChoice, padtype.doc, "constant", padtype.choices}, cval},
       ExpandUpfirdn},
      AxisOp("resample_poly",
             "Changes the sample rate by up / down, as scipy.signal.resample_poly. Unlike there, "
             "they need not be whole.",
             {{up.name, kNumber, up.doc, 1},
              {down.name, kNumber, down.doc, 1},
              WindowAttr("window", "For the filter's design; but values are its taps.",
                         kaiser.fallback),
              padtype,
              cval},
             ExpandResamplePoly),
      AxisOp("decimate", "Filters, and keeps each q-th sample, as scipy.signal.decimate.",
             {Required({"q", kLength, "What the sample rate is divided by."}),
              {"n", kLength, "The filter's order. Default: 8 for iir, and 20 q for fir."},
              {"ftype", kChoice, "Chebyshev's type I, or a Hamming window.", "iir", {"iir", "fir"}},
              {"zero_phase", kBool, "Whether the filter's delay is undone.", true}},
             ExpandDecimate),
      {"channelize",
       "A polyphase filter bank, [..., samples] to [..., channels, samples / channels]. Channel k "
       "is the band around k / channels of the sample rate, shifted to 0 and then as from "
       "resample_poly.",
       {"x"},
       {Required({"channels", kLength, "How many."}),
        {"reach", kLength, "The filter's length on each side, in samples of a channel.", kReach},
        kaiser},
       ExpandChannelize},
  };
}

Operand Firwin(Graph& graph, int64_t numtaps, const std::vector<double>& cutoff,
               const FirwinOptions& options, SourceLocation location) {
  return graph.Apply(StandardOp("firwin"), {},
                     {{"numtaps", numtaps},
                      {"cutoff", cutoff},
                      {"window", options.window.AsAttr()},
                      {"pass_zero", options.pass_zero},
                      {"scale", options.scale},
                      {"fs", options.fs},
                      {"dtype", options.dtype}},
                     std::move(location));
}
Operand RootRaisedCosine(Graph& graph, double sps, double rolloff, int64_t span, DType dtype,
                         SourceLocation location) {
  return graph.Apply(StandardOp("root_raised_cosine"), {},
                     {{"sps", sps}, {"rolloff", rolloff}, {"span", span}, {"dtype", dtype}},
                     std::move(location));
}
Operand Upfirdn(const Arg& h, const Arg& x, int64_t up, int64_t down, int64_t axis) {
  return Build("upfirdn", {h, x}, {{"up", up}, {"down", down}, {"axis", axis}});
}
Operand ResamplePoly(const Arg& x, int64_t up, int64_t down, const ResampleOptions& options) {
  return Build("resample_poly", {x},
               {{"up", up},
                {"down", down},
                {"axis", options.axis},
                {"window", options.window.AsAttr()},
                {"padtype", options.padtype},
                {"cval", options.cval}});
}
Operand Decimate(const Arg& x, int64_t q, const DecimateOptions& options) {
  Attrs attrs = {{"q", q},
                 {"ftype", options.ftype},
                 {"axis", options.axis},
                 {"zero_phase", options.zero_phase}};
  SetIfGiven(attrs, "n", options.n);
  return Build("decimate", {x}, std::move(attrs));
}
Operand Channelize(const Arg& x, int64_t channels, const ChannelizeOptions& options) {
  return Build(
      "channelize", {x},
      {{"channels", channels}, {"reach", options.reach}, {"window", options.window.AsAttr()}});
}

}  // namespace wavekiln
