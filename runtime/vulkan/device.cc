#include "wavekiln/runtime/vulkan/device.h"

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/device_memory.h"
#include "wavekiln/runtime/vulkan/enqueuer.h"
#include "wavekiln/runtime/vulkan/host_runner.h"

namespace wavekiln::vulkan {
namespace {

class LoadedPlan final : public backend::LoadedPlan {
 public:
  using backend::LoadedPlan::LoadedPlan;

  absl::Status Load() {
    WK_ASSIGN_OR_RETURN(objects_, PlanObjects::Create(context_, plan()));
    enqueuer_ = std::make_unique<Enqueuer>(plan(), *objects_);
    return context_.instance().TakeFindings();
  }

  absl::Status Run(const backend::HostPorts& ports) override {
    const std::lock_guard lock(mutex_);
    if (host_ == nullptr) {
      WK_ASSIGN_OR_RETURN(host_, HostRunner::Create(context_, plan(), *objects_));
    }
    return host_->Run(ports);
  }

  absl::Status Enqueue(backend::Queue& queue, const backend::DevicePorts& ports) override {
    const std::lock_guard lock(mutex_);
    return enqueuer_->Enqueue(ports, static_cast<WorkQueue&>(queue), shared_from_this());
  }

  absl::Status Replay() override {
    const std::lock_guard lock(mutex_);
    return host_ != nullptr ? host_->Replay() : NotRunYet();
  }

  absl::StatusOr<std::vector<double>> Profile() override {
    const std::lock_guard lock(mutex_);
    if (host_ == nullptr) return NotRunYet();
    return host_->Profile();
  }

  int64_t library_bytes() const override { return objects_->library_bytes(); }

 private:
  // Each member refers to those before it.
  Context& context_ = *ContextOf(device());
  std::unique_ptr<PlanObjects> objects_;
  std::unique_ptr<Enqueuer> enqueuer_;
  std::unique_ptr<HostRunner> host_;  // Made by the first Run.
  std::mutex mutex_;
};

class VulkanDevice final : public backend::Device {
 public:
  explicit VulkanDevice(std::shared_ptr<Context> context) : context_(std::move(context)) {}

  Context& context() const { return *context_; }
  const DeviceInfo& info() const override { return context_->adapter().info; }
  bool compiles() const override { return true; }
  bool shares_host_memory() const override { return false; }

  std::optional<std::string> Recall(const std::string& question) const override {
    const std::lock_guard lock(mutex_);
    const auto found = answers_.find(question);
    return found != answers_.end() ? found->second : context_->cache().Find(KeyOf(question));
  }

  void Remember(const std::string& question, const std::string& answer) override {
    const std::lock_guard lock(mutex_);
    answers_.insert_or_assign(question, answer);
    context_->cache().Keep(KeyOf(question), answer);
  }

  DeviceCounters counters() const override {
    const Context::Counters& counters = context_->counters();
    return {counters.allocations, counters.pipelines, counters.compilations};
  }

  absl::StatusOr<std::shared_ptr<const backend::Buffer>> Allocate(int64_t bytes) override {
    WK_ASSIGN_OR_RETURN(Buffer buffer, Buffer::Create(*context_, bytes, Buffer::Memory::kDevice));
    VkBuffer handle = buffer.get();
    if (context_->instance().validates()) {
      WK_ASSIGN_OR_RETURN(const auto commands, Commands::Create(*context_));
      WK_RETURN_IF_ERROR(commands->RunOnce([&](VkCommandBuffer to) {
        Poison(to, handle);
        return absl::OkStatus();
      }));
    }
    return std::make_shared<DeviceMemory>(shared_from_this(),
                                          std::make_shared<Buffer>(std::move(buffer)));
  }

  std::shared_ptr<backend::Queue> NewQueue() override {
    return std::make_shared<WorkQueue>(*context_);
  }

  absl::StatusOr<std::shared_ptr<backend::LoadedPlan>> Load(Plan plan) override {
    auto loaded = std::make_shared<LoadedPlan>(shared_from_this(), std::move(plan));
    WK_RETURN_IF_ERROR(loaded->Load());
    return loaded;
  }

 private:
  std::string KeyOf(const std::string& question) const {
    return absl::StrCat("tuning ", context_->adapter().identity, "\n", question);
  }

  const std::shared_ptr<Context> context_;
  mutable std::mutex mutex_;
  std::map<std::string, std::string> answers_;  // These last even with no cache on disk.
};

}  // namespace

absl::StatusOr<Offer> Offer::Find(const DeviceOptions& options) {
  Offer offer;
  auto instance = Instance::Create(options.validate, options.on_finding);
  if (instance.status() == NoDevice()) return offer;
  WK_ASSIGN_OR_RETURN(offer.instance_, std::move(instance));
  WK_ASSIGN_OR_RETURN(offer.adapters_, FindAdapters(offer.instance_->get()));
  return offer;
}

std::vector<DeviceInfo> Offer::devices() const {
  std::vector<DeviceInfo> devices;
  devices.reserve(adapters_.size());
  for (const Adapter& adapter : adapters_) devices.push_back(adapter.info);
  return devices;
}

absl::StatusOr<std::shared_ptr<backend::Device>> Offer::Open(int index,
                                                             const DeviceOptions& options) && {
  DiskCache cache(options.cache_folder.value_or(DiskCache::DefaultFolder()));
  WK_ASSIGN_OR_RETURN(auto context,
                      Context::Create(std::move(instance_), adapters_[index], std::move(cache)));
  return DeviceOf(std::move(context));
}

std::shared_ptr<backend::Device> DeviceOf(std::shared_ptr<Context> context) {
  return std::make_shared<VulkanDevice>(std::move(context));
}

Context* ContextOf(const backend::Device& device) {
  const auto* own = dynamic_cast<const VulkanDevice*>(&device);
  return own != nullptr ? &own->context() : nullptr;
}

}  // namespace wavekiln::vulkan
