#include "wavekiln/runtime/vulkan/driver/disk_cache.h"

#include <algorithm>
#include <map>
#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "wavekiln/graph/files.h"
#include "wavekiln/graph/system.h"

namespace wavekiln::vulkan {
namespace {

constexpr int64_t kMaxEntryBytes = int64_t{1} << 28;
constexpr size_t kDigestLength = 16;

// Unlike Abseil's hash, the standard one is the same in every process.
std::string Digest(absl::string_view bytes) {
  const size_t hash = std::hash<std::string_view>()({bytes.data(), bytes.size()});
  return absl::StrCat(absl::Hex(hash, absl::kZeroPad16));
}

std::string Heading(const std::string& key) { return absl::StrCat(key.size(), "\n", key); }

}  // namespace

std::string DiskCache::DefaultFolder() {
  return os::CacheFolder().empty() ? "" : os::CacheFolder() + "/wavekiln";
}

std::optional<std::string> DiskCache::Find(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  const absl::StatusOr<std::string> entry = ReadFile(folder_ / Digest(key), kMaxEntryBytes);
  if (!entry.ok()) return std::nullopt;
  absl::string_view rest = *entry;
  if (!absl::ConsumePrefix(&rest, Heading(key)) || rest.size() < kDigestLength) return std::nullopt;
  const absl::string_view value = rest.substr(kDigestLength);
  if (rest.substr(0, kDigestLength) != Digest(value)) return std::nullopt;
  std::error_code ignored;
  std::filesystem::last_write_time(folder_ / Digest(key),
                                   std::filesystem::file_time_type::clock::now(), ignored);
  return std::string(value.data(), value.size());
}

void DiskCache::Keep(const std::string& key, const std::string& value) const {
  if (folder_.empty()) return;
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  WriteFile(folder_ / Digest(key), absl::StrCat(Heading(key), Digest(value), value)).IgnoreError();
  // By chance, so that processes need not share a count: about once for each sixteenth written.
  std::random_device random;
  if (std::uniform_int_distribution<int64_t>(0, most_bytes_ / 16)(random) <=
      std::ssize(key) + std::ssize(value))
    Prune();
}

void DiskCache::Prune() const {
  namespace fs = std::filesystem;
  std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
  std::error_code error;
  std::error_code ignored;
  for (fs::directory_iterator entry(folder_, error), end; !error && entry != end;
       entry.increment(error)) {
    // The second kind was left by a process that was killed.
    const std::string name = entry->path().filename();
    if ((name.size() == kDigestLength && std::ranges::all_of(name, absl::ascii_isxdigit)) ||
        name.starts_with(".wavekiln-"))
      newest_first.emplace(entry->last_write_time(ignored), entry->path());
  }
  int64_t room = most_bytes_;
  for (const auto& [time, path] : newest_first) {
    if ((room -= ReadableSize(path).value_or(0)) < 0) fs::remove(path, ignored);
  }
}

}  // namespace wavekiln::vulkan
