#include "wavekiln/runtime/vulkan/driver/pipeline_store.h"

#include "wavekiln/graph/status.h"

namespace wavekiln::vulkan {

absl::StatusOr<std::shared_ptr<const Pipeline>> PipelineStore::Get(Context& context,
                                                                   const Plan::Dispatch& dispatch,
                                                                   uint32_t buffers) {
  // Only the threads that want this very pipeline wait for it.
  const std::shared_ptr<Slot> slot = SlotFor(dispatch.glsl);
  const std::lock_guard lock(slot->mutex);
  if (slot->pipeline == nullptr) {
    WK_ASSIGN_OR_RETURN(Pipeline pipeline, Pipeline::Create(context, dispatch, buffers));
    slot->pipeline = std::make_shared<Pipeline>(std::move(pipeline));
  }
  return slot->pipeline;
}

std::shared_ptr<PipelineStore::Slot> PipelineStore::SlotFor(const std::string& glsl) {
  const std::lock_guard lock(mutex_);
  const auto* found = slots_.Find(glsl);
  return found != nullptr ? *found : slots_.Add(glsl, std::make_shared<Slot>());
}

}  // namespace wavekiln::vulkan
