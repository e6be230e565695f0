#include "wavekiln/ops/linalg.h"

#include <bit>

#include "wavekiln/graph/loops.h"
#include "wavekiln/ops/array_parts.h"

namespace wavekiln {
namespace {

constexpr int64_t kLargestMatrix = 64;

absl::Status CheckSquare(const Value& a) {
  if (a.rank() < 2 || a.size(a.rank() - 2) != LengthOf(a))
    return Invalid("a must be [..., n, n], but is ", ToString(a.shape()));
  if (LengthOf(a) > kLargestMatrix)
    return PastLimit("a has ", LengthOf(a), " rows, but the limit is ", kLargestMatrix);
  return absl::OkStatus();
}

Value Turned(const Value& a) { return MovedAxis(a, LastAxis(a), a.rank() - 2); }
Value RowsAt(const Value& matrix, const Value& places) {
  return Turned(TakenAt(Turned(matrix), places));
}

// Gauss and Jordan's elimination of column k, with the largest pivot on or below row k.
absl::StatusOr<Values> Eliminated(const LoopInputs& item, ProgramBuilder& builder) {
  const Value& matrix = item.states[0];
  const Value k = Reshaped(item.streams[0], {1});
  const Value row = WithUnitAxis(Counting(builder, matrix.size(0)), 1);
  const Value sizes = Map(TakenAt(matrix, k), term::Abs);
  WK_ASSIGN_OR_RETURN(const Value found,
                      Applied("argmax", {Choose(row < k, Like(-1, sizes), sizes)}, {{"axis", 0}}));
  const Value best = CastTo(found, DType::kInt32);
  const Value pivots = RowsAt(matrix, best);
  const Value pivot = TakenAt(pivots, k);
  builder.Require(!Equals(pivot, 0), "a matrix is singular");
  const Value unit = pivots / pivot;
  const Value swapped = Choose(Equals(row, best), RowsAt(matrix, k), matrix);
  return Values{Choose(Equals(row, k), unit, swapped - TakenAt(swapped, k) * unit)};
}

absl::StatusOr<Value> ExpandSolve(const OpCall& call) {
  const DType dtype = Inexact(call.CommonType());
  const Value a = CastTo(call.input(0), dtype);
  WK_RETURN_IF_ERROR(CheckSquare(a));
  const int64_t n = LengthOf(a);
  const bool is_vector = call.input(1).rank() == 1;
  const Value b = CastTo(is_vector ? WithUnitAxis(call.input(1), 1) : call.input(1), dtype);
  if (b.rank() < 2 || b.size(b.rank() - 2) != n)
    return Invalid("b must be [", n, "] or [..., ", n, ", columns], but is ",
                   ToString(call.input(1).shape()));
  WK_ASSIGN_OR_RETURN(const Shape extent, CommonLines(a, b, {}));
  const auto columns = [&](const Value& x) {
    return Broadcast(x, WithLast(extent, {n, LengthOf(x)}));
  };
  Value x = columns(b);
  // Many columns are better multiplied by the inverse than carried through each step.
  const bool inverts = LengthOf(b) > kLargestMatrix;
  const Value identity = CastTo(
      Equals(WithUnitAxis(Counting(call.builder(), n), 1), Counting(call.builder(), n)), dtype);
  if (x.elements() > 0) {
    const Value both = Joined({columns(a), inverts ? columns(identity) : x}, LastAxis(x));
    WK_ASSIGN_OR_RETURN(
        const Values traces,
        Looped(call.builder(), {{both}, {Broadcast(Counting(call.builder(), n), extent)}}, extent,
               Eliminated));
    x = Sliced(AtLastStep(traces[0], x.rank() - 2), LastAxis(x), n, LengthOf(both) - n);
    if (inverts) return Applied("matmul", {x, b});
  }
  return is_vector ? Reshaped(x, extent) : x;
}

// The rounds of a tournament, in which each meets every other once. One who sits out meets itself.
std::vector<double> Partners(int64_t n) {
  const int64_t rounds = n - 1 + n % 2;
  std::vector<double> partners;
  for (int64_t round = 0; round < rounds; ++round) {
    for (int64_t i = 0; i < n; ++i) {
      const int64_t other = i == rounds                ? round
                            : i == round && n > rounds ? rounds
                                                       : (2 * round - i + rounds) % rounds;
      partners.push_back(static_cast<double>(other));
    }
  }
  return partners;
}

Value DiagonalOf(const Value& a) {
  return Viewed(a, WithLast(a.shape(), {}), [](Coords at) {
    at.push_back(at.back());
    return at;
  });
}

// Jacobi's rotations, of all the pairs at once. The state is the matrix above its vectors.
Values Rotated(const LoopInputs& item, ProgramBuilder& builder) {
  const Value& state = item.states[0];
  const Value& partner = item.streams[0];
  const int64_t n = LengthOf(state);
  const Value own = Counting(builder, n);
  const Value flat = Reshaped(state, {state.elements()});
  const auto at = [&](const Value& i, const Value& j) {
    return TakenAt(flat, i * static_cast<double>(n) + j);
  };
  const Value tangent =
      MapAll({own, partner, at(own, own), at(partner, partner),
              at(Most(own, partner), Least(own, partner))},
             [](const Terms& t) {
               const Term is_first = t[0] < t[1];
               const Term gap = (term::Real(t[3]) - term::Real(t[2])) * 0.5;
               const Term size = term::Abs(gap) + term::Abs(term::Complex(gap, term::Abs(t[4])));
               const Term ratio = Choose(is_first, t[4], term::Conj(t[4])) /
                                  Choose(0 < gap || (term::IsZero(gap) && is_first), size, -size);
               return Choose(Equals(t[0], t[1]) || term::IsZero(t[4]), Like(0, ratio), ratio);
             });
  const Value cosine = 1 / Map(Map(tangent, term::Abs2) + 1, term::Sqrt);
  const Value columns = (state - TakenAt(state, partner) * tangent) * cosine;
  const Value a = Sliced(columns, 0, 0, n);
  const Value rows = (a - RowsAt(a, partner) * WithUnitAxis(Map(tangent, term::Conj), 1)) *
                     WithUnitAxis(cosine, 1);
  return {Joined({rows, Sliced(columns, 0, n, n)}, 0)};
}

absl::StatusOr<Value> ExpandEigh(const OpCall& call) {
  const Value given = CastTo(call.input(), Inexact(call.input().dtype()));
  WK_RETURN_IF_ERROR(CheckSquare(given));
  const bool gives_values = call.Text("result") == "values";
  if (given.elements() == 0) return gives_values ? Map(DiagonalOf(given), term::Real) : given;
  const int64_t n = LengthOf(given);
  const int rows = given.rank() - 2;
  const Value column = Counting(call.builder(), n);
  const Value row = WithUnitAxis(column, 1);
  const Value a = Choose(row < column, Map(Turned(given), term::Conj),
                         Choose(column < row, given, Map(given, term::Real)));
  const Value identity = Broadcast(CastTo(Equals(row, column), a.dtype()), a.shape());

  const std::vector<double> table = Partners(n);
  const int64_t rounds = std::ssize(table) / n;
  // Convergence is quadratic in the end, but slower where eigenvalues crowd.
  const auto sweeps = static_cast<int64_t>(std::bit_width<uint64_t>(n - 1)) *
                          (PartOf(a.dtype()) == DType::kFloat32 ? 2 : 4) +
                      3;
  const Shape extent = WithLast(WithLast(a.shape(), {}), {sweeps * rounds});
  const Value partners = Viewed(TableOf(call.builder(), table, {DType::kInt32, {rounds, n}}),
                                WithLast(extent, {extent.back(), n}), [&](const Coords& at) {
                                  return Coords{at[rows] % rounds, at.back()};
                                });
  WK_ASSIGN_OR_RETURN(
      const Values traces,
      Looped(call.builder(), {{Joined({a, identity}, rows)}, {partners}}, extent, Rotated));
  const Value last = AtLastStep(traces[0], rows);
  // A small rotation's cosine rounds to 1, so vectors grow a little, and their values with them.
  const Value vectors = Sliced(last, rows, n, n);
  const Value squares = Summed(Map(vectors, term::Abs2), rows);
  const Value values = Map(DiagonalOf(Sliced(last, rows, 0, n)), term::Real) / squares;
  const Value order = SortingPlaces(values, 0, n);
  return gives_values ? TakenAt(values, order)
                      : TakenAt(vectors / WithUnitAxis(Map(squares, term::Sqrt), rows),
                                WithUnitAxis(order, rows));
}

}  // namespace

std::vector<OpDef> LinalgOps() {
  return {{"solve",
           "The x for which a x = b, as numpy.linalg.solve, for up to 64 rows. A singular matrix "
           "fails the run.",
           {"a", "b"},
           {},
           ExpandSolve},
          {"eigh",
           "Of a Hermitian matrix of up to 64 rows, from its lower triangle, as numpy.linalg.eigh.",
           {"a"},
           {{"result",
             AttrKind::kChoice,
             "The rising eigenvalues, or their vectors as columns. The two share their work.",
             "values",
             {"values", "vectors"}}},
           ExpandEigh}};
}

Operand Solve(const Arg& a, const Arg& b) { return Build("solve", {a, b}); }
Operand Eigh(const Arg& a, const std::string& result) {
  return Build("eigh", {a}, {{"result", result}});
}

}  // namespace wavekiln
