#include "wavekiln/graph/region.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "wavekiln/graph/status.h"

namespace wavekiln {
namespace {

struct RunReader {
  absl::StatusOr<Tensor> operator()(const Region& region) const {
    const Region all = Region::Whole(type.shape);
    if (whole) return Reframed(*whole, all, region);
    Tensor part = Tensor::Uninitialized({type.dtype, region.shape});
    const std::span<std::byte> bytes = part.mutable_bytes();
    const int width = SizeOf(type.dtype);
    absl::Status status;
    ForEachRun(region, all, region, [&](int64_t from, int64_t to, int64_t count) {
      if (status.ok()) status = read(from * width, bytes.subspan(to * width, count * width));
    });
    WK_RETURN_IF_ERROR(status);
    return part;
  }

  TensorType type;
  FlatReader read;
  std::optional<Tensor> whole = {};  // If it is at hand, all of it needs no copy.
};

}  // namespace

Region Region::With(int axis, int64_t first, int64_t count) const {
  Region other = *this;
  other.start[axis] = first;
  other.shape[axis] = count;
  return other;
}

Region Hull(const Region& a, const Region& b) {
  Region hull = a;
  for (int axis = 0; axis < a.rank(); ++axis) {
    hull.start[axis] = std::min(a.start[axis], b.start[axis]);
    hull.shape[axis] = std::max(a.end(axis), b.end(axis)) - hull.start[axis];
  }
  return hull;
}

Region Overlap(const Region& a, const Region& b) {
  Region overlap = a;
  for (int axis = 0; axis < a.rank(); ++axis) {
    overlap.start[axis] = std::max(a.start[axis], b.start[axis]);
    overlap.shape[axis] =
        std::max<int64_t>(std::min(a.end(axis), b.end(axis)) - overlap.start[axis], 0);
  }
  return overlap;
}

void ForEachRun(const Region& part, const Region& a, const Region& b,
                const std::function<void(int64_t, int64_t, int64_t)>& visit) {
  int outer = std::max(part.rank() - 1, 0);
  while (outer > 0 && part.shape[outer] == a.shape[outer] && part.shape[outer] == b.shape[outer])
    --outer;
  const int64_t run = Elements({part.shape.begin() + outer, part.shape.end()});
  Shape at = part.start;
  const auto position_in = [&](const Region& region) {
    int64_t position = 0;
    for (int axis = 0; axis < part.rank(); ++axis)
      position = position * region.shape[axis] + at[axis] - region.start[axis];
    return position;
  };
  for (int64_t left = part.elements(); left > 0; left -= run) {
    visit(position_in(a), position_in(b), run);
    for (int axis = outer; axis-- > 0 && ++at[axis] == part.end(axis);) at[axis] = part.start[axis];
  }
}

void CopyOverlap(const Tensor& source, const Region& from, Tensor& target, const Region& to) {
  const int width = SizeOf(source.dtype());
  std::byte* bytes = target.mutable_bytes().data();
  ForEachRun(Overlap(from, to), from, to, [&](int64_t read, int64_t written, int64_t count) {
    std::memcpy(bytes + written * width, &source.bytes()[read * width], count * width);
  });
}

Tensor Reframed(const Tensor& source, const Region& from, const Region& to) {
  if (from == to) return source;
  Tensor result(TensorType{source.dtype(), to.shape});
  CopyOverlap(source, from, result, to);
  return result;
}

Tensor Transposed(const Tensor& source, const std::vector<int>& perm) {
  if (std::ranges::is_sorted(perm)) return source;
  const int width = SizeOf(source.dtype());
  Shape shape;
  Shape strides;
  for (const int axis : perm) {
    shape.push_back(source.shape()[axis]);
    strides.push_back(width * Elements({source.shape().begin() + axis + 1, source.shape().end()}));
  }
  Tensor result(TensorType{source.dtype(), shape});
  const std::span<std::byte> to = result.mutable_bytes();
  Shape at(shape.size());
  int64_t offset = 0;
  for (size_t done = 0; done < to.size(); done += width) {
    std::memcpy(&to[done], &source.bytes()[offset], width);
    for (size_t axis = shape.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++at[axis] < shape[axis]) break;
      offset -= strides[axis] * std::exchange(at[axis], 0);
    }
  }
  return result;
}

RegionWriter WriterInto(std::byte* first, const Shape& shape) {
  return [first, whole = Region::Whole(shape)](const Region& region, const Tensor& part) {
    const int width = SizeOf(part.dtype());
    ForEachRun(region, region, whole, [&](int64_t from, int64_t to, int64_t count) {
      std::memcpy(first + to * width, part.bytes().data() + from * width, count * width);
    });
    return absl::OkStatus();
  };
}

TensorSource TensorSource::Of(Tensor whole) {
  const FlatReader read = [whole](int64_t offset, std::span<std::byte> bytes) {
    std::memcpy(bytes.data(), &whole.bytes()[offset], bytes.size());
    return absl::OkStatus();
  };
  return {whole.type(), RunReader{whole.type(), read, whole}};
}

TensorSource TensorSource::Flat(TensorType type, FlatReader read) {
  return {type, RunReader{type, std::move(read)}};
}

const FlatReader* TensorSource::flat() const {
  const auto* runs = read.target<RunReader>();
  return runs != nullptr ? &runs->read : nullptr;
}

}  // namespace wavekiln
