#include "wavekiln/runtime/stream/partition.h"

#include "wavekiln/graph/lower.h"
#include "wavekiln/graph/rewrites.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/stream/folds.h"
#include "wavekiln/runtime/stream/passes.h"

namespace wavekiln {

absl::StatusOr<Partition> Partition::Create(const Graph& graph, const Bindings& bindings,
                                            int64_t bytes) {
  constexpr int64_t kMostTasks = 1 << 20;
  Partition partition;
  WK_ASSIGN_OR_RETURN(partition.program_, Lower(graph, bindings));
  WK_ASSIGN_OR_RETURN(partition.program_, Optimize(std::move(partition.program_)));
  const Program& program = partition.program_;
  std::vector<bool> given;
  for (const Program::Node& node : program.nodes)
    given.push_back(node.as<prim::Input>() != nullptr);
  std::map<ValueId, std::optional<int>> results;
  for (const ValueId id : ResultsOf(program)) {
    if (program[id].type.elements() > 0) results[id] = std::nullopt;
  }
  // Memory as every device has it. One that lacks something else says so when it runs a task.
  const DeviceLimits limits = {
      .max_bindings = 32, .float64 = true, .int64 = true, .storage8 = true, .storage16 = true};
  WK_ASSIGN_OR_RETURN(partition.passes_,
                      PlanPasses(program, given, results, {limits, true, bytes}));

  for (int number = 0; const Pass& pass : partition.passes_) {
    if (pass.PatchCount() > kMostTasks)
      return PastLimit("a pass has ", pass.PatchCount(),
                       " tasks, and the limit is 2^20; give each more memory");
    Starts carried_to;
    for (int64_t i = 0; i < pass.PatchCount(); ++i) {
      Task task = {.pass = number, .patch = pass.PatchAt(i), .carried_to = carried_to};
      if (i + 1 < pass.PatchCount())
        task.next = StartsOf(program, FindNeeds(program, pass, pass.PatchAt(i + 1)));
      const Needs needs = partition.NeedsOf(task);
      const Block block = CutBlock(program, pass, task.patch, needs);
      task.reads = block.reads;
      task.follows = !block.seeds.empty();
      carried_to = needs.carries;
      partition.tasks_.push_back(std::move(task));
    }
    ++number;
  }
  return partition;
}

Needs Partition::NeedsOf(const Task& task) const {
  return FindNeeds(program_, passes_[task.pass], task.patch, &task.carried_to, task.next);
}

absl::StatusOr<Partition::Result> Partition::Run(const Task& task, const TensorMap& reads,
                                                 const TensorMap& carried,
                                                 BlockRunner& runner) const {
  const Pass& pass = passes_[task.pass];
  const Block block = CutBlock(program_, pass, task.patch, NeedsOf(task));
  DeviceTensorMap on_device;
  for (const auto& [key, totals] : carried) {
    WK_ASSIGN_OR_RETURN(on_device[key], runner.stream().Upload(totals));
  }
  WK_ASSIGN_OR_RETURN(const TensorMap outputs, runner.Compute(block, reads, on_device));

  Result result;
  for (size_t i = 0; i < pass.stored.size(); ++i)
    result.stored.push_back(outputs.at(Block::StoredName(i)));
  for (size_t i = 0; i < pass.folds.size(); ++i)
    result.totals.push_back(Block::TotalsIn(outputs, i));
  for (const auto& [key, totals] : on_device) {
    WK_ASSIGN_OR_RETURN(result.carried[key], runner.stream().Download(totals));
  }
  return result;
}

Tensor Partition::Finish(ValueId fold,
                         const std::vector<std::pair<Region, std::vector<Tensor>>>& totals) const {
  const prim::Reduce& reduce = *program_[fold].as<prim::Reduce>();
  HostTotals all(reduce, program_[fold].type.shape);
  for (const auto& [patch, fields] : totals) all.Add(patch, fields);
  return all.Finish(reduce);
}

}  // namespace wavekiln
