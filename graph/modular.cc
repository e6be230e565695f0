#include "wavekiln/graph/modular.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <set>

#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

// As witnesses, these decide Miller and Rabin's test for every 64-bit number.
constexpr std::array<uint64_t, 12> kSmallPrimes = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};

// Of a composite number, by Pollard's rho.
uint64_t ProperFactor(uint64_t n) {
  for (const uint64_t prime : kSmallPrimes) {
    if (n % prime == 0) return prime;
  }
  for (uint64_t c = 1;; ++c) {
    const auto next = [&](uint64_t x) {
      return static_cast<uint64_t>((static_cast<__uint128_t>(x) * x + c) % n);
    };
    uint64_t factor = 1;
    for (uint64_t slow = 2, fast = next(2); factor == 1;
         slow = next(slow), fast = next(next(fast))) {
      factor = std::gcd(std::max(slow, fast) - std::min(slow, fast), n);
    }
    if (factor != n) return factor;
  }
}

std::set<uint64_t> PrimeFactors(uint64_t n) {
  if (IsPrime(n)) return {n};
  const uint64_t factor = ProperFactor(n);
  std::set<uint64_t> primes = PrimeFactors(factor);
  primes.merge(PrimeFactors(n / factor));
  return primes;
}

}  // namespace

uint64_t MulMod(uint64_t a, uint64_t b, uint64_t modulus) {
  return static_cast<__uint128_t>(a) * b % modulus;
}

uint64_t PowMod(uint64_t base, uint64_t exponent, uint64_t modulus) {
  uint64_t power = 1 % modulus;
  for (; exponent != 0; exponent /= 2, base = MulMod(base, base, modulus)) {
    if (exponent % 2 != 0) power = MulMod(power, base, modulus);
  }
  return power;
}

bool IsPrime(uint64_t n) {
  if (n <= kSmallPrimes.back()) return std::ranges::binary_search(kSmallPrimes, n);
  const int twos = std::countr_zero(n - 1);
  return twos > 0 && std::ranges::all_of(kSmallPrimes, [&](uint64_t witness) {
           uint64_t x = PowMod(witness, (n - 1) >> twos, n);
           if (x == 1) return true;
           for (int i = 1; i < twos && x != n - 1; ++i) x = MulMod(x, x, n);
           return x == n - 1;
         });
}

absl::StatusOr<PrimeField> PrimeField::Create(uint64_t modulus) {
  if (modulus < 3) return Invalid("the modulus must be an odd prime, not ", modulus);
  if (!IsPrime(modulus))
    return Invalid("the modulus ", modulus, " is not prime: ", ProperFactor(modulus),
                   " divides it");
  return PrimeField(modulus);
}

uint64_t PrimeField::PrimitiveRoot() const {
  const std::set<uint64_t> primes = PrimeFactors(modulus_ - 1);
  uint64_t root = 2;
  while (std::ranges::any_of(
      primes, [&](uint64_t q) { return PowMod(root, (modulus_ - 1) / q, modulus_) == 1; }))
    ++root;
  return root;
}

absl::StatusOr<uint64_t> PrimeField::RootOfUnity(uint64_t order) const {
  if (order == 0 || (modulus_ - 1) % order != 0) {
    return Invalid("the modulus ", modulus_, " has no root of order ", order,
                   ", which does not divide ", modulus_ - 1);
  }
  return PowMod(PrimitiveRoot(), (modulus_ - 1) / order, modulus_);
}

absl::StatusOr<uint64_t> PrimeField::InverseRootOfUnity(uint64_t order) const {
  WK_ASSIGN_OR_RETURN(const uint64_t root, RootOfUnity(order));
  return Inverse(root);
}

std::vector<uint64_t> PrimeField::Powers(uint64_t x, size_t count) const {
  std::vector<uint64_t> powers(count, 1);
  for (size_t i = 1; i < count; ++i) powers[i] = MulMod(powers[i - 1], x, modulus_);
  return powers;
}

uint64_t PrimeField::OrderOf(uint64_t x) const {
  if (x % modulus_ == 0) return 0;
  uint64_t order = modulus_ - 1;
  for (const uint64_t prime : PrimeFactors(order)) {
    while (order % prime == 0 && PowMod(x, order / prime, modulus_) == 1) order /= prime;
  }
  return order;
}

bool PrimeField::HasTransform(uint64_t length) const {
  return std::has_single_bit(length % 3 == 0 ? length / 3 : length) && (modulus_ - 1) % length == 0;
}

uint64_t PrimeField::LongestTransform() const {
  return uint64_t{HasTransform(3) ? 3U : 1U} << std::countr_zero(modulus_ - 1);
}

absl::StatusOr<uint64_t> PrimeField::TransformFor(uint64_t points) const {
  uint64_t shortest = LongestTransform();
  if (points > shortest) {
    return PastLimit("it needs a transform of at least ", points,
                     " points, but the longest for the modulus ", modulus_, " has ", shortest);
  }
  for (const uint64_t odd : {1, 3}) {
    for (uint64_t length = odd; length < shortest && HasTransform(length); length *= 2) {
      if (length >= points) shortest = length;
    }
  }
  return shortest;
}

}  // namespace wavekiln
