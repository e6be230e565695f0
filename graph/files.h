// Reading whole files, and writing files that appear whole or not at all.
#ifndef WAVEKILN_GRAPH_FILES_H_
#define WAVEKILN_GRAPH_FILES_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace wavekiln {

// The size of a regular file. The error names the file, and says why it cannot be read.
absl::StatusOr<int64_t> ReadableSize(const std::filesystem::path& path);

// Of the disk that holds the folder. Some file systems do not say.
std::optional<int64_t> FreeBytes(const std::filesystem::path& folder);

// A pipe is read to its end.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, int64_t max_bytes);

// The file that another one names. It must be in or under `folder`, even once links are followed.
// `whose` folder that is goes into the message.
absl::StatusOr<std::filesystem::path> PathInside(const std::filesystem::path& folder,
                                                 const std::string& name, absl::string_view whose);

// A file that has no name while it is written, so not even a killed process leaves it behind.
// Commit gives it its name; without that, what had the name stays as it was.
//
// Where the file system cannot do that, it has a hidden name beside its destination. The destructor
// removes it, and so does the next PendingFile for that destination if the process was killed.
class PendingFile {
 public:
  static absl::StatusOr<PendingFile> Create(const std::filesystem::path& path);
  // Removes those that have hidden names, and lets no more be made or committed. For a process that
  // is about to end without unwinding.
  static void AbandonAll();

  PendingFile(PendingFile&& other) noexcept;
  PendingFile& operator=(PendingFile&&) = delete;
  ~PendingFile();

  absl::Status Append(std::span<const std::byte> bytes);
  absl::Status Append(absl::string_view text) { return Append(std::as_bytes(std::span(text))); }
  absl::Status Commit();

  // For libraries that write by themselves.
  int descriptor() const { return descriptor_; }
  std::filesystem::path PathWhileOpen() const;

 private:
  PendingFile(std::filesystem::path path, std::filesystem::path temporary, int descriptor);

  std::filesystem::path path_;
  std::filesystem::path temporary_;  // Empty while it has no name.
  int descriptor_;
};

absl::Status WriteFile(const std::filesystem::path& path, absl::string_view bytes);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_FILES_H_
