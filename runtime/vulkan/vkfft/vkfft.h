// One VkFFT transform.

#ifndef WAVEKILN_RUNTIME_VULKAN_VKFFT_VKFFT_H_
#define WAVEKILN_RUNTIME_VULKAN_VKFFT_VKFFT_H_

#include <memory>

#include "wavekiln/runtime/plan.h"
#include "wavekiln/runtime/vulkan/driver/launch.h"
#include "wavekiln/runtime/vulkan/vkfft/capture.h"

namespace wavekiln::vulkan {

// VkFFT reports success for many things that it gets wrong. This avoids those that depend on how it
// is called; routing.h avoids those that depend on the transform.
class VkFft {
 public:
  static absl::StatusOr<std::unique_ptr<VkFft>> Create(Context& context,
                                                       const Plan::LibraryFft& fft);
  VkFft(const VkFft&) = delete;
  VkFft& operator=(const VkFft&) = delete;
  ~VkFft();

  // From buffer 0 to buffer 1, which for a complex transform may be the same, starting at that
  // signal of each. An inverse real transform destroys its input.
  std::vector<Launch> LaunchesFrom(int64_t first) const;
  // Its scratch and its tables.
  int64_t device_bytes() const;

 private:
  struct State;
  explicit VkFft(std::unique_ptr<State> state);
  int64_t scratch_bytes() const;
  absl::Status CaptureLaunches(Capture& capture);

  std::unique_ptr<State> state_;
  std::vector<SetLayout> set_layouts_;
  std::vector<Launch> launches_;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_VKFFT_VKFFT_H_
