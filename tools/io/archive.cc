#include "wavekiln/tools/io/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include "absl/strings/match.h"
#include "wavekiln/graph/shape.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/graph/system.h"

namespace wavekiln {

Archive::Archive(std::string path)
    : path_(std::move(path)), archive_(archive_read_new(), archive_read_free) {}

absl::Status Archive::ForEach(const std::string& path,
                              absl::FunctionRef<absl::Status(const std::string&, Archive&)> visit) {
  // libarchive drops the names that the thread's locale cannot spell.
  const std::shared_ptr<void> locale = os::UsePlainLocale();
  Archive self(path);
  archive* const reader = self.archive_.get();
  archive_read_support_filter_gzip(reader);
  archive_read_support_filter_xz(reader);
  archive_read_support_format_tar(reader);
  archive_read_support_format_zip(reader);
  if (archive_read_open_filename(reader, path.c_str(), 1 << 16) != ARCHIVE_OK)
    return self.Failure();
  for (int result = 0; (result = archive_read_next_header(reader, &self.entry_)) != ARCHIVE_EOF;) {
    if (result < ARCHIVE_WARN) return self.Failure();
    const char* name = archive_entry_pathname(self.entry_);
    if (name != nullptr && !absl::StartsWith(std::filesystem::path(name).filename().string(), "._"))
      WK_RETURN_IF_ERROR(visit(name, self));
  }
  return absl::OkStatus();
}

absl::Status Archive::Failure() const {
  const char* why = archive_error_string(archive_.get());
  return Invalid("cannot read it as an archive: ", why != nullptr ? why : "it is damaged");
}

absl::Status Archive::ForEachPiece(absl::FunctionRef<absl::Status(std::span<const char>)> take) {
  std::vector<char> piece(1 << 16);
  while (const la_ssize_t count = archive_read_data(archive_.get(), piece.data(), piece.size())) {
    WK_RETURN_IF_ERROR(count < 0 ? Failure() : take(std::span(piece).first(count)));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Archive::Text(int64_t max_bytes) {
  std::string text;
  WK_RETURN_IF_ERROR(ForEachPiece([&](std::span<const char> piece) {
    text.append(piece.begin(), piece.end());
    return std::ssize(text) <= max_bytes
               ? absl::OkStatus()
               : PastLimit("its metadata is past the limit of ", FormatBytes(max_bytes));
  }));
  return text;
}

absl::StatusOr<std::shared_ptr<OpenFile>> Archive::Unpacked() {
  WK_ASSIGN_OR_RETURN(const auto file, OpenFile::Scratch());
  int64_t bytes = 0;
  WK_RETURN_IF_ERROR(ForEachPiece([&](std::span<const char> piece) {
    return file->WriteAt(std::exchange(bytes, bytes + std::ssize(piece)), std::as_bytes(piece));
  }));
  return file;
}

absl::StatusOr<Archive::Contents> Archive::InPlaceOrUnpacked() {
  const bool lies_whole =
      archive_filter_count(archive_.get()) == 1 && archive_entry_sparse_count(entry_) == 0 &&
      (archive_format(archive_.get()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
  WK_ASSIGN_OR_RETURN(const auto file, lies_whole ? OpenFile::ForReading(path_) : Unpacked());
  if (!lies_whole) return Contents{file, 0, file->size()};
  return Contents{file, archive_filter_bytes(archive_.get(), 0), archive_entry_size(entry_)};
}

}  // namespace wavekiln
