#include "wavekiln/runtime/stream/fetch.h"

#include <algorithm>
#include <cstring>

#include "wavekiln/graph/bounds.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/placement.h"
#include "wavekiln/runtime/stream/needs.h"

namespace wavekiln {
namespace {

// Reading so many bytes in vain costs less than starting another read.
constexpr int64_t kLongestGap = 1024;
constexpr int64_t kLargestPiece = 1 << 15;
// A larger one is halved, in the hope that its halves have strides.
constexpr int64_t kLargestIrregularPiece = 1 << 9;

// The longest axis that a quotient, a remainder, a minimum or a maximum reads.
std::optional<int> IrregularAxis(const Index& address, const Shape& shape) {
  std::optional<int> longest;
  for (const Index::Multiple& multiple : address.multiples()) {
    if (multiple.atom->kind == Index::Kind::kVariable) continue;
    for (const int axis : Index::OfMultiple(multiple).Variables()) {
      if (!longest || shape[axis] > shape[*longest]) longest = axis;
    }
  }
  return longest;
}

// Reads one region of a view, piece by piece. Places and strides are in bytes.
class Fetcher {
 public:
  Fetcher(const prim::View& view, const TensorSource& source,
          const std::optional<TensorSource>& table, const Region& region)
      : view_(view), source_(source), table_(table), region_(region) {
    for (int64_t& stride : strides_) stride *= width_;
  }

  absl::StatusOr<Tensor> Read() && {
    WK_RETURN_IF_ERROR(ReadPiece(region_));
    return std::move(result_);
  }

 private:
  struct Axis {
    int64_t size;
    int64_t read;
    int64_t written;
  };

  absl::Status ReadHalves(const Region& piece, int axis) {
    const int64_t half = piece.shape[axis] / 2;
    WK_RETURN_IF_ERROR(ReadPiece(piece.With(axis, piece.start[axis], half)));
    return ReadPiece(piece.With(axis, piece.start[axis] + half, piece.shape[axis] - half));
  }

  absl::Status ReadPiece(const Region& piece) {
    if (piece.elements() > kLargestPiece) {
      const auto outer = std::ranges::find_if(piece.shape, [](int64_t size) { return size > 1; });
      return ReadHalves(piece, static_cast<int>(outer - piece.shape.begin()));
    }
    const prim::View view = ViewOf(view_, piece);
    const Index address = Flatten(view.index, source_.type.shape);
    std::byte* target = result_.mutable_bytes().data();
    for (int axis = 0; axis < piece.rank(); ++axis)
      target += (piece.start[axis] - region_.start[axis]) * strides_[axis];
    if (view.lookup) return ReadEach(piece.shape, address, view.lookup, target);
    const std::optional<int> irregular = IrregularAxis(address, piece.shape);
    if (!irregular) return ReadStrided(piece.shape, address, target);
    return piece.elements() > kLargestIrregularPiece
               ? ReadHalves(piece, *irregular)
               : ReadEach(piece.shape, address, std::nullopt, target);
  }

  absl::Status ReadStrided(const Shape& shape, const Index& address, std::byte* target) {
    std::vector<Axis> axes;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      axes.push_back({shape[axis], 0, strides_[axis]});
    for (const auto& [atom, factor] : address.multiples())
      axes[atom->number].read = factor * width_;
    std::erase_if(axes, [](const Axis& axis) { return axis.size == 1; });
    std::ranges::sort(axes, {}, [](const Axis& axis) { return std::abs(axis.read); });

    // The inner axes are read in one stretch, which starts `before` their first element.
    int64_t before = 0;
    int64_t length = width_;
    auto outer = axes.begin();
    for (; outer != axes.end() && std::abs(outer->read) <= length + kLongestGap; ++outer) {
      before += std::max<int64_t>(-outer->read, 0) * (outer->size - 1);
      length += std::abs(outer->read) * (outer->size - 1);
    }
    buffer_.resize(length);
    absl::Status status;
    Visit({outer, axes.end()}, address.constant() * width_, target,
          [&](int64_t from, std::byte* to) {
            if (status.ok()) status = (*source_.flat())(from - before, buffer_);
            Unpack({axes.begin(), outer}, before, to);
          });
    return status;
  }

