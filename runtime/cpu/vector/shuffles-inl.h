// Loads and stores that rearrange, once for each of Highway's targets. Shuffles are cheap only
// within 16 bytes, so those are moved whole.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace wavekiln::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename D, typename T>
HWY_INLINE void LoadPairs(D d, const T* pairs, hn::Vec<D>& first, hn::Vec<D>& second) {
#if HWY_TARGET == HWY_AVX2
  if constexpr (sizeof(T) >= 4) {
    const hn::Half<D> half;
    const auto quarter = [&](size_t i)
                             HWY_ATTR { return hn::LoadU(half, pairs + i * 16 / sizeof(T)); };
    const hn::Vec<D> low = hn::Combine(d, quarter(2), quarter(0));
    const hn::Vec<D> high = hn::Combine(d, quarter(3), quarter(1));
    if constexpr (sizeof(T) == 8) {
      first = hn::InterleaveLower(d, low, high);
      second = hn::InterleaveUpper(d, low, high);
    } else {
      const hn::RebindToFloat<D> floats;
      const __m256 a = hn::BitCast(floats, low).raw;
      const __m256 b = hn::BitCast(floats, high).raw;
      first = hn::BitCast(d, hn::Vec256<float>{_mm256_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0))});
      second = hn::BitCast(d, hn::Vec256<float>{_mm256_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1))});
    }
    return;
  }
#endif
  hn::LoadInterleaved2(d, pairs, first, second);
}

#if HWY_TARGET != HWY_SCALAR
// 16 bytes of every (16 / sizeof(T))-th row, side by side.
template <typename D, typename T>
HWY_INLINE hn::Vec<D> LoadRows(D d, T* const* rows, int64_t at) {
  if constexpr (hn::MaxLanes(D()) * sizeof(T) == 16) {
    return hn::LoadU(d, rows[0] + at);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, LoadRows(half, rows + hn::MaxLanes(half), at), LoadRows(half, rows, at));
  }
}

template <typename D, typename T>
HWY_INLINE void StoreRows(hn::Vec<D> v, D d, T* const* rows, int64_t at) {
  if constexpr (hn::MaxLanes(D()) * sizeof(T) == 16) {
    hn::StoreU(v, d, rows[0] + at);
  } else {
    const hn::Half<D> half;
    StoreRows(hn::LowerHalf(half, v), half, rows, at);
    StoreRows(hn::UpperHalf(half, v), half, rows + hn::MaxLanes(half), at);
  }
}

// Within each 16 bytes.
template <typename D, size_t kCount>
HWY_INLINE void Transpose(D d, hn::Vec<D> (&v)[kCount]) {
  for (size_t round = 1; round < kCount; round *= 2) {
    hn::Vec<D> mixed[kCount];
    for (size_t i = 0; i < kCount / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(d, v[i], v[i + kCount / 2]);
      mixed[2 * i + 1] = hn::InterleaveUpper(d, v[i], v[i + kCount / 2]);
    }
    for (size_t i = 0; i < kCount; ++i) v[i] = mixed[i];
  }
}
#endif

// Lane l of columns[j] is rows[l][at + j].
template <int kCount, typename D, typename T>
HWY_INLINE void LoadColumns(D d, T* const* rows, int at, hn::Vec<D>* columns) {
#if HWY_TARGET == HWY_SCALAR
  for (int j = 0; j < kCount; ++j) columns[j] = hn::LoadU(d, rows[0] + at + j);
#else
  constexpr int kBlock = 16 / sizeof(T);
  WK_UNROLL for (int j = 0; j < kCount; j += kBlock) {
    hn::Vec<D> v[kBlock];
    for (int i = 0; i < kBlock; ++i) v[i] = LoadRows(d, rows + i, at + j);
    Transpose(d, v);
    for (int i = 0; i < kBlock; ++i) columns[j + i] = v[i];
  }
#endif
}

}  // namespace wavekiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
