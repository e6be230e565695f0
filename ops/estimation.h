// Spectra averaged over segments. The names and defaults are those of scipy.signal.welch.

#ifndef WAVEKILN_OPS_ESTIMATION_H_
#define WAVEKILN_OPS_ESTIMATION_H_

#include "wavekiln/ops/window.h"

namespace wavekiln {

struct WelchOptions {
  double fs = 1;
  WindowKind window = "hann";
  int64_t nperseg = 256;                 // No more than the signal has.
  std::optional<int64_t> noverlap = {};  // Half of nperseg, if absent.
  std::optional<int64_t> nfft = {};      // nperseg, if absent.
  std::string detrend = "constant";      // Or "linear" or "none".
  bool return_onesided = true;           // Complex input is always two-sided.
  std::string scaling = "density";       // Or "spectrum".
  int64_t axis = -1;
  bool centered = false;  // Puts a two-sided result's lowest frequency first.
};

// Each gives the spectrum alone, without its frequencies.
Operand Welch(const Arg& x, const WelchOptions& options = {});
Operand Csd(const Arg& x, const Arg& y, const WelchOptions& options = {});
Operand Coherence(const Arg& x, const Arg& y, const WelchOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_ESTIMATION_H_
