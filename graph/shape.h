// Static shapes and tensor types. Tensors are dense and row-major.
#ifndef WAVEKILN_GRAPH_SHAPE_H_
#define WAVEKILN_GRAPH_SHAPE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/graph/dtype.h"

namespace wavekiln {

using Shape = std::vector<int64_t>;

inline constexpr int kMaxRank = 32;
// Leaves room in 64 bits for byte counts, and for sums of sizes.
inline constexpr int64_t kMaxElements = int64_t{1} << 56;

// Refuses negative sizes, and shapes past either limit above. Arithmetic on the sizes of a shape
// that passed cannot overflow.
absl::Status CheckShape(const Shape& shape);

// The product of the sizes. It saturates just above kMaxElements.
int64_t Elements(const Shape& shape);

absl::StatusOr<Shape> BroadcastShapes(const Shape& a, const Shape& b);

// "[4, 8]"
std::string ToString(const Shape& shape);

struct TensorType {
  DType dtype = DType::kFloat32;
  Shape shape;

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t elements() const { return Elements(shape); }
  int64_t bytes() const { return elements() * SizeOf(dtype); }
  bool operator==(const TensorType&) const = default;
};

// "float32[4, 8]"
std::string ToString(const TensorType& type);

// "1.5 MiB"
std::string FormatBytes(int64_t bytes);

constexpr int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

}  // namespace wavekiln

#endif  // WAVEKILN_GRAPH_SHAPE_H_
