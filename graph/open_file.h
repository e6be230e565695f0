// A file that is read or written at any place.

#ifndef WAVEKILN_GRAPH_OPEN_FILE_H_
#define WAVEKILN_GRAPH_OPEN_FILE_H_

#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"

namespace wavekiln {

// Any thread may use it.
class OpenFile {
 public:
  static absl::StatusOr<std::shared_ptr<OpenFile>> ForReading(const std::filesystem::path& path);
  // An empty file with no name, in os::ScratchFolder.
  static absl::StatusOr<std::shared_ptr<OpenFile>> Scratch();

  // Takes over the descriptor. The name is for messages.
  OpenFile(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile();

  int descriptor() const { return descriptor_; }
  int64_t size() const;
  // Fills all of `bytes`, or fails.
  absl::Status ReadAt(int64_t offset, std::span<std::byte> bytes) const;
  // Up to `count` bytes; fewer at the end of the file, or if it cannot be read.
  std::string Peek(int64_t offset, int64_t count) const;
  absl::Status WriteAt(int64_t offset, std::span<const std::byte> bytes) const;

 private:
  int descriptor_;
  std::string name_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_OPEN_FILE_H_
