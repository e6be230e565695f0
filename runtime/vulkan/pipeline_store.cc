#include "wavekiln/runtime/vulkan/pipeline_store.h"

#include <algorithm>

#include "wavekiln/graph/status.h"

namespace wavekiln::vulkan {

absl::StatusOr<std::shared_ptr<const Pipeline>> PipelineStore::Get(Context& context,
                                                                   const std::string& glsl,
                                                                   uint32_t buffers) {
  constexpr size_t kMostEntries = 128;
  std::unique_lock lock(mutex_);
  if (const auto found = std::ranges::find(entries_, glsl, &Entry::first);
      found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
    return found->second;
  }

  // Other threads go on meanwhile. If two make the same pipeline, one copy ages out.
  lock.unlock();
  WK_ASSIGN_OR_RETURN(Pipeline pipeline, Pipeline::Create(context, glsl, buffers));
  lock.lock();
  entries_.emplace_front(glsl, std::make_shared<Pipeline>(std::move(pipeline)));
  if (entries_.size() > kMostEntries) entries_.pop_back();
  return entries_.front().second;
}

}  // namespace wavekiln::vulkan
