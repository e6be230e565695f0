#include "wavekiln/runtime/fuse/schedule.h"

#include <algorithm>
#include <map>
#include <set>

#include "wavekiln/graph/halves.h"
#include "wavekiln/graph/loops.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/verify.h"
#include "wavekiln/runtime/fuse/fusion.h"
#include "wavekiln/runtime/fuse/memory.h"
#include "wavekiln/runtime/fuse/ports.h"
#include "wavekiln/runtime/fuse/spectrum.h"

namespace wavekiln {
namespace {

constexpr absl::string_view kMakeItSmaller = "; run fewer or shorter signals at a time";

class Scheduler {
 public:
  Scheduler(const Program& program, const Fusion& fusion, const Target& target)
      : program_(program), fusion_(fusion), target_(target) {}

  absl::StatusOr<Plan> Run() && {
    WK_RETURN_IF_ERROR(AddTensors());
    for (const Kernel& kernel : fusion_.kernels) {
      WK_RETURN_IF_ERROR(Within(program_.OriginOf(Culprit(kernel)).description, AddKernel(kernel)));
    }
    const MemoryPlan memory = PlanMemory(slots_, limits_);
    plan_.arenas = memory.arenas;
    for (size_t step = 0; step < uses_.size(); ++step) {
      for (const auto& [slot, is_written] : uses_[step]) {
        plan_.steps[step].bindings.push_back({memory.regions[slot], is_written});
      }
    }

    for (const auto& [slot, value] : constants_)
      plan_.constants.push_back({value, memory.regions[slot]});
    plan_.inputs = Ports(inputs_, memory);
    plan_.outputs = Ports(program_.outputs, memory);
    plan_.checks = Ports(program_.checks, memory);
    return std::move(plan_);
  }

 private:
  struct Use {
    int slot;
    bool is_written;
  };

  // The node that a message about a kernel names.
  static ValueId Culprit(const Kernel& kernel) {
    if (kernel.rows()) return kernel.rows()->chain[0].fft;
    return kernel.folds().empty() ? kernel.roots[0] : kernel.folds()[0].reduce;
  }

  int SlotOf(ValueId id) const { return slot_of_.at(fusion_.home[id]); }

  std::vector<Plan::Port> Ports(const std::vector<Program::Named>& values,
                                const MemoryPlan& memory) const {
    std::vector<Plan::Port> ports;
    for (const auto& [name, id] : values) {
      if (program_[id].type.elements() == 0) continue;
      ports.push_back({name, memory.regions[SlotOf(id)]});
    }
    return ports;
  }

  absl::Status CheckBytes(absl::string_view what, int64_t bytes) const {
    if (bytes <= limits_.max_binding_bytes) return absl::OkStatus();
    return PastLimit(what, " needs ", FormatBytes(bytes),
                     " of device memory in one piece, but the limit of this device is ",
                     FormatBytes(limits_.max_binding_bytes), kMakeItSmaller);
  }

  absl::StatusOr<int> AddSlot(Slot::Kind kind, int64_t bytes, absl::string_view what) {
    WK_RETURN_IF_ERROR(CheckBytes(what, bytes));
    slots_.push_back({.kind = kind, .bytes = bytes, .first_step = -1});
    return static_cast<int>(slots_.size()) - 1;
  }

  absl::Status AddTensor(ValueId id, bool is_result) {
    const Program::Node& node = program_[id];
    const auto* input = node.as<prim::Input>();
    const auto* constant = node.as<prim::Constant>();
    Slot::Kind kind = is_result ? Slot::Kind::kOutput : Slot::Kind::kScratch;
    if (input != nullptr) kind = Slot::Kind::kInput;
    if (constant != nullptr) kind = Slot::Kind::kConstant;
    int64_t extent = node.type.elements();
    if (fusion_.strided.contains(id))
      extent = fusion_.strided.at(id).layout.Extent(fusion_.strided.at(id).shape);
    WK_ASSIGN_OR_RETURN(slot_of_[id],
                        AddSlot(kind, extent * SizeOf(node.type.dtype), ToString(node.type)));
    if (node.type.elements() > int64_t{1} << target_.index_bits()) {
      return PastLimit(ToString(node.type), " is past the limit of 2^", target_.index_bits(),
                       " elements", kMakeItSmaller);
    }
    if (input != nullptr) inputs_.push_back({input->name, id});
    if (constant != nullptr) constants_.emplace_back(slot_of_[id], constant->value);
    return absl::OkStatus();
  }

  absl::Status AddTensors() {
    std::set<ValueId> results;
    for (const ValueId id : ResultsOf(program_)) results.insert(fusion_.home[id]);
    for (ValueId id = 0; id < program_.size(); ++id) {
      if (fusion_.home[id] != id || program_[id].type.elements() == 0) continue;
      WK_RETURN_IF_ERROR(
          Within(program_.OriginOf(id).description, AddTensor(id, results.contains(id))));
    }
    return absl::OkStatus();
  }

