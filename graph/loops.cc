#include "wavekiln/graph/loops.h"

#include <algorithm>

#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/step.h"
#include "wavekiln/graph/term_math.h"
#include "wavekiln/graph/views.h"

namespace wavekiln {
namespace {

TensorType Repeated(TensorType item, const Shape& extent) {
  item.shape.insert(item.shape.begin(), extent.begin(), extent.end());
  return item;
}

// A fixed value that is a fill stays one.
absl::StatusOr<LoopInputs> ItemsOf(const LoopInputs& inputs, int rank, ProgramBuilder& builder) {
  LoopInputs items;
  int number = 0;
  for (const auto& [wholes, own, outer] : {std::tuple(&inputs.states, &items.states, rank - 1),
                                           {&inputs.streams, &items.streams, rank},
                                           {&inputs.fixed, &items.fixed, 0}}) {
    for (const Value& whole : *wholes) {
      TensorType item = whole.type();
      item.shape.erase(item.shape.begin(), item.shape.begin() + outer);
      if (item.elements() == 0)
        return Invalid("a step cannot take ", ToString(item), ", which is empty");
      const std::optional<Term> fill = own == &items.fixed ? whole.AsFill() : std::nullopt;
      own->push_back(fill ? builder.Fill(*fill, item.shape)
                          : builder.Add(prim::Input{absl::StrCat(number)}, {}, item));
      ++number;
    }
  }
  return items;
}

// Afterwards the fixed values are just those that the step reads, and its constants.
Program WithFixedValues(const Program& step, int first_fixed, Values& operands,
                        ProgramBuilder& outer) {
  const Values given = operands;
  operands.erase(operands.begin() + first_fixed, operands.end());
  return Rewrite(step, [&](ValueId id, const Values&, ProgramBuilder& builder) {
    const auto* input = step[id].as<prim::Input>();
    if (!step[id].is_data() || (input != nullptr && InputNumber(*input) < first_fixed))
      return std::optional<Value>();
    operands.push_back(input != nullptr ? given[InputNumber(*input)]
                                        : outer.Constant(step[id].as<prim::Constant>()->value));
    return std::optional(
        builder.Add(prim::Input{absl::StrCat(operands.size() - 1)}, {}, step[id].type));
  });
}

}  // namespace

Values LoopInputs::All() const {
  Values all = states;
  for (const Values* more : {&streams, &fixed}) all.insert(all.end(), more->begin(), more->end());
  return all;
}

absl::StatusOr<Values> Looped(ProgramBuilder& builder, const LoopInputs& inputs,
                              const Shape& extent, StepWriter write) {
  Program step;
  ProgramBuilder inner(step);
  inner.set_origin(builder.origin());
  inner.nesting() = {builder.nesting().depth, builder.nesting().expansions, builder.nesting().rate};
  WK_ASSIGN_OR_RETURN(const LoopInputs items, ItemsOf(inputs, std::ssize(extent), inner));
  WK_ASSIGN_OR_RETURN(Values results, write(items, inner));
  builder.nesting().expansions = inner.nesting().expansions;

  // A check fails if it does at any step.
  const std::vector<Program::Named> checks = std::exchange(step.checks, {});
  for (const Program::Named& check : checks) results.emplace_back(inner, check.value);
  Values traces;
  for (const Value& result : results) {
    if (result.elements() == 0)
      return Invalid("a step cannot give ", ToString(result.type()), ", which is empty");
    WK_RETURN_IF_ERROR(CheckShape(Repeated(result.type(), extent).shape));
    step.outputs.push_back({absl::StrCat(step.outputs.size()), result.id()});
    step.signature.outputs.emplace(step.outputs.back().name, result.type());
    if (Elements(extent) == 0)
      traces.push_back(builder.Constant(Tensor(Repeated(result.type(), extent))));
  }
  if (Elements(extent) > 0) {
    const auto states = static_cast<int>(inputs.states.size());
    const auto streams = static_cast<int>(inputs.streams.size());
    Values operands = inputs.All();
    WK_ASSIGN_OR_RETURN(const Program plain, PlainStep(step));
    const auto shared = std::make_shared<const Program>(
        WithFixedValues(plain, states + streams, operands, builder));
    const Value loop =
        builder.Add(prim::Loop{shared, states, streams}, operands, {DType::kBool, extent});
    for (int output = 0; output < std::ssize(results); ++output)
      traces.push_back(TraceOf(loop, output));
  }
  for (size_t i = checks.size(); i-- > 0; traces.pop_back())
    builder.RequireZero(traces.back(), checks[i].name);
  return traces;
}

Value TraceOf(const Value& loop, int output, std::optional<int64_t> step,
              const std::optional<Value>& offset) {
  const Program& body = *loop.builder().program()[loop.id()].as<prim::Loop>()->step;
  Shape extent = loop.shape();
  if (step) extent.pop_back();
  return loop.builder().Add(prim::Trace{output, step},
                            offset ? Values{loop, *offset} : Values{loop},
                            Repeated(body[body.outputs[output].value].type, extent));
}

Values Inlined(const Program& step, const Values& items, ProgramBuilder& builder) {
  Values values;
  for (const Program::Node& node : step.nodes) {
    Values operands;
    for (const ValueId input : node.inputs) operands.push_back(values[input]);
    const auto* input = node.as<prim::Input>();
    values.push_back(input != nullptr ? items[InputNumber(*input)]
                                      : builder.Add(node.primitive, operands, node.type));
  }
  Values results;
  for (const Program::Named& output : step.outputs) results.push_back(values[output.value]);
  return results;
}

absl::StatusOr<Values> LoopedCascade(const Values& inputs) {
  const Value& x = inputs[0];
  const int64_t sections = inputs[1].size(0);
  Shape shape = x.shape();
  shape.back() = 2 * sections;
  const Value first =
      inputs.size() > 2 ? inputs[2] : x.builder().Fill(Term::Literal({}, x.dtype()), shape);
  return Looped(
      x.builder(), {{first}, {x}, {inputs[1]}}, x.shape(),
      [&](const LoopInputs& item, ProgramBuilder&) {
        using term::Add, term::Mul;
        const Value weights = Reshaped(item.fixed[0], {sections * prim::Cascade::kWeights});
        Value sample = Reshaped(item.streams[0], {1});
        Values next;
        for (int64_t i = 0; i < sections; ++i) {
          const Value w = Sliced(item.states[0], 0, 2 * i, 1);
          const Value u = Sliced(item.states[0], 0, 2 * i + 1, 1);
          const auto plus = [&](const Value& sum, int weight, const Value& factor) {
            return Map({sum, factor, Sliced(weights, 0, i * prim::Cascade::kWeights + weight, 1)},
                       [](const Terms& t) { return Add(t[0], Mul(t[1], t[2])); });
          };
          next.push_back(plus(plus(u, 3, w), 1, sample));
          const Value zero = sample.builder().Fill(Term::Literal({}, x.dtype()), {1});
          next.push_back(plus(plus(plus(zero, 4, w), 3, u), 2, sample));
          sample = plus(w, 0, sample);
        }
        return Values{Joined(next, 0), Reshaped(sample, {})};
      });
}

Program TrimTraces(const Program& program) {
  const auto is_loop = [](const Program::Node& node) { return node.as<prim::Loop>() != nullptr; };
  if (std::ranges::none_of(program.nodes, is_loop)) return program;
  return RemoveDeadNodes(Rewrite(
      program, [&](ValueId id, Values inputs, ProgramBuilder& builder) -> std::optional<Value> {
        if (program[id].as<prim::View>() == nullptr) return std::nullopt;
        const Program::Node source = builder.program()[inputs[0].id()];
        const auto* trace = source.as<prim::Trace>();
        if (trace == nullptr || trace->step) return std::nullopt;
        const Value loop(builder, source.inputs[0]);
        prim::View view = *program[id].as<prim::View>();
        const auto step = view.index.begin() + loop.rank() - 1;
        if (step->min() != step->max()) return std::nullopt;
        inputs[0] = TraceOf(loop, trace->output, step->min());
        view.index.erase(step);
        return builder.Add(std::move(view), inputs, program[id].type);
      }));
}

}  // namespace wavekiln
