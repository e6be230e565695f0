// The pipelines that a device has used lately, so that equal kernels share one.

#ifndef WAVEKILN_RUNTIME_VULKAN_DRIVER_PIPELINE_STORE_H_
#define WAVEKILN_RUNTIME_VULKAN_DRIVER_PIPELINE_STORE_H_

#include <memory>
#include <mutex>
#include <string>

#include "wavekiln/graph/lru.h"
#include "wavekiln/runtime/vulkan/driver/pipeline.h"

namespace wavekiln::vulkan {

// Any thread may use it. A pipeline that it drops lives on with those who hold it.
class PipelineStore {
 public:
  // As Pipeline::Create. The context is always the same.
  absl::StatusOr<std::shared_ptr<const Pipeline>> Get(Context& context,
                                                      const Plan::Dispatch& dispatch,
                                                      uint32_t buffers);

 private:
  struct Slot {
    std::mutex mutex;
    std::shared_ptr<const Pipeline> pipeline;
  };

  std::shared_ptr<Slot> SlotFor(const std::string& glsl);

  std::mutex mutex_;
  Lru<std::string, std::shared_ptr<Slot>> slots_{128};
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_DRIVER_PIPELINE_STORE_H_
