// What VkFFT has made on a device and on the heap. It leaks both when a call fails, and some when
// none does; and it hides why a call failed. So its calls come through here.

#ifndef WAVEKILN_RUNTIME_VULKAN_VKFFT_LEDGER_H_
#define WAVEKILN_RUNTIME_VULKAN_VKFFT_LEDGER_H_

#include <vulkan/vulkan.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <tuple>
#include <unordered_set>
#include <vector>

namespace wavekiln::vulkan {

class Ledger {
 public:
  explicit Ledger(VkDevice device) : device_(device) {}
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  // Destroys what is left.
  ~Ledger() {
    for (; !entries_.empty(); entries_.pop_back())
      entries_.back().destroy(device_, entries_.back().object);
    for (void* block : blocks_) std::free(block);
  }

  // The static functions are about the ledger that this thread opened last.
  void Open() { current_ = this; }
  VkResult first_failure() const { return first_failure_; }
  int64_t device_bytes() const {
    int64_t bytes = 0;
    for (const Entry& entry : entries_) bytes += entry.bytes;
    return bytes;
  }

  static VkResult Note(VkResult result) {
    if (current_->first_failure_ == VK_SUCCESS) current_->first_failure_ = result;
    return result;
  }

  // The last argument is where the object goes.
  template <auto destroy, typename... Args>
  static VkResult Create(VkResult (*create)(Args...), std::type_identity_t<Args>... args) {
    const VkResult result = Note(create(args...));
    auto* object = std::get<sizeof...(Args) - 1>(std::tuple(args...));
    if (result == VK_SUCCESS) current_->entries_.push_back(EntryOf<destroy>(*object));
    return result;
  }

  static VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo* info,
                                 const VkAllocationCallbacks* allocator, VkDeviceMemory* memory) {
    const VkResult result = Create<vkFreeMemory>(vkAllocateMemory, device, info, allocator, memory);
    if (result == VK_SUCCESS)
      current_->entries_.back().bytes = static_cast<int64_t>(info->allocationSize);
    return result;
  }

  template <auto destroy, typename Object>
  static void Destroy(VkDevice device, Object object, const VkAllocationCallbacks*) {
    const auto entry = std::ranges::find(current_->entries_, EntryOf<destroy>(object));
    if (entry == current_->entries_.end()) return;
    current_->entries_.erase(entry);
    destroy(device, object, nullptr);
  }

  static void* Allocated(void* block) { return *current_->blocks_.insert(block).first; }
  static void* Released(void* block) {
    current_->blocks_.erase(block);
    return block;
  }

 private:
  struct Entry {
    void (*destroy)(VkDevice, uint64_t);
    uint64_t object;
    int64_t bytes = 0;  // Of device memory.
    bool operator==(const Entry& other) const {
      return destroy == other.destroy && object == other.object;
    }
  };

  template <auto destroy, typename Object>
  static Entry EntryOf(Object object) {
    return {[](VkDevice device, uint64_t bits) {
              destroy(device, std::bit_cast<Object>(bits), nullptr);
            },
            std::bit_cast<uint64_t>(object)};
  }

  static inline thread_local Ledger* current_ = nullptr;
  VkDevice device_;
  std::vector<Entry> entries_;
  std::unordered_set<void*> blocks_;
  VkResult first_failure_ = VK_SUCCESS;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_VKFFT_LEDGER_H_
