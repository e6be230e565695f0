#include "wavekiln/runtime/stream/long_axes.h"

#include "wavekiln/graph/loops.h"
#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/views.h"

namespace wavekiln {
namespace {

// A value of which a block cannot hold so many is too long for it.
constexpr int64_t kFewRows = 8;

// Each chunk of the patches is added up alone.
std::optional<Value> InShortScatters(const Program::Node& node, const Values& inputs,
                                     const Shortener& shortener) {
  const int last = node.type.rank() - 1;
  const int64_t longest = shortener.LengthFor(2 * kFewRows, node.type.dtype);
  const int64_t chunk = CeilDiv(longest, node.as<prim::Scatter>()->elements());
  const int64_t chunks = CeilDiv(inputs[0].size(last), chunk);
  if (chunks == 1) return std::nullopt;
  const auto chunked = [&](const Value& x) {
    const int axis = x.rank() - 1;
    return MovedAxis(Framed(Resized(x, axis, chunks * chunk), axis, chunk, chunk), axis, last);
  };
  TensorType type = node.type;
  type.shape.insert(type.shape.end() - 1, chunks);
  return Reduce(
      {inputs[0].builder().Add(node.primitive, {chunked(inputs[0]), chunked(inputs[1])}, type)},
      {last}, Fold::Sum(type.dtype));
}

// Unlike a cascade, a loop has states at every step, and so can stop at the end of any block.
std::optional<Value> LastStatesOfLoop(const Program::Node& node, const Values& inputs,
                                      const Shortener& shortener) {
  const int last = node.type.rank() - 1;
  const int64_t length = inputs[0].size(last);
  if (length <= shortener.LengthFor(kFewRows, node.type.dtype)) return std::nullopt;
  const absl::StatusOr<Values> traces = LoopedCascade(inputs);
  if (!traces.ok()) return std::nullopt;
  return Reshaped(Sliced(traces->front(), last, length - 1, 1), node.type.shape);
}

}  // namespace

Program WithShortAxes(const Program& program, Shortener& shortener) {
  return Rewrite(
      program,
      [&](ValueId id, const Values& inputs, ProgramBuilder& builder) -> std::optional<Value> {
        const Program::Node& node = program[id];
        if (node.as<prim::Fft>() != nullptr)
          return InShortTransforms(inputs[0], FftJob::Of(program, id), shortener);
        if (const auto* sort = node.as<prim::Sort>())
          return InShortSorts(inputs[0], *sort, node.type.shape.back(), shortener);
        if (node.as<prim::Scatter>() != nullptr) return InShortScatters(node, inputs, shortener);
        if (const auto* cascade = node.as<prim::Cascade>();
            cascade != nullptr && cascade->gives_states)
          return LastStatesOfLoop(node, inputs, shortener);
        if (const auto* view = node.as<prim::View>();
            view != nullptr && view->lookup_size > shortener.LengthFor(kFewRows, node.type.dtype))
          return shortener.Spilled(builder.Add(*view, inputs, node.type));
        return std::nullopt;
      });
}

}  // namespace wavekiln
