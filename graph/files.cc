#include "wavekiln/graph/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <random>

#include "wavekiln/graph/shape.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

namespace fs = std::filesystem;

absl::Status CannotRead(const fs::path& path, int error) {
  return absl::ErrnoToStatus(error, "cannot read " + path.string());
}

absl::Status CannotWrite(const fs::path& path, int error) {
  return absl::ErrnoToStatus(error, "cannot write " + path.string());
}

}  // namespace

absl::StatusOr<int64_t> ReadableSize(const fs::path& path) {
  std::error_code error;
  const auto size = static_cast<int64_t>(fs::file_size(path, error));
  if (error) return CannotRead(path, error.value());
  if (access(path.c_str(), R_OK) != 0) return CannotRead(path, errno);
  return size;
}

absl::StatusOr<std::string> ReadFile(const fs::path& path, int64_t max_bytes) {
  WK_ASSIGN_OR_RETURN(const int64_t size, ReadableSize(path));
  if (size > max_bytes) {
    return PastLimit(path.string(), " has ", FormatBytes(size), "; the limit is ",
                     FormatBytes(max_bytes));
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), size)) return CannotRead(path, EIO);
  return bytes;
}

absl::StatusOr<fs::path> PathInside(const fs::path& folder, const std::string& name,
                                    absl::string_view whose) {
  std::error_code error;
  const fs::path root = fs::canonical(folder.empty() ? "." : folder, error);
  const fs::path path = error ? "" : fs::weakly_canonical(root / name, error);
  if (error) return Invalid("cannot find the file '", name, "': ", error.message());
  if (std::mismatch(root.begin(), root.end(), path.begin(), path.end()).first != root.end())
    return Invalid("the file '", name, "' is not in or under the ", whose,
                   " folder; move it there");
  return path;
}

absl::StatusOr<PendingFile> PendingFile::Create(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::is_symlink(path, error) ? fs::weakly_canonical(path, error) : path;
  const fs::file_status existing = fs::status(target, error);
  if (fs::exists(existing)) {
    if (!fs::is_regular_file(existing)) {
      return Invalid("cannot write ", path.string(), ": it is not a regular file");
    }
    if (access(target.c_str(), W_OK) != 0) return CannotWrite(path, errno);
  }
  std::random_device random;
  fs::path temporary =
      target.parent_path() / absl::StrCat(".wavekiln-", absl::Hex(random()), absl::Hex(random()));
  const int descriptor = open(temporary.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) return CannotWrite(path, errno);
  if (fs::exists(existing)) fs::permissions(temporary, existing.permissions(), error);
  return PendingFile(std::move(target), std::move(temporary), descriptor);
}

PendingFile::PendingFile(fs::path path, fs::path temporary, int descriptor)
    : path_(std::move(path)), temporary_(std::move(temporary)), descriptor_(descriptor) {}

PendingFile::PendingFile(PendingFile&& other) noexcept
    : path_(std::move(other.path_)),
      temporary_(std::exchange(other.temporary_, {})),
      descriptor_(std::exchange(other.descriptor_, -1)) {}

PendingFile::~PendingFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

absl::Status PendingFile::Append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return CannotWrite(path_, errno);
    if (written > 0) bytes = bytes.subspan(written);
  }
  return absl::OkStatus();
}

absl::Status PendingFile::Commit() {
  if (close(std::exchange(descriptor_, -1)) != 0 ||
      rename(temporary_.c_str(), path_.c_str()) != 0) {
    return CannotWrite(path_, errno);
  }
  temporary_.clear();
  return absl::OkStatus();
}

absl::Status WriteFile(const fs::path& path, absl::string_view bytes) {
  WK_ASSIGN_OR_RETURN(PendingFile file, PendingFile::Create(path));
  WK_RETURN_IF_ERROR(file.Append(bytes));
  return file.Commit();
}

}  // namespace wavekiln
