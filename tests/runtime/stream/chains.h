// Seeded chains of signal ops, and what the tests of blocks and of live runs do with them.

#ifndef WAVEKILN_TESTS_RUNTIME_STREAM_CHAINS_H_
#define WAVEKILN_TESTS_RUNTIME_STREAM_CHAINS_H_

#include <random>

#include "wavekiln/tests/support.h"

namespace wavekiln {

class RandomChain {
 public:
  explicit RandomChain(int seed) : random_(seed) {
    Operand x = graph_.Input({"x"});
    for (int64_t links = Pick(1, 3); links > 0; --links) x = Link(x);
    graph_.Output("y", End(x, seed % 7));
    if (Pick(0, 3) == 0) graph_.Output("also", x);
    Shape shape = {Pick(9000, 20000)};
    if (Pick(0, 1) == 0) shape.insert(shape.begin(), Pick(1, 3));
    samples_ = Noise({Pick(0, 1) == 0 ? DType::kFloat32 : DType::kComplex64, shape}, seed);
  }

  int64_t Pick(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }
  const Graph& graph() const { return graph_; }
  const Tensor& samples() const { return samples_; }

 private:
  Operand Link(Operand x) {
    const Operand taps =
        Constant(graph_, Noise({DType::kFloat32, {Pick(0, 1) == 0 ? Pick(1, 9) : Pick(33, 60)}}));
    const Operand sos = Constant(graph_, Tensor(std::vector<float>{0.2, 0.3, 0.1, 1, -1.2, 0.5}));
    const std::array modes = {"full", "same", "valid"};
    const std::array edges = {"constant", "reflect", "edge"};
    return std::array{
        Convolve(x, taps, {modes[Pick(0, 2)]}),
        ResamplePoly(x, Pick(1, 3), Pick(1, 4)),
        Sosfilt(sos, x),
        CumSum(Diff(x), {-1}),
        FrequencyShift(x, 0.123),
        Pad(x, {-1, Pick(0, 99), Pick(0, 99), edges[Pick(0, 2)]}),
        Slice(x, {-1, Pick(0, 99), -Pick(1, 99), Pick(1, 2)}),
        x - Mean(x, {{-1}, true}) * 9,
        Convolve(x, Constant(graph_, Noise({DType::kFloat32, {Pick(130, 300)}})), {"same"}),
        graph_.Apply(**StandardOps().Find("resample_poly"), {x}, {{"up", 1}, {"down", 1.2345}}),
        Agc(x, {.rate = 0.01}),
        Nlms(x, x * 0.5, Pick(1, 20), 0.1)}[Pick(0, 11)];
  }

  Operand End(Operand x, int which) {
    const StftOptions frames = {.nperseg = 32, .noverlap = Pick(0, 20), .boundary = "even"};
    const Operand power = Abs2(Stft(x, frames));
    return std::array{
        x,      power,           Welch(x, {.nperseg = 64}), power / Max(power), ArgMax(Abs(x), -1),
        Std(x), Shrink(power, 5)}[which];
  }

  std::mt19937 random_;
  Graph graph_;
  Tensor samples_;
};

// The pieces of an output in a row, along the axis on which they fall short of it.
inline Tensor Joined(const std::vector<Tensor>& pieces, const TensorType& type) {
  Tensor whole(type);
  Shape start(type.rank());
  for (const Tensor& piece : pieces) {
    CopyOverlap(piece, {start, piece.shape()}, whole, Region::Whole(type.shape));
    for (int axis = 0; axis < type.rank(); ++axis)
      start[axis] += piece.shape()[axis] != type.shape[axis] ? piece.shape()[axis] : 0;
  }
  return whole;
}

inline Tensor Stretch(const Tensor& samples, int64_t start, int64_t count) {
  const Region whole = Region::Whole(samples.shape());
  return Reframed(samples, whole, Overlap(whole, whole.With(whole.rank() - 1, start, count)));
}

inline void ExpectAgrees(const TensorMap& got, const Graph& graph, const Tensor& samples) {
  for (const auto& [name, want] : Must(Evaluate(graph, {{"x", samples}}))) {
    ASSERT_EQ(got.at(name).type(), want.type());
    EXPECT_LT(RelativeError(got.at(name), want), 2e-5)
        << name << " of " << ToString(samples.type());
  }
}

}  // namespace wavekiln

#endif  // WAVEKILN_TESTS_RUNTIME_STREAM_CHAINS_H_
