#include "wavekiln/graph/open_file.h"

#include <algorithm>

#include "wavekiln/graph/system.h"

namespace wavekiln {

absl::StatusOr<std::shared_ptr<OpenFile>> OpenFile::ForReading(const std::filesystem::path& path) {
  const int descriptor = os::OpenToRead(path);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, "cannot read " + path.string());
  return std::make_shared<OpenFile>(descriptor, path);
}

absl::StatusOr<std::shared_ptr<OpenFile>> OpenFile::Scratch() {
  const std::string name =
      "a temporary file in " + os::ScratchFolder() + " (set TMPDIR to move it)";
  const int descriptor = os::CreateScratch(os::ScratchFolder());
  if (descriptor < 0) return absl::ErrnoToStatus(errno, "cannot write " + name);
  return std::make_shared<OpenFile>(descriptor, name);
}

OpenFile::~OpenFile() { os::Close(descriptor_); }

int64_t OpenFile::size() const { return os::SizeOf(descriptor_); }

std::string OpenFile::Peek(int64_t offset, int64_t count) const {
  std::string bytes(count, '\0');
  bytes.resize(std::max<int64_t>(
      os::Read(descriptor_, std::as_writable_bytes(std::span(bytes)), offset), 0));
  return bytes;
}

absl::Status OpenFile::ReadAt(int64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const int64_t count = os::Read(descriptor_, bytes, offset);
    if (count == 0) return absl::DataLossError(name_ + " ends too soon");
    if (count < 0) return absl::ErrnoToStatus(errno, "cannot read " + name_);
    bytes = bytes.subspan(count);
    offset += count;
  }
  return absl::OkStatus();
}

absl::Status OpenFile::WriteAt(int64_t offset, std::span<const std::byte> bytes) const {
  if (os::Write(descriptor_, bytes, offset)) return absl::OkStatus();
  return absl::ErrnoToStatus(errno, "cannot write " + name_);
}

}  // namespace wavekiln
