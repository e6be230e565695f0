// Leighton's columnsort. A line is cut into s parts of r elements, where 2 s divides r and r is at
// least 2 s^2. Sorting the parts four times, with fixed moves between, sorts the line.

#include <algorithm>
#include <cmath>

#include "wavekiln/graph/term_math.h"
#include "wavekiln/graph/views.h"
#include "wavekiln/runtime/stream/long_axes.h"

namespace wavekiln {
namespace {

// A sort needs room for this many times its line.
constexpr int64_t kSortRoom = 32;

// Lines are [rows, length]. They are keys, and perhaps beside them places that decide among equals.
class LineSorter {
 public:
  LineSorter(Shortener& shortener, DType dtype)
      : shortener_(shortener),
        longest_(std::max<int64_t>(shortener.LengthFor(kSortRoom, dtype), 64)) {}

  bool Fits(int64_t length) const { return length <= 2 * longest_; }

  Values Sorted(const Values& lines) const {
    const int64_t rows = lines[0].size(0);
    const int64_t length = lines[0].size(1);
    if (Fits(length)) return SortedWhole(lines);
    const int64_t parts =
        std::min<int64_t>(CeilDiv(length, longest_),
                          std::llround(std::floor(std::cbrt(static_cast<double>(length) / 2))));
    const int64_t size = CeilDiv(length, 2 * parts * parts) * 2 * parts;
    const auto as = [&](const Values& data, const Shape& shape) {
      return Each(data, [&](const Value& x) { return shortener_.Spilled(Reshaped(x, shape)); });
    };
    const auto moved = [&](const Values& data, const Shape& shape, const std::vector<int>& perm) {
      return as(Each(data, [&](const Value& x) { return Permuted(Reshaped(x, shape), perm); }),
                {rows * parts, size});
    };
    Values data = Each(lines, [&](const Value& x) { return WithGreatest(x, parts * size); });
    data = Sorted(as(data, {rows * parts, size}));
    // Each part is dealt out to all in turn; and then each is cut up among them.
    data = Sorted(moved(data, {rows, parts, size / parts, parts}, {0, 3, 1, 2}));
    data = Sorted(moved(data, {rows, parts, parts, size / parts}, {0, 2, 1, 3}));
    data = as(data, {rows, parts * size});

    // Now no element is more than half a part from its place.
    const int64_t inner = (parts - 1) * size;
    const Values seams = Each(data, [&](const Value& x) {
      return shortener_.Spilled(Viewed(x, {rows * (parts - 1), size}, [&](const Coords& at) {
        return Coords{at[0] / (parts - 1), at[0] % (parts - 1) * size + size / 2 + at[1]};
      }));
    });
    Values whole = as(Sorted(seams), {rows, inner});
    for (size_t i = 0; i < whole.size(); ++i) {
      const auto half = [&](int64_t start) {
        return shortener_.Spilled(Sliced(data[i], 1, start, size / 2));
      };
      whole[i] = Resized(Joined({half(0), whole[i], half(inner + size / 2)}, 1), 1, length);
    }
    return whole;
  }

 private:
  static Values Each(Values data, absl::FunctionRef<Value(const Value&)> change) {
    for (Value& x : data) x = change(x);
    return data;
  }

  // Padded with what comes last.
  static Value WithGreatest(const Value& x, int64_t length) {
    const Scalar greatest = IsFloating(x.dtype()) ? Scalar::Float(NAN) : Highest(x.dtype());
    return Joined(
        {x, x.builder().Fill(Term::Literal(greatest, x.dtype()), {x.size(0), length - x.size(1)})},
        1);
  }

  static Values SortedWhole(Values lines) {
    ProgramBuilder& builder = lines[0].builder();
    const Shape shape = lines[0].shape();
    if (lines.size() == 1) return {builder.Add(prim::Sort(), lines, lines[0].type())};
    const Coords at = AxesOf(shape);
    const prim::View taken = {{at[0], Index::Variable(2, shape[1])}, {}, at, shape[1]};
    for (const int by : {1, 0}) {
      const Value order =
          builder.Add(prim::Sort{.gives_places = true}, {lines[by]}, {DType::kInt32, shape});
      lines = Each(lines, [&](const Value& x) { return builder.Add(taken, {x, order}, x.type()); });
    }
    return lines;
  }

  Shortener& shortener_;
  int64_t longest_;
};

}  // namespace

Value InShortSorts(const Value& x, const prim::Sort& sort, int64_t count, Shortener& shortener) {
  TensorType type = {sort.gives_places ? DType::kInt32 : x.dtype(), x.shape()};
  const int64_t length = std::exchange(type.shape.back(), count);
  const LineSorter sorter(shortener, x.dtype());
  if (sorter.Fits(length)) return x.builder().Add(sort, {x}, type);
  Values lines = {Reshaped(x, {x.elements() / length, length})};
  if (sort.gives_places) lines.push_back(PositionsIn(x.builder(), lines[0].shape(), 1));
  return Reshaped(Sliced(sorter.Sorted(lines).back(), 1, sort.first, count), type.shape);
}

}  // namespace wavekiln
