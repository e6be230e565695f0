#include "wavekiln/runtime/schedule/schedule.h"

#include <algorithm>
#include <map>
#include <set>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/codegen/glsl.h"
#include "wavekiln/runtime/codegen/kernels.h"

#include "wavekiln/runtime/schedule/memory.h"

namespace wavekiln {
namespace {

// Kernels index with 32-bit integers, and a grid may overshoot.
constexpr int64_t kMaxKernelElements = int64_t{1} << 30;

constexpr absl::string_view kMakeItSmaller = "; run fewer or shorter signals at a time";

class Scheduler {
 public:
  Scheduler(const Program& program, const Fusion& fusion, const DeviceLimits& limits)
      : program_(program), fusion_(fusion), limits_(limits) {}

  absl::StatusOr<Plan> Run() && {
    WK_RETURN_IF_ERROR(AddTensors());
    for (const Kernel& kernel : fusion_.kernels) {
      WK_RETURN_IF_ERROR(Within(program_.OriginOf(Culprit(kernel)).description, AddKernel(kernel)));
    }
    const MemoryPlan memory = PlanMemory(slots_, limits_);
    plan_.signature = program_.signature;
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
    if (kernel.rows) return kernel.rows->chain[0].fft;
    return kernel.folds.empty() ? kernel.roots[0] : kernel.folds[0].reduce;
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
    if (node.type.elements() > kMaxKernelElements) {
      return PastLimit(ToString(node.type), " is past the limit of 2^30 elements", kMakeItSmaller);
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
    if (kernel.is_library_fft) return AddLibraryFft(kernel);
    WK_ASSIGN_OR_RETURN(const std::vector<Shader> shaders,
                        WriteKernel(program_, fusion_, kernel, limits_));
    std::map<int, int> partials;  // Their slots, by id.
    for (const Shader& shader : shaders) {
      std::vector<Use> uses;
      for (const Shader::Buffer& buffer : shader.buffers) {
        int slot = 0;
        if (const auto* value = std::get_if<ValueId>(&buffer.contents)) {
          slot = SlotOf(*value);
        } else if (const auto* table = std::get_if<Tensor>(&buffer.contents)) {
          WK_ASSIGN_OR_RETURN(slot, TableSlot(*table));
        } else {
          const auto [id, bytes] = std::get<Shader::Partials>(buffer.contents);
          if (buffer.is_written) {
            WK_ASSIGN_OR_RETURN(partials[id],
                                AddSlot(Slot::Kind::kScratch, bytes, "its partial results"));
          }
          slot = partials.at(id);
        }
        uses.push_back({slot, buffer.is_written});
      }
      AddStep(kernel, {shader.kind, shader.detail, {}, shader.dispatch}, std::move(uses));
      if (&shader != &shaders.back())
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

  absl::Status AddLibraryFft(const Kernel& kernel) {
    const ValueId id = kernel.roots[0];
    const ValueId input = program_[id].inputs[0];
    const prim::Fft& fft = *program_[id].as<prim::Fft>();
    const TensorType& type = program_[id].type;
    WK_RETURN_IF_ERROR(CheckArithmetic(type.dtype, limits_));
    const Plan::LibraryFft work{
        .lengths = FftLengths(program_, id),
        .batch = Elements({type.shape.begin(), type.shape.end() - fft.rank}),
        .inverse = fft.inverse,
        .real = fft.real,
        .is_double = PartOf(type.dtype) == DType::kFloat64,
        .normalize = fft.scale != 1};
    AddStep(kernel, {"vkfft", DescribeFft(program_, id), {}, work},
            {{SlotOf(input), fft.real && fft.inverse}, {SlotOf(id), true}});
    return absl::OkStatus();
  }

  const Program& program_;
  const Fusion& fusion_;
  const DeviceLimits& limits_;
  Plan plan_;
  std::vector<Slot> slots_;
  std::map<ValueId, int> slot_of_;
  std::vector<std::vector<Use>> uses_;  // For each step.
  std::vector<Program::Named> inputs_;
  std::vector<std::pair<int, Tensor>> constants_;
  std::vector<std::pair<int, Tensor>> tables_;  // The few of those that kernels asked for.
};

}  // namespace

absl::StatusOr<Plan> Schedule(const Program& program, const Fusion& fusion,
                              const DeviceLimits& limits) {
  return Scheduler(program, fusion, limits).Run();
}

}  // namespace wavekiln
