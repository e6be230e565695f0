#include "wavekiln/runtime/fuse/strides.h"

#include <algorithm>

namespace wavekiln {

namespace {

void PlaceVariables(const Index& index, Placer place, std::vector<int64_t>& at) {
  for (const auto& [atom, factor] : index.multiples()) {
    if (atom->kind == Index::Kind::kVariable) {
      at.resize(std::max<size_t>(at.size(), atom->number + 1));
      at[atom->number] = place(atom->max + 1);
    }
    PlaceVariables(atom->a, place, at);
    PlaceVariables(atom->b, place, at);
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

std::vector<int64_t> PointOf(const Index& index, Placer place) {
  std::vector<int64_t> at;
  PlaceVariables(index, place, at);
  return at;
}

int64_t StrideOf(const Index& index, int variable, int64_t size, int64_t unit) {
  if (!index.Reads(variable)) return 0;
  std::vector<int64_t> at(std::ranges::max(index.Variables()) + 1);
  if (const int64_t stride = StrideAt(at, index, variable, size, unit); stride != 0) return stride;
  // The other variables' first values may all lie in a padding.
  at = PointOf(index, [](int64_t count) { return (count - 1) / 2; });
  return StrideAt(at, index, variable, size, unit);
}

}  // namespace wavekiln
