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
// J = [0 1; d 0] that is r + sJ, held as r, s and ds. The result is one of those.
Fold Recursion(DType dtype, int field) {
  const Term zero = Term::Literal({}, PartOf(dtype));
  return {
      .term =
          [](const Terms& x) {
            Terms totals = {Mul(x[0], x[1]), Mul(x[0], x[2]), x[3], term::Number(1, x[3]), x[4]};
            for (size_t i = 5; i < x.size(); ++i)
              totals[i - 5] = term::Select(term::IsZero(Term::Position()), x[i], totals[i - 5]);
            return totals;
          },
      .identity = {term::Cast(zero, dtype), term::Cast(zero, dtype), term::Number(1, zero), zero,
                   zero},
      .combine =
          [](const Terms& a, const Terms& b) {
            const auto& [r, s, ds] = std::tie(b[2], b[3], b[4]);
            return Terms{Add(Add(Mul(a[0], r), Mul(a[1], s)), b[0]),
                         Add(Add(Mul(a[0], ds), Mul(a[1], r)), b[1]),
                         Add(Mul(a[2], r), Mul(a[3], ds)), Add(Mul(a[2], s), Mul(a[3], r)),
                         Add(Mul(a[2], ds), Mul(a[4], r))};
          },
      .finish = [field](const Terms& totals) { return totals[field]; }};
}

Value AsScans(const Values& inputs, const prim::Cascade& cascade) {
  Value x = inputs[0];
  const int last = x.rank() - 1;
  const int64_t length = x.size(last);
  Values states;
  for (int64_t section = 0; section < inputs[1].size(0); ++section) {
    const auto weight = [&](int i, const Shape& shape) {
      return Viewed(inputs[1], shape, [&](const Coords&) { return Coords{section, i}; });
    };
    // Part of the state before each of the first samples.
    const auto state = [&](int field, int64_t count) {
      Values operands = {Excerpt(x, last, -1, count)};
      const Shape shape = operands[0].shape();
      for (int i = 1; i < prim::Cascade::kWeights; ++i) operands.push_back(weight(i, shape));
      for (int i = 0; inputs.size() > 2 && i < 2; ++i)
        operands.push_back(Broadcast(Sliced(inputs[2], last, 2 * section + i, 1), shape));
      return Scan(operands, last, Recursion(x.dtype(), field));
    };
    for (int field = 0; cascade.gives_states && field < 2; ++field)
      states.push_back(Sliced(state(field, length + 1), last, length, 1));
    x = Map({x, weight(0, x.shape()), state(0, length)},
            [](const Terms& t) { return Add(Mul(t[0], t[1]), t[2]); });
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
