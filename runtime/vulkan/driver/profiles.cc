#include "wavekiln/runtime/vulkan/driver/profiles.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "wavekiln/graph/spelling.h"

namespace wavekiln::vulkan {
namespace {

struct Profile {
  uint32_t vendor;
  DeviceKind kind;
  int binding_bits;
  int64_t binding_alignment;
  int max_bindings;
  int shared_bytes;
  int max_threads;
  int subgroup_size;
  bool float64;
  bool int64;
};

// Each is typical of its kind, and is no particular model.
std::map<std::string, Profile> Profiles() {
  using enum DeviceKind;
  return {{"nvidia", {0x10de, kDiscrete, 32, 16, 1 << 20, 49152, 1024, 32, true, true}},
          {"amd", {0x1002, kDiscrete, 32, 4, 1 << 20, 65536, 1024, 64, true, true}},
          {"intel", {0x8086, kIntegrated, 30, 64, 200, 65536, 1024, 32, false, true}},
          {"apple", {0x106b, kIntegrated, 31, 16, 31, 32768, 1024, 32, false, true}},
          {"phone", {0x13b5, kIntegrated, 28, 64, 24, 16384, 256, 16, false, false}}};
}

void Impose(const Profile& profile, Adapter& adapter) {
  DeviceLimits& limits = adapter.info.limits;
  // Lavapipe checks neither of these two, and runs whatever it can allocate.
  adapter.exceeds_limits = adapter.is_lavapipe();
  limits.max_binding_bytes =
      std::min(int64_t{1} << profile.binding_bits,
               adapter.exceeds_limits ? adapter.max_allocation_bytes : limits.max_binding_bytes);
  if (adapter.exceeds_limits || profile.shared_bytes < limits.shared_bytes)
    limits.shared_bytes = profile.shared_bytes;

  limits.binding_alignment = std::max(limits.binding_alignment, profile.binding_alignment);
  limits.max_bindings = std::min(limits.max_bindings, profile.max_bindings);
  limits.max_threads = std::min(limits.max_threads, profile.max_threads);
  limits.subgroup_size = profile.subgroup_size;
  limits.thread_shared_bytes = DeviceLimits().thread_shared_bytes;
  limits.float64 &= profile.float64;
  limits.int64 &= profile.int64;
  adapter.vendor = profile.vendor;
  adapter.has_host_memory &= profile.kind == DeviceKind::kIntegrated;
}

void ImposeMinimum(Adapter& adapter) {
  DeviceLimits& limits = adapter.info.limits;
  limits = {.subgroup_size = limits.subgroup_size,
            .max_loop_iterations = limits.max_loop_iterations,
            .float64 = limits.float64,
            .int64 = limits.int64,
            .storage8 = limits.storage8,
            .storage16 = limits.storage16};
  adapter.has_host_memory = false;
}

}  // namespace

absl::Status ImposeLimits(absl::string_view words, Adapter& adapter) {
  DeviceLimits& limits = adapter.info.limits;
  const std::map<std::string, Profile> profiles = Profiles();
  const std::map<std::string, bool*> features = {{"no-float64", &limits.float64},
                                                 {"no-int64", &limits.int64},
                                                 {"no-storage8", &limits.storage8},
                                                 {"no-storage16", &limits.storage16}};
  for (const std::string& word :
       std::vector<std::string>(absl::StrSplit(words, absl::ByAnyChar(", "), absl::SkipEmpty()))) {
    if (features.contains(word)) {
      *features.at(word) = false;
    } else if (profiles.contains(word)) {
      Impose(profiles.at(word), adapter);
    } else if (word == "minimum") {
      ImposeMinimum(adapter);
    } else {
      std::vector<std::string> known = KeysOf(profiles);
      known.emplace_back("minimum");
      std::ranges::copy(KeysOf(features), std::back_inserter(known));
      return UnknownName("word of WAVEKILN_LIMITS", word, known);
    }
    absl::StrAppend(&adapter.identity, " ", word);
  }
  return absl::OkStatus();
}

}  // namespace wavekiln::vulkan
