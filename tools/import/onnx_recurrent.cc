#include "absl/strings/ascii.h"
#include "wavekiln/tools/import/onnx_layers.h"

namespace wavekiln::foreign {
namespace {

// One direction of an LSTM or a GRU. It works on [batch, steps, ...].
class Direction {
 public:
  Direction(const Call& in, int number, bool is_reversed)
      : in_(in), number_(number), is_reversed_(is_reversed), units_(in[2].size(-1)) {}

  // Each state after every step, in the order of the steps.
  Syms Lstm() const {
    Syms inputs = {Gates(Bias(0, 4) + Bias(4, 8)), Own(2), First(5), First(6)};
    if (in_.Has(7)) inputs.push_back(Own(7));
    return {Op("lstm", inputs), Op("lstm", inputs, {{"result", "cell"}})};
  }
  Syms Gru() const {
    if (!in_.Flag("linear_before_reset"))
      return {Op("gru", {Gates(Bias(0, 3) + Bias(3, 6)), Own(2), First(5)})};
    return {Op("gru",
               {Gates(Bias(0, 3) + Pad(Bias(3, 5), 0, 0, units_)), Own(2), First(5), Bias(5, 6)})};
  }

  // Between the order of the samples and that of the steps. A short sequence starts at its own end.
  Sym Turned(Sym x) const {
    if (!is_reversed_) return x;
    if (!in_.Has(4)) return Op("flip", {x}, {{"axes", 1}});
    return Op("take_along_axis",
              {x, Op("maximum", {Lengths() - Steps(x) - Lengths().Like(1), Lengths().Like(0)})},
              {{"axis", 1}});
  }
  Sym Masked(Sym x) const {
    return in_.Has(4) ? Op("where", {Op("less", {Steps(x), Lengths()}), x, x.Like(0)}) : x;
  }
  Sym Last(Sym x) const {
    if (!in_.Has(4)) return Pick(x, 1, -1);
    return Pick(Op("take_along_axis", {Masked(x), Lengths() - Lengths().Like(1)}, {{"axis", 1}}), 1,
                0);
  }

 private:
  Sym Own(int input) const { return Pick(in_[input], 0, number_); }
  Sym Lengths() const { return Reshape(Cast(in_[4], DType::kInt64), {-1, 1, 1}); }
  static Sym Steps(Sym x) { return Op("positions", {x}, {{"axis", 1}}); }

  Sym Bias(int first, int end) const {
    return in_.Has(3) ? Slice(Own(3), 0, first * units_, end * units_)
                      : BroadcastTo(in_[0].Like(0), {(end - first) * units_});
  }
  Sym First(int input) const {
    return in_.Has(input) ? Pick(in_[input], in_.Flag("layout") ? 1 : 0, number_) : in_[0].Like(0);
  }
  Sym Gates(Sym bias) const {
    return Op("matmul", {Turned(in_.Flag("layout") ? in_[0] : Transpose(in_[0], {1, 0, 2})),
                         Transpose(Own(1), {1, 0})}) +
           bias;
  }

  const Call& in_;
  int number_;
  bool is_reversed_;
  int64_t units_;
};

Translator Recurrent(Syms (Direction::*run)() const, const std::string& activations) {
  return [=](const Call& in) {
    const std::string way = in.Text("direction", "forward");
    if (way != "forward" && way != "reverse" && way != "bidirectional")
      Refuse("direction cannot be '", way, "'");
    const int count = way == "bidirectional" ? 2 : 1;
    const std::string usual = count == 2 ? activations + " " + activations : activations;
    if (absl::AsciiStrToLower(in.Text("activations", usual)) != usual || in.Flag("input_forget"))
      Refuse("only the default activations are supported, and no input_forget");
    std::vector<Syms> parts(3);  // Of the sequence, and of each last state.
    for (int number = 0; number < count; ++number) {
      const Direction direction(in, number, number == 1 || way == "reverse");
      const Syms states = (direction.*run)();
      parts.resize(1 + states.size());
      parts[0].push_back(Unsqueeze(direction.Masked(direction.Turned(states[0])), {2}));
      for (size_t i = 0; i < states.size(); ++i)
        parts[1 + i].push_back(Unsqueeze(direction.Last(states[i]), {1}));
    }
    Syms results;
    for (const Syms& part : parts) {
      const Sym both = Concat(part, -2);
      results.push_back(in.Flag("layout") ? both : MoveAxis(both, 0, -2));
    }
    return results;
  };
}

}  // namespace

ForeignOps OnnxRecurrentLayers() {
  const std::string attrs = "activations direction hidden_size layout";
  const std::string note = "With the default activations, and no `clip`.";
  return {
      {"GRU", Recurrent(&Direction::Gru, "sigmoid tanh"), attrs + " linear_before_reset", note},
      {"LSTM", Recurrent(&Direction::Lstm, "sigmoid tanh tanh"), attrs + " input_forget", note}};
}

}  // namespace wavekiln::foreign
