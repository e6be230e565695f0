#include "wavekiln/graph/files.h"

#include <cerrno>
#include <mutex>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "wavekiln/graph/shape.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"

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

void Remove(const fs::path& path) {
  std::error_code ignored;
  fs::remove(path, ignored);
}

fs::path HiddenName(const fs::path& target, int number) {
  const size_t hash = std::hash<std::string>()(target.filename());
  return target.parent_path() / absl::StrCat(".wavekiln-", absl::Hex(hash), "-", number);
}

// The first hidden name of the target that `take` finds free. Otherwise empty, with errno set.
fs::path TakeHiddenName(const fs::path& target, absl::FunctionRef<bool(const fs::path&)> take) {
  for (int number = 0;; ++number) {
    fs::path hidden = HiddenName(target, number);
    os::RemoveUnlessLocked(hidden);
    if (take(hidden)) return hidden;
    if (errno != EEXIST) return {};
  }
}

}  // namespace

absl::StatusOr<int64_t> ReadableSize(const fs::path& path) {
  std::error_code error;
  const auto size = static_cast<int64_t>(fs::file_size(path, error));
  if (error) return CannotRead(path, error.value());
  if (!os::MayRead(path)) return CannotRead(path, errno);
  return size;
}

std::optional<int64_t> FreeBytes(const fs::path& folder) {
  std::error_code error;
  const auto free = static_cast<int64_t>(fs::space(folder, error).free);
  return error || free <= 0 ? std::nullopt : std::optional(free);
}

absl::StatusOr<std::string> ReadFile(const fs::path& path, int64_t max_bytes) {
  const int descriptor = os::OpenToRead(path);
  if (descriptor < 0) return CannotRead(path, errno);
  const absl::Cleanup closes = [descriptor] { os::Close(descriptor); };
  const int64_t size = os::SizeOf(descriptor);
  if (size > max_bytes) {
    return PastLimit(path.string(), " has ", FormatBytes(size), "; the limit is ",
                     FormatBytes(max_bytes));
  }
  std::string bytes;
  bytes.reserve(size);
  for (std::string piece(1 << 16, '\0');;) {
    const int64_t count = os::Read(descriptor, std::as_writable_bytes(std::span(piece)));
    if (count == 0) return bytes;
    if (count < 0) return CannotRead(path, errno);
    if (std::ssize(bytes) + count > max_bytes)
      return PastLimit(path.string(), " does not end; the limit is ", FormatBytes(max_bytes));
    bytes.append(piece, 0, count);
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
    if (!os::MayWrite(target)) return CannotWrite(path, errno);
  }
  HiddenFiles& hidden = HiddenFiles::Get();
  const std::lock_guard lock(hidden.mutex);
  fs::path temporary;
  int descriptor = os::CreateNameless(target.parent_path());
  if (descriptor < 0) {
    temporary = TakeHiddenName(
        target, [&](const fs::path& name) { return (descriptor = os::CreateLocked(name)) >= 0; });
    if (temporary.empty()) return CannotWrite(path, errno);
    hidden.paths.insert(temporary);
  }
  if (fs::exists(existing)) os::SetPermissions(descriptor, existing.permissions());
  return PendingFile(std::move(target), std::move(temporary), descriptor);
}

void PendingFile::AbandonAll() {
  HiddenFiles::Get().mutex.lock();
  for (const fs::path& path : HiddenFiles::Get().paths) Remove(path);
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
    Remove(temporary_);
    HiddenFiles::Get().paths.erase(temporary_);
  }
  if (descriptor_ >= 0) os::Close(descriptor_);
}

absl::Status PendingFile::Append(std::span<const std::byte> bytes) {
  return os::Write(descriptor_, bytes) ? absl::OkStatus() : CannotWrite(path_, errno);
}

fs::path PendingFile::PathWhileOpen() const {
  return temporary_.empty() ? os::PathOfNameless(descriptor_) : temporary_;
}

absl::Status PendingFile::Commit() {
  // A network's file system reports a failed write when any descriptor of the file is closed.
  if (!os::Close(os::Duplicate(descriptor_))) return CannotWrite(path_, errno);
  const std::lock_guard lock(HiddenFiles::Get().mutex);
  if (temporary_.empty()) {
    // A link cannot replace a file, but a change of name can.
    temporary_ = TakeHiddenName(path_, std::bind_front(os::GiveName, descriptor_));
    if (temporary_.empty()) return CannotWrite(path_, errno);
  }
  std::error_code error;
  if (fs::rename(temporary_, path_, error); error) return CannotWrite(path_, error.value());
  HiddenFiles::Get().paths.erase(std::exchange(temporary_, {}));
  return absl::OkStatus();
}

absl::Status WriteFile(const fs::path& path, absl::string_view bytes) {
  WK_ASSIGN_OR_RETURN(PendingFile file, PendingFile::Create(path));
  WK_RETURN_IF_ERROR(file.Append(bytes));
  return file.Commit();
}

}  // namespace wavekiln
