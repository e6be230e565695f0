#include "wavekiln/runtime/vulkan/pipeline_store.h"

#include <algorithm>

#include "wavekiln/graph/status.h"

namespace wavekiln::vulkan {

absl::StatusOr<std::shared_ptr<const Pipeline>> PipelineStore::Get(Context& context,
                                                                   const std::string& glsl,
                                                                   uint32_t buffers) {
  // Only the threads that want this very pipeline wait for it.
  const std::shared_ptr<Slot> slot = SlotFor(glsl);
  const std::lock_guard lock(slot->mutex);
  if (slot->pipeline == nullptr) {
    WK_ASSIGN_OR_RETURN(Pipeline pipeline, Pipeline::Create(context, glsl, buffers));
    slot->pipeline = std::make_shared<Pipeline>(std::move(pipeline));
  }
  return slot->pipeline;
}

std::shared_ptr<PipelineStore::Slot> PipelineStore::SlotFor(const std::string& glsl) {
  constexpr size_t kMostEntries = 128;
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(entries_, glsl, &Entry::first);
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
  } else {
    entries_.emplace_front(glsl, std::make_shared<Slot>());
    if (entries_.size() > kMostEntries) entries_.pop_back();
  }
  return entries_.front().second;
}

}  // namespace wavekiln::vulkan
