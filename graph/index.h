// Integer index expressions: how a view maps its coordinates to its source's.
#ifndef WAVEKILN_GRAPH_INDEX_H_
#define WAVEKILN_GRAPH_INDEX_H_

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "wavekiln/graph/shape.h"

namespace wavekiln {

// A constant plus multiples of atoms, each a variable, quotient, remainder, minimum or maximum.
// Every expression knows its range, and is simplified with it as it is built: that is what makes a
// stack of views cost little more than one. Division rounds down, and divisors are positive.
class Index {
 public:
  enum class Kind { kVariable, kQuotient, kRemainder, kMin, kMax };
  struct Atom;
  struct Multiple {
    std::shared_ptr<const Atom> atom;
    int64_t factor;
  };

  Index(int64_t constant = 0);  // NOLINT(google-explicit-constructor)

  // Ranges over [0, size).
  static Index Variable(int id, int64_t size);

  static Index OfMultiple(Multiple multiple) { return {0, {std::move(multiple)}}; }

  int64_t constant() const { return constant_; }
  const std::vector<Multiple>& multiples() const { return multiples_; }
  // Its atoms, at every depth.
  int64_t size() const;

  int64_t min() const { return min_; }
  int64_t max() const { return max_; }
  // No part of the expression grows larger than this while it is computed.
  int64_t Magnitude() const;

  int64_t Evaluate(std::span<const int64_t> variables) const;
  // Replacements must stay inside their variables' ranges.
  Index Substitute(std::span<const Index> variables) const;
  // The same value, with n * (x / n) + x % n turned back into x wherever that shortens a sum.
  Index Recombined() const;
  // One that is negative just where this is, and perhaps simpler.
  Index WithSameSign() const;
  // How far it moves, near the point `at`, when the variables move by `shifts`. If a quotient
  // would not move by a whole number, a `factor` of 1 becomes what the shifts must be multiplied
  // by.
  int64_t Shift(std::span<const int64_t> at, std::span<const int64_t> shifts,
                int64_t& factor) const;
  // As a sum of one that reads only the variables before `first`, and one that reads only the
  // others.
  std::optional<std::pair<Index, Index>> Separated(int first) const;
  // The ids of the variables that it reads; some may repeat.
  std::vector<int> Variables() const;
  bool Reads(int variable) const;

  // By structure. The order means nothing, but is the same in every run.
  std::strong_ordering operator<=>(const Index& other) const;
  bool operator==(const Index& other) const { return std::is_eq(*this <=> other); }
  template <typename H>
  friend H AbslHashValue(H state, const Index& index) {
    for (const auto& [atom, factor] : index.multiples_)
      state = H::combine(std::move(state), factor, *atom);
    return H::combine(std::move(state), index.constant_, index.multiples_.size());
  }

  friend Index operator+(const Index& a, const Index& b);
  friend Index operator*(const Index& a, int64_t factor);
  friend Index operator-(const Index& a, const Index& b) { return a + b * -1; }
  friend Index operator/(const Index& a, int64_t divisor);
  friend Index operator%(const Index& a, int64_t divisor);
  friend Index Min(const Index& a, const Index& b);
  friend Index Max(const Index& a, const Index& b);

 private:
  struct Split;

  Index(int64_t constant, std::vector<Multiple> multiples);
  static Index Of(Atom atom);
  Split SplitBy(int64_t divisor) const;
  int64_t SharedStride(int64_t divisor) const;
  Index QuotientOf(const Index& x, int64_t divisor) const;

  int64_t constant_;
  std::vector<Multiple> multiples_;  // Sorted by their atoms.
  int64_t min_;
  int64_t max_;
};

// What is divided is never negative.
struct Index::Atom {
  Kind kind;
  int64_t number;  // A variable's id, or the divisor.
  Index a;
  Index b;  // Of a minimum or a maximum.
  int64_t min;
  int64_t max;
  int64_t size = 1 + a.size() + b.size();

  template <typename H>
  friend H AbslHashValue(H state, const Atom& atom) {
    return H::combine(std::move(state), atom.kind, atom.number, atom.a, atom.b);
  }
};

using Coords = std::vector<Index>;

// The variables 0, 1, ..., one for each axis.
Coords AxesOf(const Shape& shape);

// Between coordinates and row-major position.
Index Flatten(std::span<const Index> coords, const Shape& shape);
Coords Unflatten(const Index& position, const Shape& shape);

// The nearest value in [0, size).
Index Clamp(const Index& index, int64_t size);

Coords Substitute(const Coords& coords, std::span<const Index> variables);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_INDEX_H_
