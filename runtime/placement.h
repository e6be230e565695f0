// Where a graph's inputs and outputs lie in memory, if they are not dense and apart. Kernels are
// compiled for it. OptionsFor, in executable.h, finds it from the tensors themselves.

#ifndef WAVEKILN_RUNTIME_PLACEMENT_H_
#define WAVEKILN_RUNTIME_PLACEMENT_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "wavekiln/graph/shape.h"

namespace wavekiln {

// Those of a row-major tensor with no gaps.
std::vector<int64_t> DenseStrides(const Shape& shape);

// All in elements.
struct Layout {
  // The one spelling of a layout that a Placement uses: an axis of size 1 has its dense stride.
  static Layout Of(const Shape& shape, std::vector<int64_t> strides, int64_t lead = 0);

  bool IsDense(const Shape& shape) const { return lead == 0 && strides == DenseStrides(shape); }
  // From the start of the binding to the end of the last element.
  int64_t Extent(const Shape& shape) const;
  // Whether each axis steps over all the elements of the finer ones, so that no two share a place.
  bool IsOneToOne(const Shape& shape) const;
  bool operator==(const Layout&) const = default;

  std::vector<int64_t> strides;
  // A binding must start at an aligned offset. This many elements lie between there and the first.
  // An input's axes may run backward into them.
  int64_t lead = 0;
};

struct Placement {
  // An output and an input whose bytes, from first to last, intersect.
  struct Overlap {
    std::string output;
    std::string input;
    bool same_start;
    bool operator==(const Overlap&) const = default;
  };

  bool empty() const { return inputs.empty() && outputs.empty() && overlaps.empty(); }
  bool operator==(const Placement&) const = default;

  // Dense ones are left out.
  std::map<std::string, Layout> inputs = {};
  std::map<std::string, Layout> outputs = {};
  std::vector<Overlap> overlaps = {};
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_PLACEMENT_H_
