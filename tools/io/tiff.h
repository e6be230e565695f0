// TIFF pictures and stacks, through libtiff.

#ifndef WAVEKILN_TOOLS_IO_TIFF_H_
#define WAVEKILN_TOOLS_IO_TIFF_H_

#include "wavekiln/graph/files.h"
#include "wavekiln/tools/io/sample_file.h"

namespace wavekiln {

enum class Averaging { kNothing, kColours, kAllSamples };

// The stored values, read as they are needed. The axes are those that ImageJ's or OME's metadata
// states, or else the pages; then Y and X; and last the samples that are not alpha. Those of size 1
// are left out, but for Y and X. So are thumbnails. A palette's indices are taken as the values.
absl::StatusOr<SampleFile> OpenTiff(const std::string& path, const std::optional<std::string>& name,
                                    Averaging averaging);

// Without a layout, the last two axes are a grey page.
absl::Status CheckTiff(const TensorType& type);
// The source is flat.
absl::Status WriteTiff(const TensorSource& source, const std::optional<PictureLayout>& layout,
                       PendingFile& file);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_TIFF_H_
