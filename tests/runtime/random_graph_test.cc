// Seeded random graphs: fused, unfused and on a cramped device, all agree with the host evaluator.

#include <random>

#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

constexpr int kGraphSeeds = 16;

// Its ops are continuous, so that rounding cannot grow into a different answer.
class RandomGraph {
 public:
  explicit RandomGraph(int seed) : random_(seed) {
    for (const char* name : {"a", "b"}) {
      Shape shape(Pick(1, 3));
      for (int64_t& size : shape) size = Pick(1, 6);
      shape.back() = OneOf<int64_t>({1, 5, 8, 11, 12, 30, 64, 150});
      // The longer searches also have axes that take several tiles, and FFTs of several passes.
      if (seed >= kGraphSeeds && seed % 3 == 0)
        shape = {Pick(1, 4), OneOf<int64_t>({67, 1100, 2310, 4608})};
      const TensorType type = {
          OneOf({DType::kFloat32, DType::kFloat32, DType::kComplex64, DType::kFloat64}), shape};
      inputs_.emplace(name, Noise(type, seed + name[0]));
      Keep(graph_.Input({name}));
    }
    for (int64_t nodes = Pick(4, 14); nodes > 0; --nodes) Keep(NextOp());
    outputs_.push_back(pool_.back().name);
    for (int64_t more = Pick(0, 2); more > 0; --more) outputs_.push_back(OneOf(pool_).name);
  }

  const Graph& graph() const { return graph_; }
  const TensorMap& inputs() const { return inputs_; }
  const std::vector<std::string>& outputs() const { return outputs_; }

 private:
  struct Entry {
    std::string name;
    Operand operand;
    TensorType type;
  };

  int64_t Pick(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }

  template <typename T>
  T OneOf(const std::vector<T>& choices) {
    return choices[Pick(0, std::ssize(choices) - 1)];
  }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return OneOf(std::vector<T>(choices));
  }

  // Drops nodes that are ill-formed, empty or large.
  void Keep(Operand operand) {
    const std::string name = std::to_string(graph_.data().outputs.size());
    graph_.Output(name, operand);
    const absl::StatusOr<Signature> signature =
        Infer(graph_, {.inputs = TypesOf(inputs_), .outputs = {name}});
    if (!signature.ok()) return;
    const TensorType& type = signature->outputs.at(name);
    if (type.elements() > 0 && type.elements() < 20000 && type.rank() < 6)
      pool_.push_back({name, operand, type});
  }

  Operand NextOp() {
    const Entry x = Pick(0, 3) > 0 ? pool_.back() : OneOf(pool_);
    if (x.type.rank() == 0) return x.operand + OneOf(pool_).operand;
    const int64_t axis = Pick(0, 1) == 0 ? x.type.rank() - 1 : Pick(0, x.type.rank() - 1);
    switch (Pick(0, 3)) {
      case 0:
        return NextMap(x);
      case 1:
        return NextView(x, axis);
      case 2:
        return NextReduction(x, axis);
      default:
        return NextFft(x, axis);
    }
  }

  Operand NextMap(const Entry& entry) {
    const Operand x = entry.operand;
    std::vector<Operand> partners = {
        Constant(graph_, Noise({DType::kFloat32, {entry.type.shape.back()}}))};
    for (const Entry& other : pool_) {
      if (BroadcastShapes(entry.type.shape, other.type.shape).ok())
        partners.push_back(other.operand);
    }
    const Operand y = OneOf(partners);
    return OneOf({x + y, x * y, x - y * 0.5, x / (Abs(y) + 1), Maximum(Real(x), Imag(y)), Abs2(x),
                  Abs(x), Conj(x), Log(Abs2(x) + 2), Complex(Real(y), Real(x))});
  }

  Operand NextView(const Entry& entry, int64_t axis) {
    const Operand x = entry.operand;
    const int64_t size = entry.type.shape[axis];
    std::vector<int32_t> indices(Pick(1, 9));
    for (int32_t& index : indices) index = static_cast<int32_t>(Pick(-size, size - 1));
    return OneOf(
        {Transpose(x), SwapAxes(x, axis, -1), Reshape(x, {Pick(1, 4), -1}),
         Reshape(x, {-1, Pick(1, 3), size}),
         Slice(x,
               {.axis = axis, .start = Pick(-size, size), .step = OneOf<int64_t>({1, 2, -1, -3})}),
         Pad(x, {axis, Pick(0, 9), Pick(0, 9), OneOf({"constant", "reflect", "edge", "wrap"})}),
         Frame(x, {Pick(1, size), Pick(1, 7), axis}), Roll(x, Pick(-9, 9), axis),
         Concat({x, -x, x}, axis), Gather(x, Constant(graph_, Tensor(indices)), axis)});
  }

  Operand NextReduction(const Entry& entry, int64_t axis) {
    const Operand x = entry.operand;
    const ReduceOptions over = {Pick(0, 4) > 0 ? std::vector{axis} : std::vector<int64_t>(),
                                Pick(0, 1) == 0};
    const int64_t bins = entry.type.shape.back();
    const Operand dense = Constant(graph_, Noise({DType::kFloat32, {bins, Pick(1, 5)}}));
    const Operand banded = MelFilters(
        graph_, {.rate = 8000, .fft_length = 2 * bins - 1, .mels = Pick(4, 9), .norm = "none"});
    return OneOf({Sum(x, over), Mean(x, over), Std(x, over), Max(Real(x), over), Min(Abs(x), over),
                  Matmul(x, dense), Matmul(x, Transpose(banded)), x - Mean(x, {{axis}, true}),
                  CumSum(x, {axis}) / entry.type.shape[axis]});
  }

  Operand NextFft(const Entry& entry, int64_t axis) {
    const Operand x = entry.operand;
    FftOptions options = {.axes = {axis}, .norm = "ortho"};
    if (Pick(0, 1) == 0) options.fft_length = {OneOf<int64_t>({2, 9, 13, 16, 42, 100})};
    return OneOf({Fft(x, options), Ifft(x, options), Rfft(Real(x), options), Irfft(x, options),
                  Abs2(Rfft(Real(x))), Ifft2d(x), Irfft2d(x)});
  }

  std::mt19937 random_;
  Graph graph_;
  TensorMap inputs_;
  std::vector<Entry> pool_;
  std::vector<std::string> outputs_;
};

