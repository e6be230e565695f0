// HDF5 files, through libhdf5.

#ifndef WAVEKILN_TOOLS_IO_HDF5_FILE_H_
#define WAVEKILN_TOOLS_IO_HDF5_FILE_H_

#include "wavekiln/graph/files.h"
#include "wavekiln/tools/io/sample_file.h"

namespace wavekiln {

// A dataset of numbers, read as it is needed. Its attribute sample_rate is the rate. MATLAB's files
// of version 7.3 have their axes reversed, and names such as EEG.data.
enum class Hdf5Kind { kPlain, kMatlab };
absl::StatusOr<SampleFile> OpenHdf5(const std::string& path, std::optional<std::string> name,
                                    Hdf5Kind kind = Hdf5Kind::kPlain);

// Adds a dataset to a file that is empty or HDF5, in place of any of that name. Gives the offset at
// which its elements are to be written, as they lie in memory.
absl::StatusOr<int64_t> AddHdf5Dataset(const PendingFile& file, const std::string& name,
                                       const TensorType& type, std::optional<double> rate);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_HDF5_FILE_H_
