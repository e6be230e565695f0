#include "wavekiln/ops/transforms.h"

#include <cmath>

#include "wavekiln/graph/host_fft.h"
#include "wavekiln/ops/array_parts.h"

namespace wavekiln {
namespace {

using Complexes = std::vector<std::complex<double>>;

Complexes Tabulate(int64_t count, absl::FunctionRef<std::complex<double>(int64_t)> function) {
  Complexes table(count);
  for (int64_t k = 0; k < count; ++k) table[k] = function(k);
  return table;
}

absl::StatusOr<Value> Fitted(const OpCall& call, const Value& x, const char* length) {
  WK_RETURN_IF_ERROR(CheckHasSamples(x));
  const int64_t n = call.IntegerOr(length, LengthOf(x));
  WK_RETURN_IF_ERROR(CheckShape(WithLast(x.shape(), {n})));
  return Resized(CastTo(x, Inexact(x.dtype())), LastAxis(x), n);
}

absl::StatusOr<Value> ExpandHilbert(const OpCall& call, const Value& given) {
  WK_RETURN_IF_ERROR(CheckReal(given));
  WK_ASSIGN_OR_RETURN(const Value x, Fitted(call, given, "N"));
  const int64_t n = LengthOf(x);
  const auto run = [&](double weight, int64_t count) {
    return x.builder().Fill(Term::Literal(Scalar::Float(weight), x.dtype()), {count});
  };
  const Value weights = Joined({run(1, 1), run(2, (n - 1) / 2), run(1, 1 - n % 2)}, 0);
  return Samples(Resized(Times(Spectrum(x), weights), LastAxis(x), n), false, n,
                 1 / static_cast<double>(n));
}

// Makhoul's order, in which a DCT is an FFT of the same length: the even samples, and then the odd
// ones backward.
Value EvensThenOdds(const Value& x) {
  const int64_t n = LengthOf(x);
  return ViewedAlong(x, LastAxis(x), n,
                     [&](const Index& i) { return Clamp(Min(i * 2, 2 * n - 1 - i * 2), n); });
}

// In these three, `first` is one more factor for the term of frequency 0.
Value Dct2(const Value& x, double scale, double first) {
  const int64_t n = LengthOf(x);
  const Value bins = ViewedAlong(Spectrum(EvensThenOdds(x)), LastAxis(x), n,
                                 [&](const Index& k) { return Clamp(Min(k, n - k), n / 2 + 1); });
  return Map(Times(bins, Tabulate(n,
                                  [&](int64_t k) {
                                    return RootOfUnity(2 * k > n ? -k : k, 4 * n) *
                                           (2 * scale * (k == 0 ? first : 1));
                                  })),
             term::Real);
}

Value Dct3(const Value& x, double scale, double first) {
  const int64_t n = LengthOf(x);
  const int last = LastAxis(x);
  const int64_t half = n / 2 + 1;
  const Value pairs = Map({Sliced(x, last, 0, half), Excerpt(Flipped(x, last), last, -1, half)},
                          [](const Terms& t) { return term::Complex(t[0], term::Neg(t[1])); });
  const Value bins = Times(pairs, Tabulate(half, [&](int64_t k) {
                             return RootOfUnity(-k, 4 * n) * (scale * (k == 0 ? first : 1));
                           }));
  return ViewedAlong(Samples(bins, true, n, 1), last, n, [&](const Index& i) {
    // i / 2 for an even i, and n - 1 - i / 2 for an odd one.
    return Clamp(Max(i / 2 - i % 2 * n, i % 2 * n - 1 - i / 2), n);
  });
}

Value Dct4(const Value& x, double scale) {
  const int64_t n = LengthOf(x);
  const Value twisted = Times(EvensThenOdds(x), Tabulate(n, [&](int64_t i) {
                                return RootOfUnity(i, 2 * n) * (2 * i < n ? 1.0 : -1.0);
                              }));
  return Map(
      Times(Spectrum(twisted),
            Tabulate(n, [&](int64_t k) { return RootOfUnity(2 * k + 1, 8 * n) * (2 * scale); })),
      term::Real);
}

// With `ends` as one more factor for the first and the last sample, and a divisor for those
// results.
Value Dct1(const Value& x, double scale, double ends) {
  const int64_t n = LengthOf(x);
  std::vector<double> weights(n, 1);
  weights.front() = weights.back() = ends;
  const Value bins = Spectrum(Padded(Times(x, weights), LastAxis(x), 0, n - 2, PadMode::kReflect));
  for (double& weight : weights) weight = scale / weight;
  return Times(Map(bins, term::Real), weights);
}

Value Dst1(const Value& x, double scale) {
  const int last = LastAxis(x);
  const Value bins = Spectrum(Joined({Padded(x, last, 1, 1), -Flipped(x, last)}, last));
  return Map(Sliced(bins, last, 1, LengthOf(x)), term::Imag) * -scale;
}

// Past type 1, a DST is the DCT with every other sample negated on one side, and the other side
// flipped.
absl::StatusOr<Value> ExpandDct(const OpCall& call, const Value& given, bool inverse,
                                bool is_sine) {
  int64_t type = call.Integer("type");
  if (type < 1 || type > 4) return Invalid("type must be 1, 2, 3 or 4, not ", type);
  if (inverse && (type == 2 || type == 3)) type = 5 - type;
  WK_ASSIGN_OR_RETURN(const Value x, Fitted(call, given, "n"));
  const int64_t n = LengthOf(x);
  WK_RETURN_IF_ERROR(CheckTableSize({n}));
  if (type == 1 && !is_sine && n < 2) return Invalid("type 1 needs 2 samples or more");

  const bool is_ortho = call.Text("norm") == "ortho";
  const double whole = 0.5 / static_cast<double>(n + (type > 1 ? 0 : is_sine ? 1 : -1));
  const double scale = is_ortho                                      ? std::sqrt(whole)
                       : inverse != (call.Text("norm") == "forward") ? whole
                                                                     : 1;
  const double first = is_ortho ? std::sqrt(2.0) : 1;
  const auto cosines = [&](const Value& part) {
    return type == 1   ? Dct1(part, scale, first)
           : type == 2 ? Dct2(part, scale, 1 / first)
           : type == 3 ? Dct3(part, scale, first)
                       : Dct4(part, scale);
  };
  const auto of_real = [&](const Value& part) {
    if (!is_sine) return cosines(part);
    if (type == 1) return Dst1(part, scale);
    std::vector<double> signs(n, 1);
    for (int64_t i = 1; i < n; i += 2) signs[i] = -1;
    return type == 2 ? Flipped(cosines(Times(part, signs)), LastAxis(x))
                     : Times(cosines(Flipped(part, LastAxis(x))), signs);
  };
  if (!IsComplex(x.dtype())) return of_real(x);
  return Map({of_real(Map(x, term::Real)), of_real(Map(x, term::Imag))},
             [](const Terms& t) { return term::Complex(t[0], t[1]); });
}

// Where the shorter side has an even length, its last bin is that of both signs of frequency.
absl::StatusOr<Value> ExpandResample(const OpCall& call, const Value& given) {
  WK_RETURN_IF_ERROR(CheckHasSamples(given));
  const Value x = CastTo(given, Inexact(given.dtype()));
  const int last = LastAxis(x);
  const int64_t n = LengthOf(x);
  const int64_t num = call.Integer("num");
  WK_RETURN_IF_ERROR(CheckShape(WithLast(x.shape(), {num})));
  const bool is_real = !IsComplex(x.dtype());
  Value bins = Spectrum(x);
  if (call.Has("window")) {
    WK_ASSIGN_OR_RETURN(std::vector<double> window, WindowValues(call.Get("window"), n, true));
    if (!WindowLength(call.Get("window")))
      std::rotate(window.begin(), window.end() - n / 2, window.end());
    for (int64_t k = 1; is_real && 2 * k < n; ++k) window[k] = (window[k] + window[n - k]) / 2;
    window.resize(LengthOf(bins));
    bins = Times(bins, window);
  }
  const int64_t kept = std::min(n, num);
  const int64_t half = (kept - 1) / 2;
  Values parts = {Sliced(bins, last, 0, half + 1)};
  if (kept % 2 == 0) {
    const Value edge = Sliced(bins, last, kept / 2, 1);
    parts.push_back(num > n    ? edge * 0.5
                    : num == n ? edge
                               : edge + (is_real ? Map(edge, term::Conj)
                                                 : Sliced(bins, last, n - kept / 2, 1)));
  }
  const Value rising = Joined(parts, last);
  if (is_real)
    return Samples(Resized(rising, last, num / 2 + 1), true, num, 1 / static_cast<double>(n));
  Value falling = Sliced(bins, last, n - half, half);
  if (kept % 2 == 0 && num > n) falling = Joined({parts.back(), falling}, last);
  return Samples(Joined({Resized(rising, last, num - LengthOf(falling)), falling}, last), false,
                 num, 1 / static_cast<double>(n));
}

absl::StatusOr<Value> ExpandFrequencies(const OpCall& call, bool is_real) {
  const int64_t n = call.Integer("n");
  WK_RETURN_IF_ERROR(CheckTableSize({n}));
  std::vector<double> values(is_real ? n / 2 + 1 : n);
  for (int64_t k = 0; k < std::ssize(values); ++k)
    values[k] = static_cast<double>(is_real || 2 * k < n ? k : k - n) *
                (1 / (static_cast<double>(n) * call.Number("d")));
  return FloatTable(call.builder(), values, {call.Type("dtype"), {std::ssize(values)}});
}

absl::StatusOr<std::complex<long double>> LogarithmOf(const OpCall& call, const char* name) {
  WK_ASSIGN_OR_RETURN(const Term literal, Within(name, LiteralOf(call.Get(name))));
  const std::complex<long double> z = term::Cast(literal, DType::kComplex128).literal()->complex();
  if (std::isnormal(std::abs(z))) return std::log(z);
  return Invalid(name, " must be finite and not 0, but is ", call.Get(name).ToString());
}

// The points a w^-k.
class Contour {
 public:
  using Logarithm = std::complex<long double>;
  // With no `log_w`, they go once around in `m` steps.
  Contour(Logarithm log_a, std::optional<Logarithm> log_w, int64_t m)
      : log_a_(log_a), log_w_(log_w), m_(m) {}

