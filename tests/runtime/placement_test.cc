// Strides and overlap: every result is what it would be apart, and no other byte changes.

#include <array>
#include <cstring>
#include <random>

#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Recipe {
  const char* name;
  TensorType input;
  Operand (*function)(Operand);
};

const TensorType kBytes = {DType::kUint8, {5, 7}};
const TensorType kPlacedReal = {DType::kFloat32, {6, 16}};
const TensorType kPlacedComplex = {DType::kComplex64, {3, 64}};

const std::vector<Recipe> kRecipes = {
    {"copy", kBytes, [](Operand x) { return x; }},
    {"map", kBytes, [](Operand x) { return x + 1; }},
    {"widen", kBytes, [](Operand x) { return Cast(x, DType::kInt16); }},
    {"shift", kBytes, [](Operand x) { return Roll(x, 1); }},
    {"reshape", kPlacedReal,
     [](Operand x) {
       return Reshape(-x, {16, 6});
     }},
    {"center", kPlacedReal,
     [](Operand x) {
       return x - Mean(x, {{0}, true});
     }},
    {"sum", kPlacedReal, [](Operand x) { return Sum(x, {{1}}); }},
    {"scan", {DType::kInt64, {2, 5000}}, [](Operand x) { return CumSum(x, {1}); }},
    {"real_rows", kPlacedReal, [](Operand x) { return Rfft(x); }},
    {"rows", kPlacedComplex, [](Operand x) { return Fft(x) * 2; }},
    {"vkfft", kPlacedComplex, [](Operand x) { return Fft2d(x); }},
    {"real_vkfft", kPlacedComplex, [](Operand x) { return Irfft2d(x); }},
};

// A tensor in a block of bytes.
struct Spot {
  DeviceTensor In(const DeviceTensor& block) const {
    return Must(block.View(type, strides, offset));
  }

  int64_t ByteOf(int64_t element) const {
    int64_t position = 0;
    for (int axis = type.rank() - 1; axis >= 0; element /= type.shape[axis--])
      position += element % type.shape[axis] * strides[axis];
    return offset + position * SizeOf(type.dtype);
  }

  TensorType type;
  std::vector<int64_t> strides;
  int64_t offset;
};

Spot RandomSpot(const TensorType& type, int64_t offset, std::mt19937 random) {
  Spot spot{type, DenseStrides(type.shape), offset};
  if (random() % 3 == 0) return spot;
  int64_t stride = 1 + random() % 2;
  for (int axis = type.rank() - 1; axis >= 0; --axis) {
    spot.strides[axis] = stride;
    stride = stride * type.shape[axis] + static_cast<int64_t>(random() % 4);
  }
  spot.offset += static_cast<int64_t>(random() % 3) * SizeOf(type.dtype);
  return spot;
}

void ExpectRight(const Recipe& recipe, const Spot& from, const Spot& to, const Tensor& want) {
  Stream stream(TestDevice());
  const DeviceTensor block = Must(stream.Upload(Noise({DType::kUint8, {1 << 19}})));
  RequireOk(stream.Upload(Noise(recipe.input), from.In(block)));
  Tensor expected = Must(stream.Download(block));
  RequireOk(Compute(stream, from.In(block), to.In(block), recipe.function));

  const Tensor after = Must(stream.Download(block));
  Tensor got(want.type());
  const int size = SizeOf(want.dtype());
  for (int64_t i = 0; i < want.elements(); ++i) {
    std::memcpy(&got.mutable_bytes()[i * size], &after.bytes()[to.ByteOf(i)], size);
    std::memcpy(&expected.mutable_bytes()[to.ByteOf(i)], &after.bytes()[to.ByteOf(i)], size);
  }
  EXPECT_LT(RelativeError(got, want), 1e-6);
  EXPECT_TRUE(after == expected) << "bytes outside the output changed";
}

class RandomPlacementTest : public testing::TestWithParam<size_t> {};

