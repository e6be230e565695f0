// A box-shaped part of a tensor.

#ifndef WAVEKILN_GRAPH_REGION_H_
#define WAVEKILN_GRAPH_REGION_H_

#include <functional>

#include "wavekiln/graph/tensor.h"

namespace wavekiln {

struct Region {
  static Region Whole(const Shape& shape) { return {Shape(shape.size()), shape}; }

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t end(int axis) const { return start[axis] + shape[axis]; }
  int64_t elements() const { return Elements(shape); }
  // The same, but for one axis.
  Region With(int axis, int64_t first, int64_t count) const;

  bool operator==(const Region&) const = default;

  Shape start;
  Shape shape;
};

// The least region that holds both; and what both hold, which may have no elements.
Region Hull(const Region& a, const Region& b);
Region Overlap(const Region& a, const Region& b);

// Visits the elements of `part` in order, as runs that are contiguous in both `a` and `b`, which
// hold it: each with its flat position in those two, and its length.
void ForEachRun(const Region& part, const Region& a, const Region& b,
                const std::function<void(int64_t, int64_t, int64_t)>& visit);

// `source` holds the elements of `from` and `target` those of `to`. Copies those that are in both.
void CopyOverlap(const Tensor& source, const Region& from, Tensor& target, const Region& to);
// The elements of `to`, with zeros where `source` lacks them.
Tensor Reframed(const Tensor& source, const Region& from, const Region& to);
// Axis i of the result is the source's perm[i].
Tensor Transposed(const Tensor& source, const std::vector<int>& perm);

// The two ends of a tensor that is too large to hold at once.
using RegionReader = std::function<absl::StatusOr<Tensor>(const Region&)>;
using RegionWriter = std::function<absl::Status(const Region&, const Tensor&)>;
// Writes into the dense tensor of that shape at `first`, which must outlive it.
RegionWriter WriterInto(std::byte* first, const Shape& shape);

// Fills `bytes` from that offset on, as the tensor would lie in memory.
using FlatReader = std::function<absl::Status(int64_t offset, std::span<std::byte> bytes)>;

struct TensorSource {
  static TensorSource Of(Tensor whole);
  // One of which any stretch is cheap to read. Another is copied before it is read out of order.
  static TensorSource Flat(TensorType type, FlatReader read);

  // Null, unless it is one of those.
  const FlatReader* flat() const;

  TensorType type;
  RegionReader read;
};

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_REGION_H_
