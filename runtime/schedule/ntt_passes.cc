#include "wavekiln/runtime/schedule/ntt_passes.h"

#include <algorithm>
#include <bit>

#include "wavekiln/graph/modular.h"
#include "wavekiln/graph/residues.h"
#include "wavekiln/graph/views.h"
#include "wavekiln/runtime/schedule/row_geometry.h"

namespace wavekiln {
namespace {

// The fewest that are no larger than `most`, and as even as they can be.
Shape PassLengths(int64_t length, int64_t most) {
  for (int passes = 2;; ++passes) {
    Shape lengths(passes, 1);
    if (length % 3 == 0) lengths[0] = 3;
    while (Elements(lengths) < length) *std::ranges::min_element(lengths) *= 2;
    if (std::ranges::max(lengths) <= most) return lengths;
  }
}

// Exchanges the last two axes, and has the result stored as it then lies.
Value StoredTransposed(const Value& x) {
  TensorType type = x.type();
  std::swap(type.shape.back(), type.shape[type.rank() - 2]);
  Coords index = AxesOf(type.shape);
  std::swap(index.back(), index[type.rank() - 2]);
  return x.builder().Add(prim::View{.index = index, .is_stored = true}, {x}, type);
}

}  // namespace

Value NttInPasses(const Value& x, const prim::Fft& ntt, const DeviceLimits& limits) {
  const Residues ring(ntt.modulus, x.dtype());
  const int64_t length = x.size(x.rank() - 1);
  const int64_t batch = x.elements() / length;
  Shape radices = PassLengths(length, std::max<int64_t>(MostStridedPoints(limits), 4));
  if (ntt.inverse) std::ranges::reverse(radices);

  Value data = x;
  int64_t span = 1;  // The length of the transforms that are done.
  for (const int64_t radix : radices) {
    const int64_t rest = length / (span * radix);
    data = Permuted(Reshaped(data, {batch, radix, rest, span}), {0, 2, 1, 3});
    if (span > 1) {
      std::vector<uint64_t> bases(radix);
      for (int64_t r = 0; r < radix; ++r) bases[r] = PowMod(ntt.root, r * rest, ntt.modulus);
      data = ring.TimesPowers(data, bases);
    }
    data = ring.Transform(MovedAxis(data, 2, 3), PowMod(ntt.root, length / radix, ntt.modulus),
                          ntt.inverse);
    data = rest > 1 ? StoredTransposed(data) : MovedAxis(data, 3, 2);
    span *= radix;
  }
  return Reshaped(data, x.shape());
}

}  // namespace wavekiln
