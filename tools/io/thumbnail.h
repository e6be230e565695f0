// Reduces a tensor, block by block, to no more than a picture shows.

#ifndef WAVEKILN_TOOLS_IO_THUMBNAIL_H_
#define WAVEKILN_TOOLS_IO_THUMBNAIL_H_

#include "wavekiln/graph/region.h"

namespace wavekiln {

// A cell keeps the greatest of the elements that fall in it. A few rows may be drawn as curves, so
// there it keeps the least too, beside it. A small tensor is kept as it is.
class Thumbnail {
 public:
  explicit Thumbnail(const TensorType& whole);

  void Add(const Region& region, const Tensor& block);
  // Complex values have become their magnitudes, but keep a complex type.
  Tensor Finish() const;

 private:
  TensorType whole_;
  Shape shape_;
  bool keeps_least_ = false;
  std::vector<double> cells_;
  Tensor exact_;
};

// Some of the elements, from all over the tensor, as a vector.
class Sampling {
 public:
  explicit Sampling(const TensorType& whole);

  void Add(const Region& region, const Tensor& block);
  const Tensor& Finish() const { return kept_; }

 private:
  Shape shape_;
  int64_t stride_;
  Tensor kept_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_THUMBNAIL_H_
