// Reading tar and zip archives, through libarchive.

#ifndef WAVEKILN_TOOLS_IO_ARCHIVE_H_
#define WAVEKILN_TOOLS_IO_ARCHIVE_H_

#include <memory>

#include "absl/functional/function_ref.h"
#include "wavekiln/graph/open_file.h"

struct archive;
struct archive_entry;

namespace wavekiln {

class Archive {
 public:
  // A stretch of a file.
  struct Contents {
    std::shared_ptr<OpenFile> file;
    int64_t offset = 0;
    int64_t bytes = 0;
  };

  // Visits each member, by name, but for the attributes that macOS adds.
  static absl::Status ForEach(const std::string& path,
                              absl::FunctionRef<absl::Status(const std::string&, Archive&)> visit);

  // One of these may be called for the member that is being visited.
  absl::StatusOr<std::string> Text(int64_t max_bytes);
  absl::StatusOr<std::shared_ptr<OpenFile>> Unpacked();  // To a temporary file.
  absl::StatusOr<Contents> InPlaceOrUnpacked();

 private:
  explicit Archive(std::string path);
  absl::Status Failure() const;
  absl::Status ForEachPiece(absl::FunctionRef<absl::Status(std::span<const char>)> take);

  std::string path_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  archive_entry* entry_ = nullptr;
};

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_ARCHIVE_H_
