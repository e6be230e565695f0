// Makes Vulkan fail on demand. The test program defines the functions that can fail, so the library
// and VkFFT call those, and they pass each call on to the loader.

#ifndef WAVEKILN_TESTS_RUNTIME_FAULTY_VULKAN_H_
#define WAVEKILN_TESTS_RUNTIME_FAULTY_VULKAN_H_

#include <vulkan/vulkan.h>

#include <string>

namespace wavekiln {

// For one thread. While it lives, the call number `turn` of its kind fails.
class Fault {
 public:
  enum class Kind {
    kMemory,  // Of those that allocate or create; only that one.
    kLoss,    // Of those that submit or wait; and all of them from then on.
  };
  Fault(Kind kind, int turn);
  Fault(const Fault&) = delete;
  Fault& operator=(const Fault&) = delete;
  ~Fault();

  // Empty if there were not so many calls.
  const std::string& struck() const { return struck_; }
  bool Strikes(Kind kind, const char* function);

 private:
  Kind kind_;
  int turn_;
  std::string struck_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_TESTS_RUNTIME_FAULTY_VULKAN_H_
