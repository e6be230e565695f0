#include "wavekiln/tools/io/thumbnail.h"

#include <algorithm>
#include <cmath>

namespace wavekiln {

Thumbnail::Thumbnail(const TensorType& whole) : whole_(whole), shape_(whole.shape) {
  constexpr int64_t kMostExact = 1 << 20;
  constexpr int64_t kMostCells = 1780;
  constexpr int64_t kMostCurves = 8;
  if (whole.elements() <= kMostExact) {
    exact_ = Tensor(whole);
    return;
  }
  for (int64_t& size : shape_) size = std::min(size, kMostCells);
  keeps_least_ = whole.elements() / whole.shape.back() <= kMostCurves;
  cells_.assign(Elements(shape_), NAN);
}

void Thumbnail::Add(const Region& region, const Tensor& block) {
  if (cells_.empty()) return CopyOverlap(block, region, exact_, Region::Whole(whole_.shape));
  const int last = region.rank() - 1;
  const int step = keeps_least_ ? 2 : 1;
  for (int64_t row = 0; row < region.elements() / region.shape[last]; ++row) {
    int64_t first_cell = 0;
    for (int64_t axis = last - 1, rest = row, stride = shape_[last]; axis >= 0;
         rest /= region.shape[axis], stride *= shape_[axis--])
      first_cell += (region.start[axis] + rest % region.shape[axis]) * shape_[axis] /
                    whole_.shape[axis] * stride;
    for (int64_t i = 0; i < region.shape[last]; ++i) {
      const std::complex<double> element = block.ComplexAt(row * region.shape[last] + i);
      const double value = IsComplex(whole_.dtype) ? std::abs(element) : element.real();
      double* cell = &cells_[first_cell + (region.start[last] + i) * (shape_[last] / step) /
                                              whole_.shape[last] * step];
      cell[0] = std::fmax(cell[0], value);
      if (keeps_least_) cell[1] = std::fmin(cell[1], value);
    }
  }
}

Tensor Thumbnail::Finish() const {
  if (cells_.empty()) return exact_;
  if (!IsComplex(whole_.dtype)) return *Tensor::From(cells_, shape_);
  return *Tensor::From(std::vector<std::complex<double>>(cells_.begin(), cells_.end()), shape_);
}

// An odd stride does not keep to one place of a frame.
Sampling::Sampling(const TensorType& whole)
    : shape_(whole.shape),
      stride_(whole.elements() >> 18 | 1),
      kept_(TensorType{whole.dtype, {CeilDiv(whole.elements(), stride_)}}) {}

void Sampling::Add(const Region& region, const Tensor& block) {
  const int size = SizeOf(block.dtype());
  const std::span<std::byte> kept = kept_.mutable_bytes();
  ForEachRun(
      region, region, Region::Whole(shape_), [&](int64_t read, int64_t first, int64_t count) {
        for (int64_t i = CeilDiv(first, stride_); i * stride_ < first + count; ++i)
          std::copy_n(&block.bytes()[(read + i * stride_ - first) * size], size, &kept[i * size]);
      });
}

}  // namespace wavekiln
