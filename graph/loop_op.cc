// The op that Loop makes of a step.

#include <algorithm>

#include "wavekiln/graph/compose.h"
#include "wavekiln/graph/loops.h"
#include "wavekiln/graph/lower.h"
#include "wavekiln/graph/spelling.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/views.h"

namespace wavekiln {
namespace {

std::vector<AttrDef> LoopAttrs() {
  using enum AttrKind;
  return {{"axis", kInteger, "The streams' axis of steps. Those before it are separate lines.", -1},
          {"result", kText, "An output of the step. Default: the one that is no state."},
          {"last", kBool, "Whether the result is that of the last step alone.", false},
          {"reverse", kBool, "Whether the steps run from the end of the axis.", false},
          {"length", kSize, "The number of steps, if there is no stream."}};
}

// `x` with `outer` in place of its first `count` axes, which broadcast to that.
Value WithOuter(const Value& x, int count, Shape outer) {
  const Shape shape = x.shape();
  outer.insert(outer.end(), shape.begin() + count, shape.end());
  return Broadcast(x, outer);
}

class LoopExpander {
 public:
  LoopExpander(const Graph& step, const std::vector<std::string>& fixed, const OpCall& call)
      : graph_(step), step_(step.data()), fixed_names_(fixed), call_(call) {}

  absl::StatusOr<Value> Expand() {
    WK_RETURN_IF_ERROR(SortInputs());
    WK_RETURN_IF_ERROR(TakeStreams());
    WK_ASSIGN_OR_RETURN(const std::string name, ResultName());
    for (const int i : states_) {
      WK_ASSIGN_OR_RETURN(inputs_.states.emplace_back(call_.input(i)), FirstState(i));
    }
    for (const int i : fixed_) inputs_.fixed.push_back(call_.input(i));
    for (const auto& [param, id] : builder_.nesting().controls)
      inputs_.fixed.emplace_back(builder_, id);
    WK_ASSIGN_OR_RETURN(const Values traces, Traces());

    const int axis = static_cast<int>(extent_.size()) - 1;
    const auto number = std::ranges::find(outputs_, name) - outputs_.begin();
    const Value& trace = traces[number];
    if (!call_.Bool("last")) return call_.Bool("reverse") ? Flipped(trace, axis) : trace;
    if (extent_.back() == 0 && number < std::ssize(states_)) return inputs_.states[number];
    if (extent_.back() == 0) return Invalid("there are no steps, so none is the last");
    Shape shape = trace.shape();
    shape.erase(shape.begin() + axis);
    return Viewed(trace, shape, [&](Coords at) {
      at.insert(at.begin() + axis, extent_.back() - 1);
      return at;
    });
  }

 private:
  const InputSpec& SpecOf(int i) const { return step_.inputs[i].spec; }
  Shape lines() const { return {extent_.begin(), extent_.end() - 1}; }

  absl::Status SortInputs() {
    WK_RETURN_IF_ERROR(step_.status);
    for (const AttrDef& own : LoopAttrs()) {
      if (step_.params.contains(own.name))
        return Invalid("a step cannot have a parameter called '", own.name, "'");
    }
    std::vector<std::string> names;
    for (int i = 0; i < call_.input_count(); ++i) {
      const std::string& name = names.emplace_back(SpecOf(i).name);
      const bool is_fixed = std::ranges::count(fixed_names_, name) > 0;
      const bool is_state = step_.output_names.contains(name);
      if (is_fixed && is_state)
        return Invalid("input '", name, "' is fixed, but an output is named after it");
      (is_fixed ? fixed_ : is_state ? states_ : streams_).push_back(i);
      if (is_state) outputs_.push_back(name);
    }
    for (const std::string& name : fixed_names_) {
      if (std::ranges::count(names, name) == 0) return UnknownName("input", name, names);
    }
    for (const GraphData::Output& output : step_.outputs) {
      if (std::ranges::count(names, output.name) == 0) outputs_.push_back(output.name);
    }
    return absl::OkStatus();
  }

