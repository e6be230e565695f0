// Compiled code, kept between processes.
#ifndef WAVEKILN_RUNTIME_VULKAN_DRIVER_DISK_CACHE_H_
#define WAVEKILN_RUNTIME_VULKAN_DRIVER_DISK_CACHE_H_

#include <filesystem>
#include <optional>
#include <string>

namespace wavekiln::vulkan {

// A file for each entry, which holds its whole key and a checksum and appears atomically. So any
// number of processes may share the folder, and whatever is wrong with it is only a miss.
class DiskCache {
 public:
  // Empty if the environment names no home.
  static std::string DefaultFolder();

  // With an empty path, nothing is kept.
  // Now and then the least recently used entries are removed, down to `most_bytes`.
  explicit DiskCache(std::filesystem::path folder, int64_t most_bytes = int64_t{1} << 29)
      : folder_(std::move(folder)), most_bytes_(most_bytes) {}

  std::optional<std::string> Find(const std::string& key) const;
  void Keep(const std::string& key, const std::string& value) const;

 private:
  void Prune() const;

  std::filesystem::path folder_;
  int64_t most_bytes_;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_DRIVER_DISK_CACHE_H_
