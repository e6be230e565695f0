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
  bool centered = false;         // Puts a two-sided result's lowest frequency first.
  std::string average = "mean";  // Or "median".
};

// Each gives the spectrum alone, without its frequencies.
Operand Welch(const Arg& x, const WelchOptions& options = {});
Operand Csd(const Arg& x, const Arg& y, const WelchOptions& options = {});
Operand Coherence(const Arg& x, const Arg& y, const WelchOptions& options = {});

// The density by Thomson's method: the mean of Welch's with each of Slepian's windows.
struct MultitaperOptions {
  double fs = 1;
  double half_bandwidth = 4;            // In bins of a segment.
  std::optional<int64_t> tapers = {};   // One less than twice that, if absent.
  std::optional<int64_t> nperseg = {};  // The whole signal, if absent.
  std::optional<int64_t> noverlap = {};
  std::optional<int64_t> nfft = {};
  std::string detrend = "constant";
  bool return_onesided = true;
  int64_t axis = -1;
  bool centered = false;
};
Operand Multitaper(const Arg& x, const MultitaperOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_ESTIMATION_H_
