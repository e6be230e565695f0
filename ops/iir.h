// Recursive filters, with SciPy's meanings.

#ifndef WAVEKILN_OPS_IIR_H_
#define WAVEKILN_OPS_IIR_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// As scipy.signal.sosfilt, from rest. Each row of `sos` is real: b0, b1, b2, a0, a1, a2.
Operand Sosfilt(const Arg& sos, const Arg& x, int64_t axis = -1);

struct FilterOptions {
  int64_t axis = -1;
  std::optional<Operand> zi = {};  // The first states, in SciPy's layout. From rest, if absent.
  std::string result = "y";        // Or "zf", for the last states.
};
Operand SosfiltFrom(const Arg& sos, const Arg& x, const FilterOptions& options);
Operand Lfilter(const Arg& b, const Arg& a, const Arg& x, const FilterOptions& options = {});

// Forward and then backward, so with no delay.
struct FiltfiltOptions {
  int64_t axis = -1;
  std::string padtype = "odd";         // Or "even", "constant" or "none".
  std::optional<int64_t> padlen = {};  // 3 (order + 1), if absent.
};
Operand Sosfiltfilt(const Arg& sos, const Arg& x, const FiltfiltOptions& options = {});
Operand Filtfilt(const Arg& b, const Arg& a, const Arg& x, const FiltfiltOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_IIR_H_
