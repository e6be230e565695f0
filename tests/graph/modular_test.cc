#include "wavekiln/graph/modular.h"

#include <gmpxx.h>

#include <random>

#include "wavekiln/tests/support.h"

namespace wavekiln {
namespace {

TEST(PrimeTest, AgreesWithGmp) {
  // Strong pseudoprimes to the first 4, 8 and 9 prime bases.
  std::vector<uint64_t> numbers = {3215031751, 341550071728321, 3825123056546413051};
  std::mt19937_64 random(1);
  for (uint64_t i = 0; i < 2000; ++i) numbers.insert(numbers.end(), {i, ~i, random() >> i % 60});
  for (const uint64_t n : numbers)
    EXPECT_EQ(IsPrime(n), mpz_probab_prime_p(mpz_class(n).get_mpz_t(), 30) > 0) << n;
}

TEST(PrimeFieldTest, KnowsThePublishedPrimes) {
  struct Case {
    uint64_t prime;
    uint64_t generator;
    uint64_t longest;
  };
  for (const auto& [prime, generator, longest] :
       std::vector<Case>{{3, 2, 2},
                         {2113929217, 5, 3ULL << 25},
                         {2013265921, 31, 3ULL << 27},
                         {998244353, 3, 1ULL << 23},
                         {119063915148607489, 26, 3ULL << 48},
                         {18446744069414584321U, 7, 3ULL << 32}}) {
    const PrimeField field = Must(PrimeField::Create(prime));
    EXPECT_EQ(field.PrimitiveRoot(), generator);
    EXPECT_EQ(field.LongestTransform(), longest);
    EXPECT_EQ(field.OrderOf(Must(field.RootOfUnity(longest))), longest);
    EXPECT_EQ(MulMod(field.Inverse(generator), generator, prime), 1);
  }
}

TEST(PrimeFieldTest, DividesAndListsThePowersOfRoots) {
  const PrimeField field = Must(PrimeField::Create(17));
  EXPECT_EQ(field.Divide(1, 5), 7);
  EXPECT_THAT(field.Powers(Must(field.RootOfUnity(4)), 5), testing::ElementsAre(1, 13, 16, 4, 1));
  EXPECT_EQ(Must(field.InverseRootOfUnity(4)), 4);
  EXPECT_FALSE(field.InverseRootOfUnity(3).ok());
}

TEST(PrimeFieldTest, TakesTheShortestTransform) {
  const PrimeField field = Must(PrimeField::Create(97));
  for (const auto& [points, length] :
       {std::pair(1, 1), {3, 3}, {5, 6}, {7, 8}, {17, 24}, {33, 48}, {49, 96}})
    EXPECT_EQ(Must(field.TransformFor(points)), length);
  EXPECT_THAT(ErrorOf(field.TransformFor(97)), testing::HasSubstr("96"));
}

}  // namespace
}  // namespace wavekiln
