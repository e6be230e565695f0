#include "wavekiln/runtime/vulkan/cascades.h"

#include <algorithm>
#include <tuple>

#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/term_math.h"
#include "wavekiln/graph/views.h"
#include "wavekiln/runtime/fuse/fft_rewrites.h"

namespace wavekiln::vulkan {
namespace {

using term::Add;
using term::Mul;

// The elements are a sample, p, q, c and d; and perhaps the state at position 0, which has no
// sample. The totals of a stretch are the w and u that it leaves from rest, and its step: with
// J = [0 1; d 0] that is r + sJ, held as r, s and ds. The result is w. At position `turn` the step
// is J alone, which moves u there.
Fold Recursion(DType dtype, std::optional<int64_t> turn) {
  const Term zero = Term::Literal({}, PartOf(dtype));
  const Term one = term::Number(1, zero);
  const auto start = [=](const Terms& x) {
    using term::Real;
    const Term at = Term::Position();
    Terms totals = {Mul(x[0], Real(x[1])), Mul(x[0], Real(x[2])), Real(x[3]), one, Real(x[4])};
    for (size_t i = 5; i < x.size(); ++i)
      totals[i - 5] = term::Select(term::IsZero(at), x[i], totals[i - 5]);
    if (turn) {
      const Term turns = term::Equal(at, Term::Literal(Scalar::Int(*turn), at.dtype()));
      totals[2] = term::Select(turns, zero, totals[2]);
    }
    return totals;
  };
  const auto combine = [](const Terms& a, const Terms& b) {
    const auto& [r, s, ds] = std::tie(b[2], b[3], b[4]);
    return Terms{Add(Add(Mul(a[0], r), Mul(a[1], s)), b[0]),
                 Add(Add(Mul(a[0], ds), Mul(a[1], r)), b[1]), Add(Mul(a[2], r), Mul(a[3], ds)),
                 Add(Mul(a[2], s), Mul(a[3], r)), Add(Mul(a[2], ds), Mul(a[4], r))};
  };
  return {start, {term::Cast(zero, dtype), term::Cast(zero, dtype), one, zero, zero}, combine};
}

Value AsScans(const Values& inputs, const prim::Cascade& cascade) {
  Value x = inputs[0];
  const int last = x.rank() - 1;
  const int64_t length = x.size(last);
  // Weights and states share a buffer, since some devices bind only four.
  const bool is_seeded = inputs.size() > 2;
  const int64_t weights = inputs[1].elements();
  Value table = Reshaped(inputs[1], {weights});
  if (is_seeded) {
    Shape shape = x.shape();
    shape.back() = weights;
    table = Stored(Joined({Broadcast(CastTo(table, x.dtype()), shape), inputs[2]}, last));
  }
  Values states;
  for (int64_t section = 0; section < inputs[1].size(0); ++section) {
    const auto entry = [&](int64_t i, const Shape& shape) {
      return Broadcast(Sliced(table, table.rank() - 1, i, 1), shape);
    };
    const auto weight = [&](int i, const Shape& shape) {
      return entry(section * prim::Cascade::kWeights + i, shape);
    };
    // The w before each sample.
    const auto scan = [&](int64_t count, std::optional<int64_t> turn) {
      Values operands = {Excerpt(x, last, -1, count)};
      const Shape shape = operands[0].shape();
      for (int i = 1; i < prim::Cascade::kWeights; ++i) operands.push_back(weight(i, shape));
      for (int i = 0; is_seeded && i < 2; ++i)
        operands.push_back(entry(weights + 2 * section + i, shape));
      return Scan(operands, last, Recursion(x.dtype(), turn));
    };
    if (cascade.gives_states)
      states.push_back(Sliced(scan(length + 2, length + 1), last, length, 2));
    x = Map({x, weight(0, x.shape()), scan(length, std::nullopt)},
            [](const Terms& t) { return Add(Mul(t[0], term::Real(t[1])), t[2]); });
    if (section + 1 < inputs[1].size(0)) x = Stored(x);
  }
  return cascade.gives_states ? Joined(states, last) : x;
}

}  // namespace

Program CascadesAsScans(const Program& program) {
  const auto is_cascade = [](const Program::Node& node) { return node.as<prim::Cascade>(); };
  if (std::ranges::none_of(program.nodes, is_cascade)) return program;
  // A block's results and its last states have the sections' results in common.
  return RemoveDeadNodes(
      Intern(Rewrite(program, [&](ValueId id, const Values& inputs, ProgramBuilder&) {
        const auto* cascade = program[id].as<prim::Cascade>();
        return cascade != nullptr ? std::optional(AsScans(inputs, *cascade)) : std::nullopt;
      })));
}

}  // namespace wavekiln::vulkan
