#include "wavekiln/runtime/fuse/loop_code.h"

#include "absl/strings/str_cat.h"
#include "wavekiln/graph/rewrites.h"
#include "wavekiln/runtime/fuse/fusion.h"

namespace wavekiln {
namespace {

// The step with those outputs, and the next values of the states that they depend on. Each is a
// copy, so that none shares its memory with a state. `places` gets their positions among its own.
Program Pruned(const prim::Loop& loop, std::vector<int> waiting, std::map<int, size_t>& places) {
  Program step = *loop.step;
  step.outputs.clear();
  ProgramBuilder builder(step);
  while (!waiting.empty()) {
    const int output = waiting.back();
    waiting.pop_back();
    if (!places.emplace(output, step.outputs.size()).second) continue;
    const Value value(builder, loop.step->outputs[output].value);
    const prim::Map copy = {Expr::Of({Term::Argument(0, value.dtype())})};
    step.outputs.push_back({"", builder.Add(copy, {value}, value.type()).id()});
    const std::vector<bool> needed = Ancestry(step, {value.id()});
    for (ValueId id = 0; id < loop.step->size(); ++id) {
      const auto* input = step[id].as<prim::Input>();
      if (needed[id] && input != nullptr && InputNumber(*input) < loop.states)
        waiting.push_back(InputNumber(*input));
    }
  }
  return RemoveDeadNodes(step);
}

}  // namespace

std::string LoopCode::Describe() const {
  return absl::StrCat(lines, lines == 1 ? " line, " : " lines, ", steps, " steps");
}

LoopCode PullLoop(const KernelJob& job, const Target& target) {
  const Program::Node& node = job.program[std::get<Kernel::Loop>(job.kernel.kind).node];
  const prim::Loop& loop = *node.as<prim::Loop>();
  std::vector<int> wanted;
  for (const ValueId root : job.kernel.roots)
    wanted.push_back(job.program[root].as<prim::Trace>()->output);
  std::map<int, size_t> places;
  const Program step = Pruned(loop, wanted, places);
  const auto value_of = [&](int output) { return step.outputs[places.at(output)].value; };
  const Fusion fusion = Fuse(step, target, /*fuse=*/true, {});

  LoopCode code = {node.type.elements() / node.type.shape.back(), node.type.shape.back()};
  for (const Kernel& kernel : fusion.kernels)
    code.stages.push_back({kernel.shape, Pull(step, fusion, kernel)});
  for (ValueId id = 0; id < step.size(); ++id) {
    if (fusion.home[id] != id) continue;
    code.types.emplace(id, step[id].type);
    if (step[id].as<prim::Input>() == nullptr) continue;
    const int number = InputNumber(*step[id].as<prim::Input>());
    const LoopCode::Port port = {id, job.fusion.home[node.inputs[number]]};
    if (number < loop.states) {
      code.states.push_back({port, value_of(number)});
    } else {
      (number < loop.states + loop.streams ? code.streams : code.fixed).push_back(port);
    }
  }
  for (const ValueId root : job.kernel.roots) {
    const std::vector<ValueId>& inputs = job.program[root].inputs;
    const prim::Trace& trace = *job.program[root].as<prim::Trace>();
    code.results.push_back(
        {{value_of(trace.output), job.fusion.home[root]},
         trace.step,
         inputs.size() > 1 ? std::optional(job.fusion.home[inputs[1]]) : std::nullopt});
  }
  return code;
}

}  // namespace wavekiln
