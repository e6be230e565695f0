// The vector loops against the host's opcodes, and patterns against the indices that they stand
// for.

#include <cmath>
#include <random>

#include "wavekiln/runtime/cpu/patterns.h"
#include "wavekiln/tests/support.h"

namespace wavekiln::cpu {
namespace {

const Loops& TestLoops() {
  const std::string name = Must(Device::Open({.selector = "cpu"})).info().driver;
  return *std::ranges::find(InstructionSets(), name, &Loops::name);
}

// Each of the awkward values, `repeats` times in a row, and all of that again until it is full.
Tensor Awkward(DType dtype, int64_t repeats, int64_t count) {
  std::vector<Scalar> values = {Lowest(dtype), Highest(dtype)};
  for (const double x :
       {0.0, -0.0, 1.0, -1.0, 2.0, 0.5, -2.5, 7.0, 100.0, 3e4, 1e-30, 1e-40, 3e38, double{NAN}})
    values.push_back(Convert(Scalar::Float(x), DType::kFloat64, dtype));
  Tensor tensor(TensorType{dtype, {count}});
  for (int64_t i = 0; i < count; ++i)
    StoreScalar(values[i / repeats % values.size()], dtype, tensor.mutable_bytes().data(), i);
  return tensor;
}

bool IsDefined(Opcode opcode, DType dtype, Scalar b) {
  if (opcode == Opcode::kShiftLeft || opcode == Opcode::kShiftRight)
    return b.re < 8U * SizeOf(dtype);
  return opcode != Opcode::kDiv || IsFloating(dtype) || (IsUnsigned(dtype) && b.re != 0);
}

bool Agrees(Scalar got, Scalar want, DType dtype, double ulps) {
  if (!IsFloating(dtype)) return got == want;
  const double x = Convert(want, dtype, dtype).real();
  if (ulps == 0 || !std::isfinite(x))
    return got == Scalar::Float(x) || (std::isnan(x) && std::isnan(got.real()));
  const bool is_single = dtype == DType::kFloat32;
  return std::abs(got.real() - x) <=
         ulps * (is_single ? 0x1p-23 * std::abs(x) + 0x1p-149 : 0x1p-52 * std::abs(x));
}

TEST(CpuLoopsTest, EachOpcodeOnEachTypeIsTheHosts) {
  constexpr int64_t kCount = 16 * 16 + 3;
  const Arithmetic& loops = TestLoops().arithmetic;
  int tried = 0;
  for (int code = static_cast<int>(Opcode::kAdd); code < kOpcodeCount; ++code) {
    for (int type = 0; type < kRealTypes; ++type) {
      if (loops.apply[code][type] == nullptr) continue;
      const auto [opcode, dtype] = std::pair(static_cast<Opcode>(code), static_cast<DType>(type));
      const bool is_test =
          opcode == Opcode::kLess || opcode == Opcode::kEqual || opcode == Opcode::kIsNan;
      const Tensor a = Awkward(dtype, 1, kCount);
      const Tensor b = Awkward(dtype, 16, kCount);
      Tensor result(TensorType{is_test ? DType::kBool : dtype, {kCount}});
      loops.apply[code][type](result.mutable_bytes().data(), a.bytes().data(), b.bytes().data(),
                              nullptr, kCount);
      for (int64_t i = 0; i < kCount; ++i) {
        const auto at = [i](const Tensor& x) { return LoadScalar(x.dtype(), x.bytes().data(), i); };
        if (!IsDefined(opcode, dtype, at(b))) continue;
        const Scalar want = Apply(opcode, dtype, result.dtype(), at(a), at(b), {});
        EXPECT_TRUE(Agrees(at(result), want, result.dtype(), InfoOf(opcode).cost > 10 ? 4 : 0))
            << InfoOf(opcode).name << " of " << Name(dtype) << " " << a.ComplexAt(i) << ", "
            << b.ComplexAt(i) << " is " << result.ComplexAt(i);
      }
      ++tried;
    }
  }
  EXPECT_GT(tried, 170);
}

TEST(CpuLoopsTest, OneElementDoesAsIfItWereRepeated) {
  constexpr int64_t kCount = 16 * 2 + 3;
  const Arithmetic& loops = TestLoops().arithmetic;
  int tried = 0;
  for (int code = 0; code < kOpcodeCount; ++code) {
    for (int type = 0; type < kRealTypes; ++type) {
      if (loops.apply_with_one[code][type] == nullptr) continue;
      const auto dtype = static_cast<DType>(type);
      const Tensor a = Awkward(dtype, 1, kCount);
      const Tensor all = Awkward(dtype, kCount, 16 * kCount);
      for (int64_t i = 0; i < 16; ++i) {
        const std::byte* b = &all.bytes()[i * a.type().bytes()];
        Tensor got(a.type());
        Tensor want(a.type());
        loops.apply_with_one[code][type](got.mutable_bytes().data(), a.bytes().data(), b, nullptr,
                                         kCount);
        loops.apply[code][type](want.mutable_bytes().data(), a.bytes().data(), b, nullptr, kCount);
        EXPECT_EQ(got, want) << InfoOf(static_cast<Opcode>(code)).name << " of " << Name(dtype);
      }
      ++tried;
    }
  }
  EXPECT_GT(tried, 40);
}

TEST(CpuLoopsTest, CastsFromIntegersAreTheHosts) {
  constexpr int64_t kCount = 203;
  for (int from = 1; !IsFloating(static_cast<DType>(from)); ++from) {
    Tensor x = Awkward(static_cast<DType>(from), 1, kCount);
    std::ranges::generate(
        x.mutable_bytes().subspan(16 * size_t{8}),
        [random = std::mt19937(from)]() mutable { return static_cast<std::byte>(random()); });
    for (int to = 0; to < kRealTypes; ++to) {
      Tensor y(TensorType{static_cast<DType>(to), {kCount}});
      TestLoops().arithmetic.cast[from][to](y.mutable_bytes().data(), x.bytes().data(), nullptr,
                                            nullptr, kCount);
      for (int64_t i = 0; i < kCount; ++i) {
        ASSERT_EQ(LoadScalar(y.dtype(), y.bytes().data(), i),
                  Convert(LoadScalar(x.dtype(), x.bytes().data(), i), x.dtype(), y.dtype()))
            << Name(x.dtype()) << " to " << Name(y.dtype());
      }
    }
  }
}

Index RandomIndex(std::mt19937& random, const Coords& variables, int depth) {
  const auto n = static_cast<int64_t>(1 + random() % 40);
  if (depth == 0) return variables[random() % variables.size()];
  const Index a = RandomIndex(random, variables, depth - 1);
  const Index b = RandomIndex(random, variables, static_cast<int>(random() % depth));
  return std::array{
      a * (n % 5) + b, a - b + n, a / n, a % n, Min(a, b + n), Max(a, n)}[random() % 6];
}

TEST(CpuLoopsTest, APatternHasItsIndexsValuesWithinItsRange) {
  std::mt19937 random(1);
  const Coords variables = AxesOf({60, 60, 60});
  const std::array<int64_t, 5> table = {7, 3, 3, 59, 0};
  Scratch scratch;
  for (int trial = 0; trial < 3000; ++trial) {
    const Scratch::Scope scope(scratch);
    const Index index = RandomIndex(random, variables, 1 + trial % 4);
    const Tile tile = {1 + trial % 5, 1 + trial % 7};
    const auto base = [&] { return static_cast<int64_t>(random() % 50); };
    const std::vector<Pattern> patterns = {
        {.base = base(), .step = 1}, {.base = base(), .lane = 1}, {.steps = table.data()}};
    PatternFinder finder(patterns, tile, scratch, {});
    const Pattern found = finder.Find(index);
    const PatternFinder::Range range = finder.RangeOf(found);
    std::vector<int64_t> values(tile.size());
    Tabulate(found, tile, values.data());
    for (int i = 0; i < tile.size(); ++i) {
      const int step = i / tile.lanes;
      const std::array at = {patterns[0].base + step, patterns[1].base + i % tile.lanes,
                             table[step]};
      ASSERT_EQ(values[i], index.Evaluate(at)) << trial;
      ASSERT_TRUE(range.min <= values[i] && values[i] <= range.max) << trial;
    }
  }
}

TEST(CpuLoopsTest, APieceOfATileHasItsIndexsValues) {
  std::mt19937 random(2);
  const Coords variables = AxesOf({200, 200});
  Scratch scratch;
  int cut = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    const Scratch::Scope scope(scratch);
    const Index index = RandomIndex(random, variables, 1 + trial % 4);
    const auto pick = [&] { return static_cast<int>(random() % 40); };
    const std::vector<Pattern> patterns = {{.base = pick(), .step = 1},
                                           {.base = 100 + pick(), .lane = -1}};
    const Tile origin = {pick(), pick()};
    const Tile whole = {1 + pick(), 1 + pick()};
    PatternFinder finder(patterns, whole, scratch, {});
    finder.CutFrom(origin);
    const Pattern found = finder.Find(index);
    const Tile piece = finder.tile();
    cut += piece.size() < whole.size() ? 1 : 0;
    std::vector<int64_t> values(piece.size());
    Tabulate(found, piece, values.data());
    ASSERT_GT(piece.size(), 0);
    for (int i = 0; i < piece.size(); ++i) {
      const std::array at = {patterns[0].base + origin.steps + i / piece.lanes,
                             patterns[1].base - origin.lanes - i % piece.lanes};
      ASSERT_EQ(values[i], index.Evaluate(at)) << trial;
    }
  }
  EXPECT_GT(cut, 200);
}

}  // namespace
}  // namespace wavekiln::cpu
