#include "wavekiln/runtime/fuse/strides.h"

#include <algorithm>

namespace wavekiln {

namespace {

void MoveToMiddle(const Index& index, std::vector<int64_t>& at) {
  for (const auto& [atom, factor] : index.multiples()) {
    if (atom->kind == Index::Kind::kVariable) at[atom->number] = atom->max / 2;
    MoveToMiddle(atom->a, at);
    MoveToMiddle(atom->b, at);
  }
}

int64_t StrideAt(std::vector<int64_t> at, const Index& index, int variable, int64_t size,
                 int64_t unit) {
  std::vector<int64_t> strides;
  for (const int64_t start : {int64_t{0}, (size - 2) / 5, (size - 2) * 3 / 5, size - 2}) {
    at[variable] = start * unit;
    const int64_t before = index.Evaluate(at);
    at[variable] += unit;
    if (const int64_t stride = std::abs(index.Evaluate(at) - before); stride != 0)
      strides.push_back(stride);
  }
  std::ranges::sort(strides);
  return strides.empty() ? 0 : strides[(strides.size() - 1) / 2];
}

}  // namespace

int64_t StrideOf(const Index& index, int variable, int64_t size, int64_t unit) {
  if (!index.Reads(variable)) return 0;
  std::vector<int64_t> at(std::ranges::max(index.Variables()) + 1);
  if (const int64_t stride = StrideAt(at, index, variable, size, unit); stride != 0) return stride;
  // The other variables' first values may all lie in a padding.
  MoveToMiddle(index, at);
  return StrideAt(at, index, variable, size, unit);
}

}  // namespace wavekiln
