#include "wavekiln/runtime/executable.h"

#include <cstring>
#include <mutex>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/loaded_plan.h"

namespace wavekiln {
namespace {

using vulkan::Buffer;
using vulkan::Commands;

// Host memory on the way to or from a region of an arena.
struct Transfer {
  std::string name;
  Plan::Region region;
  Buffer staging;
};

absl::StatusOr<std::vector<Transfer>> Stage(vulkan::Context& context,
                                            const std::vector<Plan::Port>& ports,
                                            Buffer::Memory memory) {
  std::vector<Transfer> transfers;
  for (const auto& [name, region] : ports) {
    WK_ASSIGN_OR_RETURN(Buffer staging, Buffer::Create(context, region.bytes, memory));
    transfers.push_back({name, region, std::move(staging)});
  }
  return transfers;
}

}  // namespace

class Executable::Impl {
 public:
  Impl(std::shared_ptr<vulkan::Context> context, Plan plan)
      : context_(std::move(context)), plan_(std::move(plan)) {}

  absl::Status Prepare() {
    WK_ASSIGN_OR_RETURN(commands_, Commands::Create(*context_));
    WK_ASSIGN_OR_RETURN(loaded_, LoadedPlan::Create(*context_, plan_, *commands_));
    WK_ASSIGN_OR_RETURN(inputs_, Stage(*context_, plan_.inputs, Buffer::Memory::kUpload));
    WK_ASSIGN_OR_RETURN(outputs_, Stage(*context_, plan_.outputs, Buffer::Memory::kDownload));
    WK_ASSIGN_OR_RETURN(checks_, Stage(*context_, plan_.checks, Buffer::Memory::kDownload));
    WK_ASSIGN_OR_RETURN(upload_, commands_->Record([&](VkCommandBuffer to) {
      for (const auto& [name, region, staging] : inputs_)
        vulkan::Copy(to, staging.whole(), loaded_->Span(region));
      return absl::OkStatus();
    }));
    WK_ASSIGN_OR_RETURN(compute_,
                        commands_->Record([&](VkCommandBuffer to) { return loaded_->Record(to); }));
    WK_ASSIGN_OR_RETURN(download_, commands_->Record([&](VkCommandBuffer to) {
      for (const auto* list : {&outputs_, &checks_}) {
        for (const auto& [name, region, staging] : *list)
          vulkan::Copy(to, loaded_->Span(region), staging.whole());
      }
      vulkan::HostBarrier(to);
      return absl::OkStatus();
    }));
    return context_->instance().TakeFindings();
  }

  absl::Status Run(const TensorMap& inputs, TensorMap& outputs) {
    WK_RETURN_IF_ERROR(plan_.signature.Check(inputs));
    const std::lock_guard lock(mutex_);
    for (const Transfer& input : inputs_) {
      std::memcpy(input.staging.mapped().data(), inputs.at(input.name).bytes().data(),
                  input.region.bytes);
    }
    WK_RETURN_IF_ERROR(commands_->SubmitAndWait({upload_, compute_, download_}));
    has_run_ = true;
    for (const Transfer& check : checks_) {
      int32_t failed = 0;
      std::memcpy(&failed, check.staging.mapped().data(), sizeof(failed));
      if (failed != 0) return Invalid(check.name);
    }
    for (const auto& [name, type] : plan_.signature.outputs) {
      const auto earlier = outputs.find(name);
      if (earlier == outputs.end() || earlier->second.type() != type)
        outputs.insert_or_assign(name, Tensor(type));
    }
    for (const Transfer& output : outputs_) {
      std::memcpy(outputs.at(output.name).mutable_bytes().data(), output.staging.mapped().data(),
                  output.region.bytes);
    }
    return absl::OkStatus();
  }

  absl::Status Replay() {
    const std::lock_guard lock(mutex_);
    WK_RETURN_IF_ERROR(CheckHasRun());
    return commands_->SubmitAndWait({compute_});
  }

  absl::StatusOr<std::vector<double>> Profile() {
    const std::lock_guard lock(mutex_);
    WK_RETURN_IF_ERROR(CheckHasRun());
    return commands_->Time(static_cast<int>(plan_.steps.size()), [&](VkCommandBuffer to, int step) {
      return loaded_->RecordStep(to, step);
    });
  }

  const Plan& plan() const { return plan_; }
  int64_t device_bytes() const { return plan_.device_bytes() + loaded_->library_bytes(); }

 private:
  absl::Status CheckHasRun() const {
    if (has_run_) return absl::OkStatus();
    return absl::FailedPreconditionError("no inputs are on the device yet; call Run first");
  }

  // First, so that it is destroyed last.
  const std::shared_ptr<vulkan::Context> context_;
  const Plan plan_;
  std::unique_ptr<LoadedPlan> loaded_;
  std::vector<Transfer> inputs_;
  std::vector<Transfer> outputs_;
  std::vector<Transfer> checks_;
  std::unique_ptr<Commands> commands_;
  VkCommandBuffer upload_ = VK_NULL_HANDLE;
  VkCommandBuffer compute_ = VK_NULL_HANDLE;
  VkCommandBuffer download_ = VK_NULL_HANDLE;
  std::mutex mutex_;
  bool has_run_ = false;
};

absl::StatusOr<Executable> Executable::Create(Plan plan, const Device& device) {
  auto impl = std::make_unique<Impl>(device.context(), std::move(plan));
  WK_RETURN_IF_ERROR(impl->Prepare());
  return Executable(std::move(impl));
}

Executable::Executable(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Executable::Executable(Executable&&) noexcept = default;
Executable& Executable::operator=(Executable&&) noexcept = default;
Executable::~Executable() = default;

absl::StatusOr<TensorMap> Executable::Run(const TensorMap& inputs) {
  TensorMap outputs;
  WK_RETURN_IF_ERROR(impl_->Run(inputs, outputs));
  return outputs;
}

absl::Status Executable::RunInto(const TensorMap& inputs, TensorMap& outputs) {
  return impl_->Run(inputs, outputs);
}

absl::Status Executable::Replay() { return impl_->Replay(); }
absl::StatusOr<std::vector<double>> Executable::Profile() { return impl_->Profile(); }
const Plan& Executable::plan() const { return impl_->plan(); }
int64_t Executable::device_bytes() const { return impl_->device_bytes(); }

absl::StatusOr<Executable> Compile(const Graph& graph, const Device& device,
                                   const CompileOptions& options) {
  WK_ASSIGN_OR_RETURN(Plan plan, MakePlan(graph, device.info().limits, options));
  return Executable::Create(std::move(plan), device);
}

}  // namespace wavekiln
