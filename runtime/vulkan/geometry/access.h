// How a kernel's reads step through memory, and so which way its threads should run: neighbouring
// threads must touch neighbouring elements.

#ifndef WAVEKILN_RUNTIME_VULKAN_GEOMETRY_ACCESS_H_
#define WAVEKILN_RUNTIME_VULKAN_GEOMETRY_ACCESS_H_

#include <optional>
#include <vector>

#include "wavekiln/runtime/fuse/kernel.h"

namespace wavekiln::vulkan {

// The last axis of the roots that is longer than 1.
std::optional<int> FastestAxis(const Shape& shape);

// Whether a reduction's threads should run along its terms rather than its results.
bool FoldsAlongMemory(const Program& program, const Kernel& kernel);

// For a map whose large input is transposed: the roots' axis along which that is contiguous.
std::optional<int> TransposedAxis(const Program& program, const Kernel& kernel);

// The axes of a reduction's roots along which its terms read the same elements again, as in matmul.
std::vector<int> ReusedAxes(const Program& program, const Kernel& kernel);

// Threads run along a row, or across the rows of a workgroup.
struct RowAccess {
  // Those of Kernel::Rows. The rows of a workgroup differ in the last.
  std::vector<int> axes;
  std::vector<bool> loads_across;  // For each link.
  bool stores_across;
};
RowAccess AccessOfRows(const Program& program, const Kernel& kernel);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_GEOMETRY_ACCESS_H_
