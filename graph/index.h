// Integer index expressions: how a view maps its coordinates to its source's.
#ifndef WAVEKILN_GRAPH_INDEX_H_
#define WAVEKILN_GRAPH_INDEX_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "wavekiln/graph/shape.h"

namespace wavekiln {

// A constant plus multiples of atoms, each a variable, quotient, remainder, minimum or maximum.
// Every expression knows its range, and is simplified with it as it is built: that is what makes a
// stack of views cost little more than one. Division rounds down, and divisors are positive.
class Index {
 public:
  Index(int64_t constant = 0);  // NOLINT(google-explicit-constructor)

  // Ranges over [0, size).
  static Index Variable(int id, int64_t size);

  int64_t min() const { return min_; }
  int64_t max() const { return max_; }
  // No part of the expression grows larger than this while it is computed.
  int64_t Magnitude() const;

  int64_t Evaluate(std::span<const int64_t> variables) const;
  // Replacements must stay inside their variables' ranges.
  Index Substitute(std::span<const Index> variables) const;
  // One that is negative just where this is, and perhaps simpler.
  Index WithSameSign() const;
  // How far it moves, near the point `at`, when the variables move by `shifts`. If a quotient
  // would not move by a whole number, a `factor` of 1 becomes what the shifts must be multiplied
  // by.
  int64_t Shift(std::span<const int64_t> at, std::span<const int64_t> shifts,
                int64_t& factor) const;
  // The ids of the variables that it reads; some may repeat.
  std::vector<int> Variables() const;

  // Canonical text, and valid GLSL given quot(), rem() and a variable "v<id>" for each id.
  std::string ToString() const;

  bool operator==(const Index& other) const;
  friend Index operator+(const Index& a, const Index& b);
  friend Index operator*(const Index& a, int64_t factor);
  friend Index operator-(const Index& a, const Index& b) { return a + b * -1; }
  friend Index operator/(const Index& a, int64_t divisor);
  friend Index operator%(const Index& a, int64_t divisor);
  friend Index Min(const Index& a, const Index& b);
  friend Index Max(const Index& a, const Index& b);
  friend Index Flatten(std::span<const Index> coords, const Shape& shape);

 private:
  enum class Kind { kVariable, kQuotient, kRemainder, kMin, kMax };
  struct Atom;
  struct Multiple {
    std::shared_ptr<const Atom> atom;
    int64_t factor;
  };
  struct Split;

  Index(int64_t constant, std::vector<Multiple> multiples);
  static Index Of(Atom atom);
  Split SplitBy(int64_t divisor) const;
  int64_t SharedStride(int64_t divisor) const;
  Index Recombined() const;

  int64_t constant_;
  std::vector<Multiple> multiples_;  // Sorted by their atoms' text.
  int64_t min_;
  int64_t max_;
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
std::string ToString(const Coords& coords);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_INDEX_H_