  // a^-n w^(halves / 2)
  std::complex<double> Power(int64_t n, int64_t halves) const {
    const Logarithm logarithm =
        log_w_.value_or(0) * (halves / 2.0L) - log_a_ * static_cast<long double>(n);
    return std::complex<double>(std::exp(logarithm)) * (log_w_ ? 1 : RootOfUnity(halves, 2 * m_));
  }

  // The longest chirp w^(k^2 / 2) whose size changes by less than a factor of e^2.
  int64_t LongestChirp() const {
    const long double growth = std::abs(log_w_.value_or(0).real());
    return static_cast<int64_t>(std::clamp(std::sqrt(4 / growth), 1.0L, 0x1p56L));
  }

 private:
  Logarithm log_a_;
  std::optional<Logarithm> log_w_;
  int64_t m_;
};

// Bluestein's method: nk = (n^2 + k^2 - (k - n)^2) / 2 makes the sum a convolution. Its rounding
// errors grow with the range of the chirp's sizes, so on a spiral each short stretch of the samples
// is transformed to each short stretch of the points.
absl::StatusOr<Value> ExpandCzt(const OpCall& call, const Value& given) {
  WK_RETURN_IF_ERROR(CheckHasSamples(given));
  const int64_t points = call.IntegerOr("m", LengthOf(given));
  WK_ASSIGN_OR_RETURN(const auto log_a, LogarithmOf(call, "a"));
  std::optional<Contour::Logarithm> log_w;
  if (call.Has("w")) {
    WK_ASSIGN_OR_RETURN(log_w, LogarithmOf(call, "w"));
  }
  const Contour contour(log_a, log_w, points);
  const int64_t n = std::min(LengthOf(given), contour.LongestChirp());
  const int64_t m = std::min(points, contour.LongestChirp());
  const int64_t runs = CeilDiv(LengthOf(given), n);
  const int64_t arcs = CeilDiv(points, m);
  const int64_t size = FastLength(n + m - 1);
  WK_RETURN_IF_ERROR(CheckTableSize({size}));
  WK_RETURN_IF_ERROR(Within("to be accurate on a spiral so far from the unit circle",
                            CheckTableSize({runs, arcs, size})));
  const Shape pieces = WithLast(given.shape(), {runs, arcs, n});
  WK_RETURN_IF_ERROR(CheckShape(WithLast(pieces, {size})));

  Complexes filter = Tabulate(size, [&](int64_t k) {
    const int64_t lag = k < m ? k : size - k;
    return k < m || lag < n ? contour.Power(0, -lag * lag) : 0.0;
  });
  HostFft(size).Run(filter, false);
  const int last = LastAxis(given);
  const Value x = Resized(CastTo(given, Inexact(given.dtype())), last, runs * n);
  const Complexes before = Tabulate(arcs * n, [&](int64_t at) {
    const int64_t i = at % n;
    return contour.Power(i, i * (i + 2 * (at / n * m)));
  });
  const Complexes after = Tabulate(runs * arcs * m, [&](int64_t at) {
    const int64_t first = at / (arcs * m) * n;
    return contour.Power(first, at % m * (at % m) + 2 * first * (at % (arcs * m)));
  });
  const Value twisted =
      Times(Broadcast(Reshaped(x, WithLast(x.shape(), {runs, 1, n})), pieces), before, 2);
  const Value sums = Samples(Times(Spectrum(Resized(twisted, last + 2, size)), filter), false, size,
                             1 / static_cast<double>(size));
  Value terms = Times(Resized(sums, last + 2, m), after, 3);
  if (runs > 1) terms = Reduce({terms}, {last}, Fold::Sum(terms.dtype()));
  return Resized(Reshaped(terms, WithLast(x.shape(), {arcs * m})), last, points);
}

Attrs AttrsOf(const DctOptions& options) {
  Attrs attrs = {{"type", options.type}, {"axis", options.axis}, {"norm", options.norm}};
  SetIfGiven(attrs, "n", options.n);
  return attrs;
}

}  // namespace

std::vector<OpDef> TransformOps() {
  using enum AttrKind;
  constexpr char kFit[] = "The length that the input is cropped or padded to.";
  const std::vector<AttrDef> dct = {{"type", kInteger, "1 to 4.", 2},
                                    {"n", kLength, kFit},
                                    {"norm",
                                     kChoice,
                                     "Which direction is scaled.",
                                     "backward",
                                     {"backward", "ortho", "forward"}}};
  const std::vector<AttrDef> bins = {Required({"n", kLength, "The signal's length."}),
                                     {"d", kNumber, "The time between samples.", 1},
                                     {"dtype", kDType, "A floating type.", DType::kFloat32}};
  return {
      AxisOp("hilbert", "The analytic signal of a real one, as scipy.signal.hilbert.",
             {{"N", kLength, kFit}}, ExpandHilbert),
      AxisOp("dct", "The discrete cosine transform, as scipy.fft.dct.", dct,
             [](const OpCall& call, const Value& x) { return ExpandDct(call, x, false, false); }),
      AxisOp("idct", "The inverse of dct with the same attributes.", dct,
             [](const OpCall& call, const Value& x) { return ExpandDct(call, x, true, false); }),
      AxisOp("dst", "The discrete sine transform, as scipy.fft.dst.", dct,
             [](const OpCall& call, const Value& x) { return ExpandDct(call, x, false, true); }),
      AxisOp("idst", "The inverse of dst with the same attributes.", dct,
             [](const OpCall& call, const Value& x) { return ExpandDct(call, x, true, true); }),
      AxisOp("resample",
             "A periodic signal with another number of samples, by one FFT, as "
             "scipy.signal.resample. resample_poly streams, and takes any ratio.",
             {Required({"num", kLength, "How many."}),
              WindowAttr("window", "Tapers the spectrum. Values are in the FFT's order.", {})},
             ExpandResample),
      {"fftfreq",
       "The frequencies of fft's bins, as numpy.fft.fftfreq.",
       {},
       bins,
       [](const OpCall& call) { return ExpandFrequencies(call, false); }},
      {"rfftfreq",
       "Those of rfft's.",
       {},
       bins,
       [](const OpCall& call) { return ExpandFrequencies(call, true); }},
      AxisOp("czt", "The z-transform at the points a w^-k, as scipy.signal.czt.",
             {{"m", kLength, "The number of points. Default: the input's length."},
              {"w", kValues, "A number or [re, im]. Default: exp(-2 pi i / m)."},
              {"a", kValues, "The first point: a number or [re, im].", 1}},
             ExpandCzt),
  };
}

Operand Hilbert(const Arg& x, std::optional<int64_t> n, int64_t axis) {
  Attrs attrs = {{"axis", axis}};
  SetIfGiven(attrs, "N", n);
  return Build("hilbert", {x}, std::move(attrs));
}
Operand Dct(const Arg& x, const DctOptions& options) { return Build("dct", {x}, AttrsOf(options)); }
Operand Idct(const Arg& x, const DctOptions& options) {
  return Build("idct", {x}, AttrsOf(options));
}
Operand Dst(const Arg& x, const DctOptions& options) { return Build("dst", {x}, AttrsOf(options)); }
Operand Idst(const Arg& x, const DctOptions& options) {
  return Build("idst", {x}, AttrsOf(options));
}
Operand Resample(const Arg& x, int64_t num, int64_t axis, const std::optional<WindowKind>& window) {
  Attrs attrs = {{"num", num}, {"axis", axis}};
  if (window) attrs.emplace("window", window->AsAttr());
  return Build("resample", {x}, std::move(attrs));
}
Operand Fftfreq(Graph& graph, int64_t n, double d, DType dtype, SourceLocation location) {
  return graph.Apply(StandardOp("fftfreq"), {}, {{"n", n}, {"d", d}, {"dtype", dtype}},
                     std::move(location));
}
Operand Rfftfreq(Graph& graph, int64_t n, double d, DType dtype, SourceLocation location) {
  return graph.Apply(StandardOp("rfftfreq"), {}, {{"n", n}, {"d", d}, {"dtype", dtype}},
                     std::move(location));
}
Operand Czt(const Arg& x, const CztOptions& options) {
  const auto pair = [](std::complex<double> z) { return std::vector{z.real(), z.imag()}; };
  Attrs attrs = {{"a", pair(options.a)}, {"axis", options.axis}};
  SetIfGiven(attrs, "m", options.m);
  if (options.w) attrs.emplace("w", pair(*options.w));
  return Build("czt", {x}, std::move(attrs));
}

}  // namespace wavekiln
