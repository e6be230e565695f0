// TIFF pictures and stacks, through libtiff.

#ifndef WAVEKILN_TOOLS_IO_TIFF_H_
#define WAVEKILN_TOOLS_IO_TIFF_H_

#include <filesystem>

#include "wavekiln/graph/files.h"
#include "wavekiln/graph/tensor.h"

namespace wavekiln {

// The stored values, in the shape that SelectColours gives; several pages add a first axis.
// Thumbnails are left out, and a palette's indices are taken as the values.
absl::StatusOr<Tensor> ReadTiff(const std::filesystem::path& path, bool mono);

// The last two axes are a grey page.
absl::Status CheckTiff(const TensorType& type);
absl::Status WriteTiff(const Tensor& tensor, PendingFile& file);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_TIFF_H_
