#include "wavekiln/graph/index.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace wavekiln {
namespace {

int64_t FloorDiv(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

// The atom's operation on numbers or on expressions.
template <typename T>
T Apply(const Index::Atom& atom, const T& x, const T& y) {
  if (atom.kind == Index::Kind::kQuotient) return x / atom.number;
  if (atom.kind == Index::Kind::kRemainder) return x % atom.number;
  if constexpr (std::is_same_v<T, Index>) {
    return atom.kind == Index::Kind::kMin ? Min(x, y) : Max(x, y);
  } else {
    return atom.kind == Index::Kind::kMin ? std::min(x, y) : std::max(x, y);
  }
}

std::strong_ordering Compare(const Index::Atom& x, const Index::Atom& y) {
  if (&x == &y) return std::strong_ordering::equal;
  return std::tie(x.kind, x.number, x.a, x.b) <=> std::tie(y.kind, y.number, y.a, y.b);
}

}  // namespace

// index = whole * divisor + rest, where the least value of `rest` is in [0, divisor). So no back
// end divides a negative number, on which languages differ.
struct Index::Split {
  Index whole;
  Index rest;
};

Index::Index(int64_t constant) : constant_(constant), min_(constant), max_(constant) {}

Index::Index(int64_t constant, std::vector<Multiple> multiples) : Index(constant) {
  std::erase_if(multiples, [](const Multiple& m) { return m.factor == 0; });
  multiples_ = std::move(multiples);
  for (const auto& [atom, factor] : multiples_) {
    min_ += factor * (factor > 0 ? atom->min : atom->max);
    max_ += factor * (factor > 0 ? atom->max : atom->min);
  }
}

Index Index::Of(Atom atom) {
  if (atom.min >= atom.max) return atom.min;
  return {0, {{std::make_shared<const Atom>(std::move(atom)), 1}}};
}

Index Index::Variable(int id, int64_t size) { return Of({Kind::kVariable, id, 0, 0, 0, size - 1}); }

int64_t Index::size() const {
  int64_t size = 0;
  for (const Multiple& m : multiples_) size += m.atom->size;
  return size;
}

int64_t Index::Magnitude() const {
  int64_t magnitude = std::max(std::abs(min_), std::abs(max_));
  for (const Multiple& m : multiples_) {
    magnitude = std::max({magnitude, m.atom->a.Magnitude(), m.atom->b.Magnitude()});
  }
  return magnitude;
}

int64_t Index::Evaluate(std::span<const int64_t> variables) const {
  int64_t sum = constant_;
  for (const auto& [atom, factor] : multiples_) {
    sum += factor * (atom->kind == Kind::kVariable
                         ? variables[atom->number]
                         : Apply(*atom, atom->a.Evaluate(variables), atom->b.Evaluate(variables)));
  }
  return sum;
}

Index Index::Substitute(std::span<const Index> variables) const {
  Index sum = constant_;
  for (const auto& [atom, factor] : multiples_) {
    const Index value = atom->kind == Kind::kVariable ? variables[atom->number]
                                                      : Apply(*atom, atom->a.Substitute(variables),
                                                              atom->b.Substitute(variables));
    sum = sum + value * factor;
  }
  return sum;
}

Index Index::WithSameSign() const {
  if (constant_ != 0 || multiples_.size() != 1 || multiples_[0].factor != 1) return *this;
  const Atom& atom = *multiples_[0].atom;
  return atom.kind != Kind::kMin ? *this
         : atom.a.min_ >= 0      ? atom.b
         : atom.b.min_ >= 0      ? atom.a
                                 : *this;
}

int64_t Index::Shift(std::span<const int64_t> at, std::span<const int64_t> shifts,
                     int64_t& factor) const {
  // A longer period is never come to the end of.
  constexpr int64_t kLongestPeriod = 1 << 24;
  int64_t sum = 0;
  for (const auto& [atom, multiple] : multiples_) {
    int64_t shift = 0;
    if (atom->kind == Kind::kVariable) {
      shift = shifts[atom->number];
    } else if (atom->kind == Kind::kMin || atom->kind == Kind::kMax) {
      const bool takes_a =
          (atom->a.Evaluate(at) < atom->b.Evaluate(at)) == (atom->kind == Kind::kMin);
      shift = (takes_a ? atom->a : atom->b).Shift(at, shifts, factor);
    } else {
      const int64_t inner = atom->a.Shift(at, shifts, factor);
      if (factor == 1 && atom->number <= kLongestPeriod)
        factor = atom->number / std::gcd(inner, atom->number);
      shift = atom->kind == Kind::kQuotient ? inner / atom->number : inner % atom->number;
    }
    sum += multiple * shift;
  }
  return sum;
}

std::optional<std::pair<Index, Index>> Index::Separated(int first) const {
  std::vector<Multiple> before;
  std::vector<Multiple> others;
  for (const Multiple& m : multiples_) {
    const auto [least, most] = std::ranges::minmax(Index(0, {m}).Variables());
    if (least < first && most >= first) return std::nullopt;
    (most < first ? before : others).push_back(m);
  }
  return std::pair(Index(constant_, std::move(before)), Index(0, std::move(others)));
}

std::vector<int> Index::Variables() const {
  std::vector<int> ids;
  for (const Multiple& m : multiples_) {
    if (m.atom->kind == Kind::kVariable) ids.push_back(static_cast<int>(m.atom->number));
    for (const int id : m.atom->a.Variables()) ids.push_back(id);
    for (const int id : m.atom->b.Variables()) ids.push_back(id);
  }
  return ids;
}

bool Index::Reads(int variable) const {
  return std::ranges::any_of(multiples_, [&](const Multiple& m) {
    return m.atom->kind == Kind::kVariable ? m.atom->number == variable
                                           : m.atom->a.Reads(variable) || m.atom->b.Reads(variable);
  });
}

std::strong_ordering Index::operator<=>(const Index& other) const {
  if (constant_ != other.constant_) return constant_ <=> other.constant_;
  return std::lexicographical_compare_three_way(
      multiples_.begin(), multiples_.end(), other.multiples_.begin(), other.multiples_.end(),
      [](const Multiple& a, const Multiple& b) {
        return a.factor != b.factor ? a.factor <=> b.factor : Compare(*a.atom, *b.atom);
      });
}

Index operator+(const Index& a, const Index& b) {
  std::vector<Index::Multiple> sum = a.multiples_;
  auto at = sum.begin();
  for (const Index::Multiple& m : b.multiples_) {
    while (at != sum.end() && std::is_lt(Compare(*at->atom, *m.atom))) ++at;
    if (at != sum.end() && std::is_eq(Compare(*at->atom, *m.atom))) {
      at->factor += m.factor;
    } else {
      at = sum.insert(at, m);
    }
  }
  return {a.constant_ + b.constant_, std::move(sum)};
}

Index operator*(const Index& a, int64_t factor) {
  std::vector<Index::Multiple> scaled = a.multiples_;
  for (Index::Multiple& m : scaled) m.factor *= factor;
  return {a.constant_ * factor, std::move(scaled)};
}

Index::Split Index::SplitBy(int64_t divisor) const {
  std::vector<Multiple> whole;
  std::vector<Multiple> rest;
  for (const auto& [atom, factor] : multiples_) {
    if (factor % divisor == 0) {
      whole.push_back({atom, factor / divisor});
    } else {
      rest.push_back({atom, factor});
    }
  }
  const int64_t carry = FloorDiv(Index(constant_, rest).min_, divisor);
  return {{carry, std::move(whole)}, {constant_ - carry * divisor, std::move(rest)}};
}

// A factor g > 1 of the divisor for which this is g * a + b with b in [0, g), or else 1.
int64_t Index::SharedStride(int64_t divisor) const {
  for (const Multiple& m : multiples_) {
    const int64_t stride = std::gcd(m.factor, divisor);
    if (stride > 1 && SplitBy(stride).rest.max_ < stride) return stride;
  }
  return 1;
}

Index operator/(const Index& a, int64_t divisor) {
  const auto [whole, rest] = a.SplitBy(divisor);
  if (rest.max_ < divisor) return whole;
  // A quotient that steps just once needs no divisor that is too wide for a shader.
  if (const int64_t span = rest.max_ - rest.min_ + 1; divisor > INT32_MAX / 2 && span < divisor / 2)
    return whole + (rest - divisor + span) / span;
  if (const int64_t stride = rest.SharedStride(divisor); stride > 1) {
    return whole + rest.SplitBy(stride).whole / (divisor / stride);
  }
  const auto& [first, factor] = rest.multiples_.front();
  if (rest.multiples_.size() == 1 && factor == 1 && first->kind == Index::Kind::kQuotient) {
    return whole + (first->a + rest.constant_ * first->number) / (first->number * divisor);
  }
  return whole + Index::Of({Index::Kind::kQuotient, divisor, rest, 0, 0, rest.max_ / divisor});
}

Index operator%(const Index& a, int64_t divisor) {
  Index rest = a.SplitBy(divisor).rest;
  if (rest.max_ < divisor) return rest;
  if (const int64_t stride = rest.SharedStride(divisor); stride > 1) {
    const auto [strides, within] = rest.SplitBy(stride);
    return strides % (divisor / stride) * stride + within;
  }
  return Index::Of({Index::Kind::kRemainder, divisor, rest, 0, 0, divisor - 1});
}

Index Min(const Index& a, const Index& b) {
  if ((a - b).max_ <= 0) return a;
  if ((a - b).min_ >= 0) return b;
  return Index::Of(
      {Index::Kind::kMin, 0, a, b, std::min(a.min_, b.min_), std::min(a.max_, b.max_)});
}

Index Max(const Index& a, const Index& b) {
  if ((a - b).min_ >= 0) return a;
  if ((a - b).max_ <= 0) return b;
  return Index::Of(
      {Index::Kind::kMax, 0, a, b, std::max(a.min_, b.min_), std::max(a.max_, b.max_)});
}

// x / divisor, in the form that this sum has it. If x is y / n, that may be y / (n * divisor).
Index Index::QuotientOf(const Index& x, int64_t divisor) const {
  for (const auto& [atom, unused] : multiples_) {
    if (atom->kind == Kind::kQuotient && atom->number % divisor == 0 &&
        atom->a / (atom->number / divisor) == x)
      return {0, {{atom, 1}}};
  }
  return x / divisor;
}

Index Index::Recombined() const {
  Index sum = *this;
  for (const auto& [atom, factor] : multiples_) {
    const Index a = atom->a.Recombined();
    const Index b = atom->b.Recombined();
    if (1 + a.size() + b.size() < atom->size)
      sum = sum + (Apply(*atom, a, b) - Index(0, {{atom, 1}})) * factor;
  }
  for (const auto& [atom, factor] : sum.multiples_) {
    if (atom->kind != Kind::kRemainder) continue;
    const Index& x = atom->a;
    const Index nothing =
        x - sum.QuotientOf(x, atom->number) * atom->number - Index(0, {{atom, 1}});
    const Index shorter = sum + nothing * factor;
    if (shorter.size() >= sum.size()) continue;
    // In a transpose, the shorter sum is a difference of two far larger numbers.
    Index result = shorter.Recombined();
    if (result.Magnitude() <= std::max<int64_t>(sum.Magnitude(), INT32_MAX)) return result;
  }
  return sum;
}

Index Flatten(std::span<const Index> coords, const Shape& shape) {
  Index position;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    position = position * shape[axis] + coords[axis];
  }
  return position.Recombined();
}

Coords Unflatten(const Index& position, const Shape& shape) {
  Coords coords(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    coords[axis] = position / stride % shape[axis];
  }
  return coords;
}

Coords AxesOf(const Shape& shape) {
  Coords coords;
  for (const int64_t size : shape) {
    coords.push_back(Index::Variable(static_cast<int>(coords.size()), size));
  }
  return coords;
}

Index Clamp(const Index& index, int64_t size) { return Min(Max(index, 0), size - 1); }

Coords Substitute(const Coords& coords, std::span<const Index> variables) {
  Coords result;
  for (const Index& index : coords) result.push_back(index.Substitute(variables));
  return result;
}

}  // namespace wavekiln