TEST_P(RandomPlacementTest, ApartInPlaceAndOverlapping) {
  const Recipe& recipe = kRecipes[GetParam()];
  const Tensor want =
      Must(Evaluate(GraphOf(recipe.input, recipe.function), {{"x", Noise(recipe.input)}})).at("y");
  for (int round = 0; round < 2 * TestRounds(); ++round) {
    for (const int64_t offset : {1 << 18, 0, 16}) {
      SCOPED_TRACE(testing::Message() << "round " << round << ", offset " << offset);
      const size_t seed = 100 * round + GetParam();
      ExpectRight(recipe, RandomSpot(recipe.input, 0, std::mt19937(seed)),
                  RandomSpot(want.type(), offset, std::mt19937(seed + offset)), want);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Recipes, RandomPlacementTest, testing::Range<size_t>(0, kRecipes.size()),
                         [](const auto& info) { return kRecipes[info.param].name; });

std::vector<std::string> StepsInPlace(const TensorType& type, Operand (*function)(Operand)) {
  return KindsOf(Must(MakePlan(GraphOf(type, function), InventedGpu(),
                               {.placement = {.overlaps = {{"y", "x", true}}}})));
}

TEST(PlacementTest, InPlaceCostsACopyOnlyWhereItMust) {
  EXPECT_THAT(StepsInPlace(kPlacedReal, [](Operand x) { return x * x; }), ElementsAre("map"));
  EXPECT_THAT(StepsInPlace(kPlacedReal, [](Operand x) { return CumSum(x, {1}); }),
              ElementsAre("scan"));
  EXPECT_THAT(StepsInPlace(kPlacedComplex, [](Operand x) { return Fft2d(x); }),
              ElementsAre("vkfft"));
  EXPECT_THAT(StepsInPlace(kPlacedComplex, [](Operand x) { return Fft(x) * 2; }),
              ElementsAre("row fft"));
  EXPECT_THAT(StepsInPlace(kPlacedReal, [](Operand x) { return Roll(x, 1); }),
              ElementsAre("map", "map"));
}

TEST(PlacementTest, AnOutputWhoseElementsCollideIsRefused) {
  const Graph graph = GraphOf(kPlacedReal, [](Operand x) { return -x; });
  EXPECT_THAT(
      ErrorOf(MakePlan(graph, InventedGpu(), {.placement = {.outputs = {{"y", {{15, 1}}}}}})),
      HasSubstr("[15, 1]"));
}

TEST(PlacementTest, EveryOverlapIsFound) {
  std::mt19937 random(1);
  const auto below = [&](int n) { return static_cast<int64_t>(random() % n); };
  const TensorType type = {DType::kFloat32, {120}};
  const std::vector<DeviceTensor> buffers = {Must(DeviceTensor::Allocate(TestDevice(), type)),
                                             Must(DeviceTensor::Allocate(TestDevice(), type))};
  DeviceTensorMap inputs;
  DeviceTensorMap outputs;
  std::map<std::string, std::array<int64_t, 3>> spans;  // A buffer, a start and an end.
  for (int i = 100; i < 200; ++i) {
    const std::string name = std::to_string(i);
    const int64_t start = below(100);
    const auto span = spans[name] = {below(2), start, start + 1 + below(20)};
    (i % 2 == 0 ? inputs : outputs)[name] = Must(buffers[span[0]].Slice(0, start, span[2] - start));
  }
  std::vector<Placement::Overlap> expected;
  for (const auto& output : outputs) {
    for (const auto& input : inputs) {
      const auto a = spans[output.first];
      const auto b = spans[input.first];
      if (a[0] == b[0] && a[1] < b[2] && b[1] < a[2])
        expected.push_back({output.first, input.first, a[1] == b[1]});
    }
  }
  EXPECT_GT(expected.size(), 100);
  EXPECT_EQ(OptionsFor(inputs, outputs).placement.overlaps, expected);
}

TEST(PlacementTest, TwoTensorsMayChangePlaces) {
  Stream stream(TestDevice());
  const DeviceTensor a = Must(stream.Upload(Noise(kPlacedReal, 1)));
  const DeviceTensor b = Must(stream.Upload(Noise(kPlacedReal, 2)));
  RequireOk(Compute(stream, {a, b}, {b, a}, [](Graph&, const std::vector<Typed>& x) {
    return std::vector<Operand>{x[0], x[1]};
  }));
  EXPECT_TRUE(Must(stream.Download(a)) == Noise(kPlacedReal, 2));
  EXPECT_TRUE(Must(stream.Download(b)) == Noise(kPlacedReal, 1));
}

}  // namespace
}  // namespace wavekiln
