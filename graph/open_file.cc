#include "wavekiln/graph/open_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

namespace wavekiln {

absl::StatusOr<std::shared_ptr<OpenFile>> OpenFile::ForReading(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, "cannot read " + path.string());
  return std::make_shared<OpenFile>(descriptor, path);
}

absl::StatusOr<std::shared_ptr<OpenFile>> OpenFile::Scratch() {
  int descriptor = open(ScratchFolder().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  // Some file systems need a name, if only for a moment.
  if (std::string path = ScratchFolder() + "/wavekiln-XXXXXX";
      descriptor < 0 && (descriptor = mkostemp(path.data(), O_CLOEXEC)) >= 0)
    unlink(path.c_str());
  const std::string name = "a temporary file in " + ScratchFolder() + " (set TMPDIR to move it)";
  if (descriptor < 0) return absl::ErrnoToStatus(errno, "cannot write " + name);
  return std::make_shared<OpenFile>(descriptor, name);
}

std::string OpenFile::ScratchFolder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && chosen[0] != '\0' ? chosen : "/var/tmp";
}

OpenFile::~OpenFile() { close(descriptor_); }

int64_t OpenFile::size() const {
  struct stat status = {};
  return fstat(descriptor_, &status) == 0 ? status.st_size : 0;
}

std::string OpenFile::Peek(int64_t offset, int64_t count) const {
  std::string bytes(count, '\0');
  bytes.resize(std::max<ssize_t>(pread(descriptor_, bytes.data(), count, offset), 0));
  return bytes;
}

absl::Status OpenFile::ReadAt(int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pread(descriptor_, bytes.data(), bytes.size(), offset);
    if (count == 0) return absl::DataLossError(name_ + " ends too soon");
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return absl::ErrnoToStatus(errno, "cannot read " + name_);
    bytes = bytes.subspan(count);
    offset += count;
  }
  return absl::OkStatus();
}

absl::Status OpenFile::WriteAt(int64_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return absl::ErrnoToStatus(errno, "cannot write " + name_);
    bytes = bytes.subspan(count);
    offset += count;
  }
  return absl::OkStatus();
}

}  // namespace wavekiln
