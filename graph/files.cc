#include "wavekiln/graph/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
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

struct HiddenFiles {
  static HiddenFiles& Get() {
    static auto* const files = new HiddenFiles;
    return *files;
  }

  std::mutex mutex;
  std::set<fs::path> paths;
};

fs::path HiddenName(const fs::path& target, int number) {
  const size_t hash = std::hash<std::string>()(target.filename());
  return target.parent_path() / absl::StrCat(".wavekiln-", absl::Hex(hash), "-", number);
}

std::string PathOfDescriptor(int descriptor) { return absl::StrCat("/proc/self/fd/", descriptor); }

bool HasName(int descriptor) {
  struct stat status = {};
  return fstat(descriptor, &status) == 0 && status.st_nlink > 0;
}

// Its writer holds a lock on it for as long as it lives.
void RemoveIfAbandoned(const fs::path& hidden) {
  const int descriptor = open(hidden.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return;
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && HasName(descriptor)) unlink(hidden.c_str());
  close(descriptor);
}

// -1, with errno set, if it cannot. Until it is locked, another process may take it for abandoned.
int CreateLocked(const fs::path& hidden) {
  const int descriptor = open(hidden.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0 || flock(descriptor, LOCK_EX) != 0 || HasName(descriptor)) return descriptor;
  close(descriptor);
  errno = EEXIST;
  return -1;
}

// The first hidden name of the target that `take` finds free. Otherwise empty, with errno set.
fs::path TakeHiddenName(const fs::path& target, absl::FunctionRef<bool(const fs::path&)> take) {
  for (int number = 0;; ++number) {
    fs::path hidden = HiddenName(target, number);
    RemoveIfAbandoned(hidden);
    if (take(hidden)) return hidden;
    if (errno != EEXIST) return {};
  }
}

}  // namespace

absl::StatusOr<int64_t> ReadableSize(const fs::path& path) {
  std::error_code error;
  const auto size = static_cast<int64_t>(fs::file_size(path, error));
  if (error) return CannotRead(path, error.value());
  if (access(path.c_str(), R_OK) != 0) return CannotRead(path, errno);
  return size;
}

std::optional<int64_t> FreeBytes(const fs::path& folder) {
  std::error_code error;
  const auto free = static_cast<int64_t>(fs::space(folder, error).free);
  return error || free <= 0 ? std::nullopt : std::optional(free);
}

absl::StatusOr<std::string> ReadFile(const fs::path& path, int64_t max_bytes) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return CannotRead(path, errno);
  const absl::Cleanup closes = [descriptor] { close(descriptor); };
  struct stat status = {};
  const int64_t size = fstat(descriptor, &status) == 0 ? status.st_size : 0;
  if (size > max_bytes) {
    return PastLimit(path.string(), " has ", FormatBytes(size), "; the limit is ",
                     FormatBytes(max_bytes));
  }
  std::string bytes;
  bytes.reserve(size);
  for (std::string piece(1 << 16, '\0');;) {
    const ssize_t count = read(descriptor, piece.data(), piece.size());
    if (count == 0) return bytes;
    if (count < 0 && errno != EINTR) return CannotRead(path, errno);
    if (std::ssize(bytes) + count > max_bytes)
      return PastLimit(path.string(), " does not end; the limit is ", FormatBytes(max_bytes));
    if (count > 0) bytes.append(piece, 0, count);
  }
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
  HiddenFiles& hidden = HiddenFiles::Get();
  const std::lock_guard lock(hidden.mutex);
  fs::path temporary;
  int descriptor = open((target.parent_path() / ".").c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  if (descriptor < 0 || access(PathOfDescriptor(descriptor).c_str(), F_OK) != 0) {
    if (descriptor >= 0) close(descriptor);
    temporary = TakeHiddenName(
        target, [&](const fs::path& name) { return (descriptor = CreateLocked(name)) >= 0; });
    if (temporary.empty()) return CannotWrite(path, errno);
    hidden.paths.insert(temporary);
  }
  if (fs::exists(existing)) fchmod(descriptor, static_cast<mode_t>(existing.permissions()));
  return PendingFile(std::move(target), std::move(temporary), descriptor);
}

void PendingFile::AbandonAll() {
  HiddenFiles::Get().mutex.lock();
  for (const fs::path& path : HiddenFiles::Get().paths) unlink(path.c_str());
}

PendingFile::PendingFile(fs::path path, fs::path temporary, int descriptor)
    : path_(std::move(path)), temporary_(std::move(temporary)), descriptor_(descriptor) {}

PendingFile::PendingFile(PendingFile&& other) noexcept
    : path_(std::move(other.path_)),
      temporary_(std::exchange(other.temporary_, {})),
      descriptor_(std::exchange(other.descriptor_, -1)) {}

PendingFile::~PendingFile() {
  if (!temporary_.empty()) {
    const std::lock_guard lock(HiddenFiles::Get().mutex);
    unlink(temporary_.c_str());
    HiddenFiles::Get().paths.erase(temporary_);
  }
  if (descriptor_ >= 0) close(descriptor_);
}

absl::Status PendingFile::Append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return CannotWrite(path_, errno);
    if (written > 0) bytes = bytes.subspan(written);
  }
  return absl::OkStatus();
}

fs::path PendingFile::PathWhileOpen() const {
  return temporary_.empty() ? fs::path(PathOfDescriptor(descriptor_)) : temporary_;
}

absl::Status PendingFile::Commit() {
  // A network's file system reports a failed write when any descriptor of the file is closed.
  if (close(dup(descriptor_)) != 0) return CannotWrite(path_, errno);
  const std::lock_guard lock(HiddenFiles::Get().mutex);
  if (temporary_.empty()) {
    flock(descriptor_, LOCK_EX);
    // A link cannot replace a file, but a change of name can.
    temporary_ = TakeHiddenName(path_, [&](const fs::path& name) {
      return linkat(AT_FDCWD, PathOfDescriptor(descriptor_).c_str(), AT_FDCWD, name.c_str(),
                    AT_SYMLINK_FOLLOW) == 0;
    });
  }
  if (temporary_.empty() || rename(temporary_.c_str(), path_.c_str()) != 0)
    return CannotWrite(path_, errno);
  HiddenFiles::Get().paths.erase(std::exchange(temporary_, {}));
  return absl::OkStatus();
}

absl::Status WriteFile(const fs::path& path, absl::string_view bytes) {
  WK_ASSIGN_OR_RETURN(PendingFile file, PendingFile::Create(path));
  WK_RETURN_IF_ERROR(file.Append(bytes));
  return file.Commit();
}

}  // namespace wavekiln