  void AddStep(const Kernel& kernel, Plan::Step step, std::vector<Use> uses) {
    step.why = kernel.why;
    std::set<int> origins;
    for (const ValueId member : kernel.members) origins.insert(program_[member].origin);
    for (const int origin : origins) step.nodes.push_back(program_.origins[origin].name);
    for (const Use& use : uses) {
      Slot& slot = slots_[use.slot];
      slot.last_step = static_cast<int>(plan_.steps.size());
      if (slot.first_step < 0) slot.first_step = slot.last_step;
    }
    plan_.steps.push_back(std::move(step));
    uses_.push_back(std::move(uses));
  }

  absl::Status AddKernel(const Kernel& kernel) {
    const KernelCode code = Pull(program_, fusion_, kernel);
    WK_ASSIGN_OR_RETURN(std::vector<DraftStep> drafts,
                        target_.StepsOf({program_, kernel, code, limits_, fusion_}));
    std::map<int, int> partials;  // Their slots, by id.
    for (DraftStep& draft : drafts) {
      std::vector<Use> uses;
      for (const DraftStep::Buffer& buffer : draft.buffers) {
        int slot = 0;
        if (const auto* value = std::get_if<ValueId>(&buffer.contents)) {
          slot = SlotOf(*value);
        } else if (const auto* table = std::get_if<Tensor>(&buffer.contents)) {
          WK_ASSIGN_OR_RETURN(slot, TableSlot(*table));
        } else {
          const auto [id, bytes] = std::get<DraftStep::Partials>(buffer.contents);
          if (!partials.contains(id)) {
            WK_ASSIGN_OR_RETURN(partials[id],
                                AddSlot(Slot::Kind::kScratch, bytes, "its partial results"));
          }
          slot = partials.at(id);
        }
        uses.push_back({slot, buffer.is_written});
      }
      AddStep(kernel, std::move(draft.step), std::move(uses));
      if (&draft != &drafts.back())
        plan_.steps.back().why = "is totals that several workgroups have a part in";
    }
    return absl::OkStatus();
  }

  // Kernels with the same table share it.
  absl::StatusOr<int> TableSlot(const Tensor& table) {
    for (const auto& [slot, value] : tables_) {
      if (value == table) return slot;
    }
    WK_ASSIGN_OR_RETURN(const int slot,
                        AddSlot(Slot::Kind::kConstant, table.type().bytes(), "its table"));
    constants_.push_back(tables_.emplace_back(slot, table));
    return slot;
  }

  const Program& program_;
  const Fusion& fusion_;
  const Target& target_;
  const DeviceLimits& limits_ = target_.limits();
  Plan plan_;
  std::vector<Slot> slots_;
  std::map<ValueId, int> slot_of_;
  std::vector<std::vector<Use>> uses_;  // For each step.
  std::vector<Program::Named> inputs_;
  std::vector<std::pair<int, Tensor>> constants_;
  std::vector<std::pair<int, Tensor>> tables_;  // The few of those that kernels asked for.
};

// For what only row kernels write and read, and has no other shape.
void PadRows(const Program& program, const Target& target, Fusion& fusion) {
  std::set<ValueId> dense;
  for (const ValueId result : ResultsOf(program)) dense.insert(fusion.home[result]);
  for (ValueId id = 0; id < program.size(); ++id) {
    const ValueId home = fusion.home[id];
    if (home != Fusion::kInlined && program[id].type != program[home].type) dense.insert(home);
  }
  for (const Kernel& kernel : fusion.kernels) {
    for (const Kernel::Read& read : kernel.reads) {
      if (!kernel.rows()) dense.insert(fusion.home[read.value]);
    }
  }
  std::map<ValueId, Fusion::Strided> padded;
  for (const Kernel& kernel : fusion.kernels) {
    const ValueId root = kernel.roots[0];
    if (!kernel.rows() || kernel.shape.size() < 2 || dense.contains(fusion.home[root])) continue;
    Shape strides(kernel.shape.size(), 1);
    strides.rbegin()[1] = target.PitchOf(program[root].type);
    for (size_t axis = strides.size() - 2; axis > 0; --axis)
      strides[axis - 1] = strides[axis] * kernel.shape[axis];
    if (strides.rbegin()[1] != kernel.shape.back())
      padded[root] = {kernel.shape, Layout::Of(kernel.shape, strides)};
  }
  for (ValueId id = 0; id < program.size(); ++id) {
    if (const auto found = padded.find(fusion.home[id]); found != padded.end())
      fusion.strided.emplace(id, found->second);
  }
}

}  // namespace

absl::StatusOr<Plan> Schedule(const Program& program, const Target& target, bool fuse,
                              const Placement& placement) {
  WK_RETURN_IF_ERROR(CheckPlacement(placement, program.signature));
  Program plain = TrimTraces(WithHalvesAsBits(ViewInputs(program, placement)));
  Program routed = target.Route(fuse ? WithFoldsByRow(std::move(plain)) : std::move(plain), fuse);
  WK_RETURN_IF_ERROR(Verify(routed));
  Fusion fusion = Fuse(routed, target, fuse, StridedResults(routed, placement));
  PlaceOutputs(placement, routed, fusion);
  PadRows(routed, target, fusion);
  WK_ASSIGN_OR_RETURN(Plan plan, Scheduler(routed, fusion, target).Run());
  plan.signature = program.signature;
  plan.placement = placement;
  plan.backend = target.limits().backend;
  target.Finish(plan);
  return plan;
}

}  // namespace wavekiln
