#include <numbers>

#include "wavekiln/tools/import/onnx_layers.h"

namespace wavekiln::foreign {
namespace {

Sym ByHalves(Sym x, Sym below, Sym above) {
  return Op("where", {Op("less", {x, x.Like(0)}), below, above});
}
Sym Leaky(Sym x, Sym slope) { return ByHalves(x, x * slope, x); }
Sym Elu(Sym x, double alpha) { return ByHalves(x, Op("expm1", {x}) * x.Like(alpha), x); }

Sym Softplus(Sym x) {
  return Op("maximum", {x, x.Like(0)}) + Op("log1p", {Op("exp", {Op("neg", {Op("abs", {x})})})});
}

Sym HardSigmoid(Sym x, double slope, double offset) {
  return Op("minimum", {Op("maximum", {x * x.Like(slope) + x.Like(offset), x.Like(0)}), x.Like(1)});
}

Results Gelu(const Call& in) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  const Sym x = in[0];
  const Sym step =
      in.Text("approximate", "none") == "tanh"
          ? Op("tanh", {(x + x * x * x * x.Like(0.044715)) * x.Like(sqrt2 * inv_sqrtpi)})
          : Op("erf", {x / x.Like(sqrt2)});
  return x * x.Like(0.5) * (step + x.Like(1));
}

// Before opset 13, it is over all the axes from that one on.
Translator Softmax(bool is_logarithm) {
  return [=](const Call& in) {
    Ints axes = {in[0].Axis(in.Int("axis", in.opset() < 13 ? 1 : -1))};
    while (in.opset() < 13 && axes.back() + 1 < in[0].rank()) axes.push_back(axes.back() + 1);
    const Sym x = in[0] - Reduce("max", in[0], axes, true);
    const Sym total = Reduce("sum", Op("exp", {x}), axes, true);
    return is_logarithm ? x - Op("log", {total}) : Op("exp", {x}) / total;
  };
}

}  // namespace

ForeignOps OnnxActivations() {
  using In = const Call&;
  return {
      {"Celu",
       [](In in) {
         const Sym alpha = in[0].Like(in.Number("alpha", 1));
         return Elu(in[0] / alpha, 1) * alpha;
       },
       "alpha"},
      {"Elu", [](In in) { return Elu(in[0], in.Number("alpha", 1)); }, "alpha"},
      {"Erf", As("erf")},
      {"Gelu", Gelu, "approximate"},
      {"HardSigmoid",
       [](In in) { return HardSigmoid(in[0], in.Number("alpha", 0.2), in.Number("beta", 0.5)); },
       "alpha beta"},
      {"HardSwish", [](In in) { return in[0] * HardSigmoid(in[0], 1.0 / 6, 0.5); }},
      {"LeakyRelu", [](In in) { return Leaky(in[0], in[0].Like(in.Number("alpha", 0.01))); },
       "alpha"},
      {"LogSoftmax", Softmax(true), "axis"},
      {"Mish", [](In in) { return in[0] * Op("tanh", {Softplus(in[0])}); }},
      {"PRelu", [](In in) { return Leaky(in[0], in[1]); }},
      {"Selu",
       [](In in) {
         return Elu(in[0], in.Number("alpha", 1.6732632423543772)) *
                in[0].Like(in.Number("gamma", 1.0507009873554805));
       },
       "alpha gamma"},
      {"Sigmoid", As("sigmoid")},
      {"Softmax", Softmax(false), "axis"},
      {"Softplus", [](In in) { return Softplus(in[0]); }},
      {"Softsign", [](In in) { return in[0] / (Op("abs", {in[0]}) + in[0].Like(1)); }},
      {"Tanh", As("tanh")},
      {"ThresholdedRelu",
       [](In in) {
         return Op("where", {Op("greater", {in[0], in[0].Like(in.Number("alpha", 1))}), in[0],
                             in[0].Like(0)});
       },
       "alpha"},
  };
}

}  // namespace wavekiln::foreign
