// Spectra over time, and the way back.
#ifndef WAVEKILN_OPS_SPECTRAL_H_
#define WAVEKILN_OPS_SPECTRAL_H_

#include <cstdint>
#include <optional>
#include <string>

#include "wavekiln/ops/window.h"

namespace wavekiln {

// The names and defaults are those of scipy.signal.stft.
struct StftOptions {
  WindowKind window = "hann";
  int64_t nperseg = 256;
  std::optional<int64_t> noverlap = {};  // Half of nperseg, if absent.
  std::optional<int64_t> nfft = {};      // nperseg, if absent.
  bool return_onesided = true;           // Complex input is always two-sided.
  bool centered = false;                 // Puts a two-sided result's lowest frequency first.
  std::string boundary = "zeros";        // Or "even", "odd", "constant" or "none".
  bool padded = true;
  std::string scaling = "spectrum";  // Or "psd" or "none".
  double fs = 1;
  std::string detrend = "none";  // Or "constant" or "linear".
  int64_t axis = -1;             // It becomes that of bins.
};

// [..., samples] -> [..., bins, frames]
Operand Stft(const Arg& x, const StftOptions& options = {});

// The names and defaults are those of scipy.signal.istft.
struct IstftOptions {
  WindowKind window = "hann";
  std::optional<int64_t> nperseg = {};   // The transform's length, if absent.
  std::optional<int64_t> noverlap = {};  // Half of nperseg, if absent.
  std::optional<int64_t> nfft = {};      // From the number of bins, if absent.
  bool input_onesided = true;
  bool boundary = true;              // Whether half a frame is dropped at each end.
  std::string scaling = "spectrum";  // Or "psd" or "none".
  double fs = 1;
  std::optional<int64_t> length = {};  // All that the frames cover, if absent.
};
// [..., bins, frames] -> [..., samples]
Operand Istft(const Arg& bins, const IstftOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_SPECTRAL_H_