  absl::Status TakeStreams() {
    if (streams_.empty() && !call_.Has("length"))
      return Invalid("there is no stream, so it needs a length");
    std::optional<int64_t> steps;
    if (call_.Has("length")) steps = call_.Integer("length");
    std::vector<int> axes;
    for (const int i : streams_) {
      WK_ASSIGN_OR_RETURN(const int axis, call_.Axis("axis", i));
      const Shape shape = call_.input(i).shape();
      if (steps.value_or(shape[axis]) != shape[axis])
        return Invalid("input '", SpecOf(i).name, "' has ", shape[axis], " steps, not ", *steps);
      steps = shape[axis];
      WK_ASSIGN_OR_RETURN(
          extent_,
          Within("the lines", BroadcastShapes(extent_, {shape.begin(), shape.begin() + axis})));
      axes.push_back(axis);
    }
    extent_.push_back(*steps);
    for (size_t k = 0; k < streams_.size(); ++k) {
      const Value x = call_.input(streams_[k]);
      inputs_.streams.push_back(
          WithOuter(call_.Bool("reverse") ? Flipped(x, axes[k]) : x, axes[k] + 1, extent_));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> ResultName() const {
    if (call_.Has("result")) {
      if (step_.output_names.contains(call_.Text("result"))) return call_.Text("result");
      return UnknownName("result", call_.Text("result"), outputs_);
    }
    if (outputs_.size() == states_.size() + 1 || outputs_.size() == 1) return outputs_.back();
    return Invalid("its step has ", outputs_.size(),
                   " outputs; say which with the attribute 'result'");
  }

  // If the step says what shape a state has, any axes before those are lines.
  absl::StatusOr<Value> FirstState(int i) const {
    const InputSpec& spec = SpecOf(i);
    Value first = call_.input(i);
    if (call_.IsNumber(i)) {
      const DType stream =
          streams_.empty() ? DType::kBool : PartOf(call_.input(streams_[0]).dtype());
      const Value partner =
          builder_.Fill(Term::Literal({}, IsFloating(stream) ? stream : DType::kBool), {});
      const DType usual = OpCall(builder_, {{partner, false}, {first, true}}, {}).CommonType();
      WK_ASSIGN_OR_RETURN(first, call_.NumberAs(i, spec.dtypes.empty() ? usual : spec.dtypes[0]));
    }
    Shape shape = first.shape();
    if (spec.shape) {
      shape.insert(shape.begin(), spec.shape->size(), 1);
      shape.erase(shape.begin(), shape.end() - std::ssize(*spec.shape));
      for (size_t axis = 0; axis < shape.size(); ++axis)
        shape[axis] = (*spec.shape)[axis].AsInteger().value_or(shape[axis]);
    }
    shape.insert(shape.begin(), extent_.begin(), extent_.end() - 1);
    WK_RETURN_IF_ERROR(CheckShape(shape));
    if (BroadcastShapes(first.shape(), shape).value_or(first.shape()) != shape)
      return Invalid("state '", spec.name, "' is ", ToString(shape),
                     " for all lines, but starts as ", ToString(first.type()));
    return Broadcast(first, shape);
  }

  // A state that starts as a number takes the type that the step gives it.
  absl::StatusOr<Values> Traces() {
    for (size_t tries = 0;; ++tries) {
      std::optional<std::pair<size_t, TensorType>> retyped;
      absl::StatusOr<Values> traces =
          Looped(builder_, inputs_, extent_,
                 [&](const LoopInputs& items, ProgramBuilder& inner) -> absl::StatusOr<Values> {
                   WK_ASSIGN_OR_RETURN(const Values results, WriteStep(items, inner));
                   for (size_t k = 0; k < states_.size(); ++k) {
                     if (results[k].type() == items.states[k].type()) continue;
                     retyped.emplace(k, results[k].type());
                     return Invalid("state '", outputs_[k], "' is ",
                                    ToString(items.states[k].type()), ", but the step makes it ",
                                    ToString(results[k].type()), "; give both one type");
                   }
                   return results;
                 });
      if (!retyped || !call_.IsNumber(states_[retyped->first]) || tries > 2 * states_.size())
        return traces;
      const auto& [k, type] = *retyped;
      WK_ASSIGN_OR_RETURN(const Value number, call_.NumberAs(states_[k], type.dtype));
      inputs_.states[k] = WithOuter(Broadcast(number, type.shape), 0, lines());
    }
  }

  absl::StatusOr<Values> WriteStep(const LoopInputs& items, ProgramBuilder& inner) const {
    const Values all = items.All();
    auto item = all.begin();
    std::vector<OpCall::Input> arguments(call_.input_count(), {Value(inner, 0), false});
    for (const auto* numbers : {&states_, &streams_, &fixed_}) {
      for (const int i : *numbers)
        arguments[i] = {*item++, numbers == &fixed_ && call_.IsNumber(i)};
    }
    for (const auto& [param, id] : builder_.nesting().controls)
      inner.nesting().controls.emplace(param, (item++)->id());
    Attrs params = call_.attrs();
    for (const AttrDef& own : LoopAttrs()) params.erase(own.name);
    WK_ASSIGN_OR_RETURN(const Values values,
                        LowerOutputs(graph_, OpCall(inner, arguments, params), params));
    Values results;
    for (const std::string& name : outputs_)
      results.push_back(values[std::ranges::find(step_.outputs, name, &GraphData::Output::name) -
                               step_.outputs.begin()]);
    return results;
  }

  const Graph& graph_;
  const GraphData& step_;
  const std::vector<std::string>& fixed_names_;
  const OpCall& call_;
  ProgramBuilder& builder_ = call_.builder();
  // The numbers of the call's inputs.
  std::vector<int> states_;
  std::vector<int> streams_;
  std::vector<int> fixed_;
  std::vector<std::string> outputs_;  // The states first.
  Shape extent_;
  LoopInputs inputs_;
};

}  // namespace

OpDef Loop(std::string name, Graph step, std::vector<std::string> fixed) {
  OpDef op = Subgraph(std::move(name), std::move(step));
  for (AttrDef& own : LoopAttrs()) op.attrs.push_back(std::move(own));
  op.fixed = fixed;
  op.expand = [step = op.body, fixed = std::move(fixed)](const OpCall& call) {
    return LoopExpander(*step, fixed, call).Expand();
  };
  return op;
}

}  // namespace wavekiln