  // The last of the axes is the outermost.
  template <typename Visitor>
  static void Visit(std::span<const Axis> axes, int64_t from, std::byte* to, const Visitor& visit) {
    if (axes.empty()) return visit(from, to);
    const auto [size, read, written] = axes.back();
    for (int64_t i = 0; i < size; ++i)
      Visit(axes.first(axes.size() - 1), from + i * read, to + i * written, visit);
  }

  void Unpack(std::span<const Axis> axes, int64_t first, std::byte* target) const {
    int64_t run = width_;
    for (; !axes.empty() && axes[0].read == run && axes[0].written == run; axes = axes.subspan(1))
      run *= axes[0].size;
    Visit(axes, first, target,
          [&](int64_t from, std::byte* to) { std::memcpy(to, &buffer_[from], run); });
  }

  absl::Status ReadEach(const Shape& shape, const Index& address,
                        const std::optional<Coords>& lookup, std::byte* target) {
    Tensor entries;
    Index entry;
    if (lookup) {
      const Region reach = Overlap(Reach(*lookup), Region::Whole(table_->type.shape));
      WK_ASSIGN_OR_RETURN(entries, table_->read(reach));
      entry = Flatten(Relative(*lookup, reach), reach.shape);
    }
    std::vector<std::pair<int64_t, std::byte*>> moves;
    Shape at(shape.size() + 1);
    for (int64_t left = Elements(shape); left > 0; --left) {
      if (lookup)
        at.back() = std::clamp<int64_t>(entries.values<int32_t>()[entry.Evaluate(at)], 0,
                                        view_.lookup_size - 1);
      moves.emplace_back(address.Evaluate(at) * width_, target);
      for (size_t axis = shape.size(); axis-- > 0;) {
        target += strides_[axis];
        if (++at[axis] < shape[axis]) break;
        target -= strides_[axis] * std::exchange(at[axis], 0);
      }
    }
    std::ranges::sort(moves);
    for (auto first = moves.begin(), end = first; first != moves.end();) {
      for (++end; end != moves.end() && end->first <= end[-1].first + kLongestGap;) ++end;
      const int64_t start = first->first;
      buffer_.resize(end[-1].first + width_ - start);
      WK_RETURN_IF_ERROR((*source_.flat())(start, buffer_));
      for (; first != end; ++first)
        std::memcpy(first->second, &buffer_[first->first - start], width_);
    }
    return absl::OkStatus();
  }

  const prim::View& view_;
  const TensorSource& source_;
  const std::optional<TensorSource>& table_;
  const Region& region_;
  const int64_t width_ = SizeOf(source_.type.dtype);
  Tensor result_ = Tensor::Uninitialized({source_.type.dtype, region_.shape});
  Shape strides_ = DenseStrides(region_.shape);
  std::vector<std::byte> buffer_;
};

// The largest box that starts at that position, and holds just some of the `most` from there on.
Region BoxFrom(const Shape& shape, int64_t position, int64_t most) {
  Region box = {Shape(shape.size()), Shape(shape.size(), 1)};
  bool can_grow = true;
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
    box.start[axis] = position % shape[axis];
    if (can_grow) box.shape[axis] = std::min(shape[axis] - box.start[axis], most);
    can_grow = can_grow && box.shape[axis] == shape[axis] && (most /= shape[axis]) > 0;
  }
  return box;
}

}  // namespace

TensorSource Fetched(const Program& program, ValueId id, const TensorSource& source,
                     const std::optional<TensorSource>& table) {
  if (IsReshape(program, id)) return TensorSource::Flat(program[id].type, *source.flat());
  return {program[id].type, [=, view = *program[id].as<prim::View>()](const Region& region) {
            return Fetcher(view, source, table, region).Read();
          }};
}

RegionWriter ReshapingWriter(Shape given, Shape wanted, RegionWriter write) {
  return [given = std::move(given), wanted = std::move(wanted), write = std::move(write)](
             const Region& region, const Tensor& block) {
    const int width = SizeOf(block.dtype());
    absl::Status status;
    ForEachRun(region, region, Region::Whole(given), [&](int64_t from, int64_t to, int64_t count) {
      for (int64_t done = 0; done < count && status.ok();) {
        const Region box = BoxFrom(wanted, to + done, count - done);
        Tensor part = Tensor::Uninitialized({block.dtype(), box.shape});
        std::memcpy(part.mutable_bytes().data(), &block.bytes()[(from + done) * width],
                    part.bytes().size());
        status = write(box, part);
        done += box.elements();
      }
    });
    return status;
  };
}

}  // namespace wavekiln
