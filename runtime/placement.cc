#include "wavekiln/runtime/placement.h"

#include <algorithm>

namespace wavekiln {

std::vector<int64_t> DenseStrides(const Shape& shape) {
  std::vector<int64_t> strides;
  for (auto size = shape.begin(); size != shape.end(); ++size)
    strides.push_back(Elements({size + 1, shape.end()}));
  return strides;
}

Layout Layout::Of(const Shape& shape, std::vector<int64_t> strides, int64_t lead) {
  const std::vector<int64_t> dense = DenseStrides(shape);
  if (Elements(shape) == 0) return {dense};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = dense[axis];
  }
  return {std::move(strides), lead};
}

int64_t Layout::Extent(const Shape& shape) const {
  if (Elements(shape) == 0) return 0;
  __int128 extent = lead + __int128{1};
  for (size_t axis = 0; axis < shape.size(); ++axis)
    extent += __int128{shape[axis] - 1} * std::max<int64_t>(strides[axis], 0);
  return static_cast<int64_t>(std::min<__int128>(extent, kMaxElements + 1));
}

bool Layout::IsOneToOne(const Shape& shape) const {
  if (Elements(shape) == 0) return true;
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) axes.emplace_back(strides[axis], shape[axis]);
  }
  std::sort(axes.begin(), axes.end());
  __int128 extent = 1;
  for (const auto& [stride, size] : axes) {
    if (stride < extent) return false;
    extent += __int128{size - 1} * stride;
  }
  return true;
}

}  // namespace wavekiln
