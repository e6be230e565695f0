// The pixels of the pages of one TIFF file.

#ifndef WAVEKILN_TOOLS_IO_TIFF_PAGES_H_
#define WAVEKILN_TOOLS_IO_TIFF_PAGES_H_

#include "wavekiln/graph/open_file.h"
#include "wavekiln/tools/io/sample_file.h"
#include "wavekiln/tools/io/tiff_file.h"

namespace wavekiln {

struct PageFormat {
  bool operator==(const PageFormat&) const = default;

  TensorType type;  // [height, width, samples], once decoded.
  int bits;         // Of a sample in the file.
  bool is_inverted;
  int colours;            // The first 1 or 3 samples.
  std::vector<int> kept;  // All but alpha.
};

struct TiffPage {
  uint64_t directory;  // Its offset.
  absl::StatusOr<PageFormat> format;
  bool is_thumbnail = false;
  // ImageJ may give a whole stack one directory. This counts the planes that lie before this one.
  int64_t planes_before = 0;
};

class TiffPages {
 public:
  static absl::StatusOr<std::unique_ptr<TiffPages>> Open(const std::string& path);
  TiffPages(const std::string& path, std::shared_ptr<OpenFile> file);

  // These two are of the first page, until another method is called.
  std::string Description() const;
  // In the units of plain TIFF.
  std::map<char, PictureLayout::Spacing> Spacings() const;

  // Call it once. A page whose data is not all there has an error for its format.
  absl::StatusOr<std::vector<TiffPage>> List();
  // The planes of a stack that has just this directory.
  absl::StatusOr<std::vector<TiffPage>> Following(const TiffPage& first, int64_t planes);

  // The region is of the page's decoded type.
  absl::StatusOr<Tensor> Read(const TiffPage& page, const Region& region);

 private:
  absl::Status Select(uint64_t directory);
  absl::StatusOr<PageFormat> FormatHere();
  absl::StatusOr<Tensor> ReadFollowing(const TiffPage& page, const Region& region);
  absl::Status Decode(const PageFormat& format, const Region& piece);

  std::shared_ptr<OpenFile> file_;
  TiffFile tiff_;
  // The last strip or tile, since the next block mostly wants more of it.
  std::optional<Region> piece_;
  Tensor pixels_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_TIFF_PAGES_H_
