// How a kernel's reads step through memory, and so which way its threads should run: neighbouring
// threads must touch neighbouring elements.

#ifndef WAVEKILN_RUNTIME_VULKAN_GEOMETRY_ACCESS_H_
#define WAVEKILN_RUNTIME_VULKAN_GEOMETRY_ACCESS_H_

#include <optional>
#include <vector>

#include "wavekiln/runtime/fuse/code.h"

namespace wavekiln::vulkan {

// The last axis of the roots that is longer than 1.
std::optional<int> FastestAxis(const Shape& shape);

// Whether a reduction's threads should run along its terms rather than its results.
bool FoldsAlongMemory(const Program& program, const Kernel& kernel);

// For a map whose large input is transposed: the roots' axis along which that is contiguous.
std::optional<int> TransposedAxis(const Program& program, const Kernel& kernel);

// The most that one load or store moves.
inline constexpr int kWideBytes = 16;

// How many neighbouring items, or terms of a fold, a thread must take for some loads or stores of
// the code to be wide. 1, if no count up to `most` does it.
int RunOfItems(const Code& code, const Shape& shape, int64_t terms, int64_t most);
int RunOfTerms(const Code& code, const Shape& shape, int64_t terms, int64_t most);

// Whether a cascade's samples, or its results, lie closer to those of the next line than to the
// next in their own.
bool LoadsAcrossLines(const Program& program, const Kernel& kernel);
bool StoresAcrossLines(const Code& store, const Shape& shape);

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
