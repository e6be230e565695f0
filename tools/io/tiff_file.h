// An open TIFF file, with libtiff's errors as statuses.

#ifndef WAVEKILN_TOOLS_IO_TIFF_FILE_H_
#define WAVEKILN_TOOLS_IO_TIFF_FILE_H_

#include <tiffio.h>

#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "wavekiln/graph/dtype.h"

namespace wavekiln {

class TiffFile {
 public:
  explicit TiffFile(absl::FunctionRef<TIFF*(TIFFOpenOptions*)> open);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  TIFF* get() const { return file_.get(); }
  // An error if the call failed, or if libtiff has complained since the last check.
  absl::Status Check(bool succeeded, absl::string_view doing);
  // For calls that read tags: libtiff complains of those that it then does without.
  absl::Status CheckTags(bool succeeded);

  template <typename T>
  int64_t Field(uint32_t tag, T value = 0) const {
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }

 private:
  std::string error_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> file_{nullptr, TIFFClose};
};

int SampleFormatOf(DType dtype);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_TIFF_FILE_H_
