#include "wavekiln/ops/filter_design.h"

#include <cmath>
#include <numbers>

#include "wavekiln/ops/prototypes.h"
#include "wavekiln/ops/signal_parts.h"

namespace wavekiln {
namespace {

constexpr int kMostDesignOrder = 256;

absl::StatusOr<Zpk> Transformed(const OpCall& call, Zpk filter) {
  const std::string type = call.Text("btype");
  const bool is_analog = call.Bool("analog");
  const double nyquist = call.Number("fs") / 2;
  std::vector<double> edges = call.Numbers("Wn");
  if (edges.size() != (type.starts_with("band") ? 2 : 1))
    return Invalid("a ", type, " filter takes ",
                   type.starts_with("band") ? "two edges" : "one edge", " as Wn, not ",
                   edges.size());
  if (edges[0] <= 0 || (edges.size() == 2 && edges[0] >= edges[1]) ||
      (!is_analog && edges.back() >= nyquist))
    return Invalid("Wn must rise from above 0",
                   is_analog ? "" : absl::StrCat(" to below fs / 2 (", nyquist, ")"), ", but is ",
                   call.Get("Wn").ToString());
  for (double& edge : edges)
    edge = is_analog ? edge : std::tan(std::numbers::pi / 2 * edge / nyquist);
  if (type == "highpass" || type == "bandstop") filter = filter.Inverted();
  filter = edges.size() == 1
               ? filter.Stretched(edges[0])
               : filter.Stretched(edges[1] - edges[0]).Banded(std::sqrt(edges[0] * edges[1]));
  return is_analog ? filter : filter.Digital();
}

absl::StatusOr<Value> DesignTable(const OpCall& call, const std::vector<double>& values,
                                  const Shape& shape) {
  if (!std::ranges::all_of(values, [](double x) { return std::isfinite(x); }))
    return Invalid("the design overflows; lower the order or the ripples");
  return FloatTable(call.builder(), values, {call.Type("dtype"), shape});
}

absl::StatusOr<Value> ExpandDesign(const OpCall& call) {
  if (call.Integer("N") > kMostDesignOrder)
    return PastLimit("N is ", call.Integer("N"), ", but the limit is ", kMostDesignOrder);
  const auto order = static_cast<int>(call.Integer("N"));
  const double pass = call.Has("rp") ? call.Number("rp") : NAN;
  const double stop = call.Has("rs") ? call.Number("rs") : NAN;
  if (pass <= 0 || stop <= 0 || stop <= pass)
    return Invalid("ripples must be positive, and rs more than rp");
  WK_ASSIGN_OR_RETURN(
      const Zpk filter,
      Transformed(call, call.Has("rp")   ? call.Has("rs") ? Zpk::Elliptic(order, pass, stop)
                                                          : Zpk::Chebyshev1(order, pass)
                          : call.Has("rs") ? Zpk::Chebyshev2(order, stop)
                                         : Zpk::Butterworth(order)));
  const std::string output = call.Text("output");
  if (output == "gain") return DesignTable(call, {filter.gain}, {});
  if (output == "ba")
    return DesignTable(call, filter.Polynomials(), {2, std::ssize(filter.poles) + 1});
  if (output == "sos") {
    if (call.Bool("analog"))
      return Invalid("an analog filter has no sections; choose another output");
    WK_RETURN_IF_ERROR(
        DesignTable(call, filter.Polynomials(), {2, std::ssize(filter.poles) + 1}).status());
    const std::vector<double> rows = filter.Sections();
    return DesignTable(call, rows, {std::ssize(rows) / 6, 6});
  }
  const Value roots =
      call.builder().Constant(Tensor(output == "zeros" ? filter.zeros : filter.poles));
  return WithPartsOf(roots, Floating(call.Type("dtype")));
}

absl::StatusOr<Value> ExpandIirnotch(const OpCall& call) {
  const double angle = 2 * std::numbers::pi * call.Number("w0") / call.Number("fs");
  if (!(angle >= 0 && angle <= std::numbers::pi) || call.Number("Q") <= 0)
    return Invalid("w0 must be from 0 to fs / 2, and Q positive");
  const double gain = 1 / (1 + std::tan(angle / call.Number("Q") / 2));
  const double middle = -2 * gain * std::cos(angle);
  return DesignTable(call, {gain, middle, gain, 1, middle, 2 * gain - 1}, {1, 6});
}

Operand BuildDesign(Graph& graph, const char* op, Attrs attrs, const DesignOptions& options,
                    SourceLocation location) {
  attrs.insert({{"btype", options.btype},
                {"fs", options.fs},
                {"output", options.output},
                {"analog", options.analog},
                {"dtype", options.dtype}});
  return graph.Apply(StandardOp(op), {}, std::move(attrs), std::move(location));
}

}  // namespace

std::vector<OpDef> FilterDesignOps() {
  using enum AttrKind;
  const AttrDef fs = {"fs", kNumber, "The sample rate.", 2};
  const AttrDef dtype = {"dtype", kDType,
                         "A floating type. A filter works in the wider of this and the signal's.",
                         DType::kFloat64};
  const auto design = [&](const char* name, const char* doc, std::vector<AttrDef> attrs) {
    attrs.insert(attrs.begin(),
                 Required({"N", kSize, "The order, up to 256. A band has twice that."}));
    attrs.insert(
        attrs.end(),
        {Required({"Wn", kNumbers, "The edge, or the two edges of a band, in the units of fs."}),
         {"btype",
          kChoice,
          "What it passes or stops.",
          "lowpass",
          {"lowpass", "highpass", "bandpass", "bandstop"}},
         fs,
         {"output",
          kChoice,
          "[sections, 6], [2, order + 1], or a part of SciPy's zpk.",
          "sos",
          {"sos", "ba", "zeros", "poles", "gain"}},
         {"analog", kBool, "Whether it is in s, with edges in rad/s.", false},
         dtype});
    return OpDef{name, doc, {}, std::move(attrs), ExpandDesign};
  };
  const AttrDef rp = Required({"rp", kNumber, "The ripple in the pass band, in dB."});
  const AttrDef rs = Required({"rs", kNumber, "The least loss in the stop band, in dB."});
  return {design("butter",
                 "Butterworth's filter, as scipy.signal.butter, but in sections by default.", {}),
          design("cheby1", "Chebyshev's filter of type I, in the same way.", {rp}),
          design("cheby2", "Chebyshev's filter of type II, in the same way.", {rs}),
          design("ellip", "The elliptic filter, in the same way.", {rp, rs}),
          {"iirnotch",
           "A notch, as scipy.signal.iirnotch, but as one section: [1, 6].",
           {},
           {Required({"w0", kNumber, "Its frequency, in the units of fs."}),
            Required({"Q", kNumber, "That over its width at -3 dB."}), fs, dtype},
           ExpandIirnotch}};
}

Operand Butter(Graph& graph, int64_t order, const std::vector<double>& edges,
               const DesignOptions& options, SourceLocation location) {
  return BuildDesign(graph, "butter", {{"N", order}, {"Wn", edges}}, options, std::move(location));
}
Operand Cheby1(Graph& graph, int64_t order, double rp, const std::vector<double>& edges,
               const DesignOptions& options, SourceLocation location) {
  return BuildDesign(graph, "cheby1", {{"N", order}, {"rp", rp}, {"Wn", edges}}, options,
                     std::move(location));
}
Operand Cheby2(Graph& graph, int64_t order, double rs, const std::vector<double>& edges,
               const DesignOptions& options, SourceLocation location) {
  return BuildDesign(graph, "cheby2", {{"N", order}, {"rs", rs}, {"Wn", edges}}, options,
                     std::move(location));
}
Operand Ellip(Graph& graph, int64_t order, double rp, double rs, const std::vector<double>& edges,
              const DesignOptions& options, SourceLocation location) {
  return BuildDesign(graph, "ellip", {{"N", order}, {"rp", rp}, {"rs", rs}, {"Wn", edges}}, options,
                     std::move(location));
}
Operand Iirnotch(Graph& graph, double frequency, double q, double fs, DType dtype,
                 SourceLocation location) {
  return graph.Apply(StandardOp("iirnotch"), {},
                     {{"w0", frequency}, {"Q", q}, {"fs", fs}, {"dtype", dtype}},
                     std::move(location));
}

}  // namespace wavekiln
