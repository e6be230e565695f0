// Operators for expansions, on Terms and on Values alike. Values broadcast, and the caller has
// checked that they can. A real operand may meet a complex one of its parts, and a number takes the
// other's type.

#ifndef WAVEKILN_OPS_ALGEBRA_H_
#define WAVEKILN_OPS_ALGEBRA_H_

#include <concepts>

#include "wavekiln/graph/term_math.h"
#include "wavekiln/graph/views.h"

namespace wavekiln {

template <typename T>
concept Algebraic = std::same_as<T, Term> || std::same_as<T, Value>;

// A real scalar of the type of x's parts.
inline Term Like(double number, const Term& x) { return term::Number(number, term::Real(x)); }
Value Like(double number, const Value& x);

// Map, for inputs that broadcast.
Value MapAll(Values inputs, absl::FunctionRef<Term(const Terms&)> function);

Term Combined(Term (*operation)(const Term&, const Term&), const Term& a, const Term& b);
Value Combined(Term (*operation)(const Term&, const Term&), const Value& a, const Value& b);

#define WK_ALGEBRA(name, operation)            \
  template <Algebraic T>                       \
  T name(const T& a, const T& b) {             \
    return Combined(operation, a, b);          \
  }                                            \
  template <Algebraic T>                       \
  T name(const T& a, double b) {               \
    return Combined(operation, a, Like(b, a)); \
  }                                            \
  template <Algebraic T>                       \
  T name(double a, const T& b) {               \
    return Combined(operation, Like(a, b), b); \
  }
WK_ALGEBRA(operator+, term::Add)
WK_ALGEBRA(operator-, term::Sub)
WK_ALGEBRA(operator*, term::Mul)
WK_ALGEBRA(operator/, term::Div)
WK_ALGEBRA(operator<, term::Less)
WK_ALGEBRA(operator<=, term::AtMost)
WK_ALGEBRA(operator&&, term::And)
WK_ALGEBRA(operator||, term::Or)
WK_ALGEBRA(Equals, term::Equal)
WK_ALGEBRA(Least, term::Min)
WK_ALGEBRA(Most, term::Max)
#undef WK_ALGEBRA

inline Term operator!(const Term& x) { return term::Not(x); }
inline Value operator!(const Value& x) { return Map(x, term::Not); }
inline Term operator-(const Term& x) { return term::Neg(x); }
inline Value operator-(const Value& x) { return Map(x, term::Neg); }

Term Choose(const Term& condition, const Term& if_true, const Term& if_false);
Value Choose(const Value& condition, const Value& if_true, const Value& if_false);

Term Floored(const Term& x);
// The sum of coefficients[k] x^k.
Term Polynomial(const std::vector<double>& coefficients, const Term& x);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_ALGEBRA_H_
