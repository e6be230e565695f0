#include "wavekiln/graph/residues.h"

#include <bit>

#include "wavekiln/graph/modular.h"
#include "wavekiln/graph/term_math.h"
#include "wavekiln/graph/views.h"

namespace wavekiln {
namespace {

// A larger table of powers is held as two, whose entries are multiplied.
constexpr int64_t kMostPowers = 1 << 14;

}  // namespace

Term Residues::Reduced(const Term& x) const {
  if (modulus_ <= highest() / 4) return Times(x, 1);
  // A difference that wraps is the greater.
  const auto less = [&](const Term& y, uint64_t amount) {
    return term::Min(y, term::Sub(y, Literal(amount)));
  };
  return less(modulus_ <= highest() / 2 ? less(x, 2 * modulus_) : x, modulus_);
}

Term Residues::Add(const Term& a, const Term& b) const {
  if (modulus_ > highest() / 2) return Sub(a, term::Sub(Literal(modulus_), b));
  const Term sum = term::Add(a, b);
  return term::Min(sum, term::Sub(sum, Literal(modulus_)));
}

Term Residues::Sub(const Term& a, const Term& b) const {
  const Term difference = term::Sub(a, b);
  const Term raised = term::Add(difference, Literal(modulus_));
  return modulus_ > highest() / 2 ? term::Select(term::Less(a, b), raised, difference)
                                  : term::Min(difference, raised);
}

uint64_t Residues::FactorOf(uint64_t x) const {
  return MulMod(x, highest() % modulus_ + 1, modulus_);
}

Term Residues::FactorOf(const Term& x) const { return Times(x, FactorOf(1)); }

// Taking away the multiple of p that has the same lower half leaves an exact quotient by R.
Term Residues::Times(const Term& x, const Term& factor) const {
  const Term multiple = term::Mul(x, term::Mul(factor, Literal(WrappingInverse(modulus_))));
  return Sub(term::MulHigh(x, factor), term::MulHigh(multiple, Literal(modulus_)));
}

Term Residues::Pow(const Term& x, const Term& exponent) const {
  const Scalar* known = exponent.literal();
  const int bits =
      known != nullptr ? static_cast<int>(std::bit_width(known->re)) : 8 * SizeOf(exponent.dtype());
  Term power = Literal(1);
  Term square = FactorOf(x);
  for (int i = 0; i < bits; ++i, square = Times(square, square)) {
    const Term skips =
        term::IsZero(term::BitAnd(term::ShiftRight(exponent, i), term::Number(1, exponent)));
    if (known == nullptr) {
      power = term::Select(skips, power, Times(power, square));
    } else if (skips.literal()->re == 0) {
      power = Times(power, square);
    }
  }
  return power;
}

Tensor Residues::PowerTable(const std::vector<uint64_t>& bases, int64_t count) const {
  Tensor table(TensorType{dtype_, {std::ssize(bases), count}});
  std::byte* bytes = table.mutable_bytes().data();
  for (int64_t at = 0; const uint64_t base : bases) {
    uint64_t power = FactorOf(1);
    for (int64_t i = 0; i < count; ++i, power = MulMod(power, base, modulus_))
      StoreScalar({power}, dtype_, bytes, at++);
  }
  return table;
}

Value Residues::TimesPowers(const Value& x, const std::vector<uint64_t>& bases,
                            int64_t first) const {
  const int64_t count = first + x.size(x.rank() - 1);
  const auto times = [&](const Value& y, const Tensor& table,
                         absl::FunctionRef<Index(const Index&)> column) {
    const Value factors = Viewed(x.builder().Constant(table), x.shape(), [&](const Coords& at) {
      return Coords{at[at.size() - 2], column(at.back() + first)};
    });
    return Map({y, factors}, [&](const Terms& t) { return Times(t[0], t[1]); });
  };
  if (std::ssize(bases) * count <= kMostPowers)
    return times(x, PowerTable(bases, count), [](const Index& i) { return i; });

  const int64_t fine = int64_t{1} << (std::bit_width<uint64_t>(count) + 1) / 2;
  std::vector<uint64_t> strides = bases;
  for (uint64_t& base : strides) base = PowMod(base, fine, modulus_);
  const Value partial = times(x, PowerTable(bases, fine), [&](const Index& i) { return i % fine; });
  return times(partial, PowerTable(strides, CeilDiv(count, fine)),
               [&](const Index& i) { return i / fine; });
}

Value Residues::Transform(const Value& x, uint64_t root, bool inverse) const {
  if (x.size(x.rank() - 1) == 1) return x;
  return x.builder().Add(prim::Fft{.inverse = inverse, .modulus = modulus_, .root = root}, {x},
                         x.type());
}

}  // namespace wavekiln
