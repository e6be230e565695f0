#include "wavekiln/graph/shape.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {

absl::Status CheckShape(const Shape& shape) {
  if (shape.size() > kMaxRank) {
    return PastLimit("a shape has ", shape.size(), " axes; the limit is ", kMaxRank);
  }
  Shape nonzero = shape;
  for (int64_t& size : nonzero) {
    if (size < 0) return Invalid("the shape ", ToString(shape), " has a negative size");
    size = std::max<int64_t>(size, 1);
  }
  if (Elements(nonzero) > kMaxElements) {
    return PastLimit("the shape ", ToString(shape), " is too large: the limit is 2^56 elements");
  }
  return absl::OkStatus();
}

int64_t Elements(const Shape& shape) {
  int64_t product = 1;
  for (const int64_t size : shape) {
    product = size > 0 && product > kMaxElements / size ? kMaxElements + 1 : product * size;
  }
  return product;
}

absl::StatusOr<Shape> BroadcastShapes(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  auto size = result.end() - std::ssize(shorter);
  for (const int64_t other : shorter) {
    if (*size == 1) *size = other;
    if (other != 1 && other != *size) {
      return Invalid("the shapes ", ToString(a), " and ", ToString(b),
                     " do not broadcast: counted from the end, sizes must be equal or 1");
    }
    ++size;
  }
  WK_RETURN_IF_ERROR(CheckShape(result));
  return result;
}

std::string ToString(const Shape& shape) {
  return absl::StrCat("[", absl::StrJoin(shape, ", "), "]");
}

std::string ToString(const TensorType& type) { return Name(type.dtype) + ToString(type.shape); }

std::string FormatBytes(int64_t bytes) {
  auto amount = static_cast<double>(bytes);
  for (const char* unit : {"B", "KiB", "MiB", "GiB", "TiB", "PiB"}) {
    if (amount < 1024) return absl::StrFormat("%.4g %s", amount, unit);
    amount /= 1024;
  }
  return absl::StrFormat("%.4g EiB", amount);
}

}  // namespace wavekiln
