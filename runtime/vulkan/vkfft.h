// One VkFFT transform between two fixed buffers.
#ifndef WAVEKILN_RUNTIME_VULKAN_VKFFT_H_
#define WAVEKILN_RUNTIME_VULKAN_VKFFT_H_

#include <memory>

#include "wavekiln/runtime/plan.h"
#include "wavekiln/runtime/vulkan/buffer.h"

namespace wavekiln::vulkan {

// VkFFT reports success for many things that it gets wrong. This avoids those that depend on how it
// is called; schedule/fft_routing.h avoids those that depend on the transform.
class VkFft {
 public:
  // Both spans start at offset 0, and are as large as the larger side of the transform. An inverse
  // real transform destroys its input.
  static absl::StatusOr<std::unique_ptr<VkFft>> Create(Context& context,
                                                       const Plan::LibraryFft& fft,
                                                       const BufferSpan& input,
                                                       const BufferSpan& output);

  VkFft(const VkFft&) = delete;
  VkFft& operator=(const VkFft&) = delete;
  ~VkFft();

  absl::Status Record(VkCommandBuffer to);

  int64_t scratch_bytes() const;

 private:
  struct State;
  explicit VkFft(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_VKFFT_H_
