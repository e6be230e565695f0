#include "wavekiln/graph/index.h"

#include <gtest/gtest.h>

#include <functional>
#include <random>

namespace wavekiln {
namespace {

// An expression, and the same one with no simplification.
struct Twin {
  Index index;
  std::function<int64_t(int64_t, int64_t)> plain;
};

int64_t FloorMod(int64_t a, int64_t b) { return (a % b + b) % b; }

Twin RandomTwin(std::mt19937& random, int depth) {
  const int64_t n = 1 + static_cast<int64_t>(random() % 12);
  if (depth == 0) {
    if (n % 3 == 0) return {n - 7, [n](int64_t, int64_t) { return n - 7; }};
    return {Index::Variable(static_cast<int>(n % 2), n % 2 == 0 ? 12 : 4),
            [n](int64_t x, int64_t y) { return n % 2 == 0 ? x : y; }};
  }
  const Twin a = RandomTwin(random, depth - 1);
  const Twin b = RandomTwin(random, static_cast<int>(random() % depth));
  const auto with = [&](Index index, std::function<int64_t(int64_t, int64_t)> f) {
    return Twin{std::move(index),
                [a, b, f](int64_t x, int64_t y) { return f(a.plain(x, y), b.plain(x, y)); }};
  };
  switch (random() % 6) {
    case 0:
      return with(a.index * n + b.index, [n](int64_t p, int64_t q) { return p * n + q; });
    case 1:
      return with(a.index - b.index, std::minus());
    case 2:
      return with(a.index / n, [n](int64_t p, int64_t) { return (p - FloorMod(p, n)) / n; });
    case 3:
      return with(a.index % n, [n](int64_t p, int64_t) { return FloorMod(p, n); });
    case 4:
      return with(Min(a.index, b.index), [](int64_t p, int64_t q) { return std::min(p, q); });
    default:
      return with(Max(a.index, b.index), [](int64_t p, int64_t q) { return std::max(p, q); });
  }
}

TEST(IndexTest, SimplifyingKeepsValuesAndRangesHold) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const auto [index, plain] = RandomTwin(random, 1 + trial % 5);
    const Index flat = Flatten({&index, 1}, {1});
    for (int64_t point = 0; point < 48; ++point) {
      const std::vector<int64_t> at = {point / 4, point % 4};
      const int64_t want = plain(at[0], at[1]);
      ASSERT_EQ(index.Evaluate(at), want) << trial;
      ASSERT_EQ(flat.Evaluate(at), want) << trial;
      ASSERT_TRUE(index.min() <= want && want <= index.max()) << trial;
    }
  }
}

TEST(IndexTest, ARoundTripThroughCoordinatesLeavesNoDivision) {
  for (const Shape& shape : {Shape{4, 80, 3000}, Shape{7, 1, 3, 5, 2}, Shape{1}}) {
    const Index position = Index::Variable(0, Elements(shape));
    EXPECT_EQ(Flatten(Unflatten(position, shape), shape), position);
    EXPECT_EQ(Unflatten(Flatten(AxesOf(shape), shape), shape), AxesOf(shape));
  }
}

TEST(IndexTest, NorDoesOneOfABoxAtAnyCorner) {
  for (const Shape& shape : {Shape{135, 135}, Shape{135, 135, 135}, Shape{20, 31, 12, 17}}) {
    const Shape box(shape.size(), 7);
    const Index offset = Flatten(Unflatten(Index::Variable(0, Elements(box)), box), shape);
    const Index position = Index::Variable(1, Elements(shape) - offset.max()) + offset;
    EXPECT_EQ(Flatten(Unflatten(position, shape), shape), position) << ToString(shape);
  }
}

TEST(IndexTest, ATransposeNeedsNoLargerNumbersThanItsPositions) {
  const Coords at = Unflatten(Index::Variable(0, 70860 * int64_t{5}), {70860, 5});
  EXPECT_LT(Flatten(Coords{at[1], at[0]}, {5, 70860}).Magnitude(), 70860 * 5);
}

}  // namespace
}  // namespace wavekiln
