// NumPy's .npy files.
#ifndef WAVEKILN_GRAPH_NPY_H_
#define WAVEKILN_GRAPH_NPY_H_

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "wavekiln/graph/region.h"
#include "wavekiln/graph/tensor.h"

namespace wavekiln {

class OpenFile;

// Reads versions 1 to 3, in either byte order and in C or Fortran order.
absl::StatusOr<Tensor> ReadNpy(const std::filesystem::path& path);

// The same, for a file that is read a region at a time.
absl::StatusOr<TensorSource> OpenNpy(const std::filesystem::path& path);
// Internal.
absl::StatusOr<TensorSource> NpySource(const std::shared_ptr<OpenFile>& file);

// The file appears whole or not at all.
absl::Status WriteNpy(const std::filesystem::path& path, const Tensor& tensor);

// What precedes the elements of such a tensor in a file.
std::string NpyHeader(const TensorType& type);

// NumPy has no complex integers, so files hold them as integers with a last axis of 2. Gives
// `tensor` as `wanted` if it is that form of it, and otherwise unchanged.
Tensor PairsAs(DType wanted, const Tensor& tensor);

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_NPY_H_