// A result that cancels to nearly nothing is compared with the inputs' size, which is about 1.
double ErrorWithFloor(const Tensor& got, const Tensor& want) {
  const double size = RelativeError(want, Tensor(want.type()));
  if (size == 0) return RelativeError(got, want);
  return RelativeError(got, want) *
         std::min(1.0, size / std::sqrt(static_cast<double>(want.elements())));
}

DeviceLimits Cramped() {
  DeviceLimits limits = TestDevice().info().limits;
  limits.max_bindings = 4;
  limits.max_threads = 32;
  limits.shared_bytes = 1024;
  if (limits.backend == Backend::kVulkan) limits.subgroup_size = 4;
  limits.max_loop_iterations = 500;
  return limits;
}

class RandomGraphTest : public testing::TestWithParam<int> {};

TEST_P(RandomGraphTest, EveryScheduleAgreesWithTheHost) {
  const RandomGraph random(GetParam());
  const TensorMap want =
      Must(Evaluate(random.graph(), random.inputs(), {.outputs = random.outputs()}));
  const DeviceLimits& own = TestDevice().info().limits;
  for (const auto& [label, limits, fuse] :
       {std::tuple("fused", own, true), {"unfused", own, false}, {"cramped", Cramped(), true}}) {
    Plan plan = Must(
        MakePlan(random.graph(), limits,
                 {.inputs = TypesOf(random.inputs()), .outputs = random.outputs(), .fuse = fuse}));
    for (const auto& [name, got] :
         Must(Must(Executable::Create(std::move(plan), TestDevice())).Run(random.inputs()))) {
      EXPECT_EQ(got.type(), want.at(name).type());
      EXPECT_LT(ErrorWithFloor(got, want.at(name)), 2e-5) << label << ", output " << name;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomGraphTest, testing::Range(0, kGraphSeeds* TestRounds()));

}  // namespace
}  // namespace wavekiln
