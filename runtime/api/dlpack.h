// DLPack's names for our dtypes.

#ifndef WAVEKILN_RUNTIME_API_DLPACK_H_
#define WAVEKILN_RUNTIME_API_DLPACK_H_

#include <dlpack/dlpack.h>

#include "wavekiln/graph/dtype.h"

namespace wavekiln {

// It has none for a complex integer, which is a vector of two here.
inline DLDataType DlpackTypeOf(DType dtype) {
  constexpr uint8_t kBoolCode = 6;  // From DLPack 0.8 on.
  const auto of = [&](int code, int lanes = 1) {
    return DLDataType{static_cast<uint8_t>(code), static_cast<uint8_t>(8 * SizeOf(dtype) / lanes),
                      static_cast<uint16_t>(lanes)};
  };
  if (dtype == DType::kBool) return of(kBoolCode);
  if (dtype == DType::kBfloat16) return of(kDLBfloat);
  if (IsFloating(dtype)) return of(IsComplex(dtype) ? kDLComplex : kDLFloat);
  return of(IsSigned(dtype) ? kDLInt : kDLUInt, IsComplex(dtype) ? 2 : 1);
}

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_API_DLPACK_H_
