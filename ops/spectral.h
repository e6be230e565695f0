// Spectra over time, and the filter banks that are applied to them.
#ifndef WAVEKILN_OPS_SPECTRAL_H_
#define WAVEKILN_OPS_SPECTRAL_H_

#include <cstdint>
#include <optional>
#include <string>

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// The names and defaults are those of scipy.signal.stft.
struct StftOptions {
  std::string window = "hann";
  int64_t nperseg = 256;
  std::optional<int64_t> noverlap = {};  // Half of nperseg, if absent.
  std::optional<int64_t> nfft = {};      // nperseg, if absent.
  bool return_onesided = true;           // Complex input is always two-sided.
  bool centered = false;                 // Puts a two-sided result's lowest frequency first.
  std::string boundary = "zeros";        // Or "even", "constant" or "none".
  bool padded = true;
  std::string scaling = "spectrum";  // Or "psd" or "none".
  double fs = 1;
};

// [..., samples] -> [..., bins, frames]
Operand Stft(const Arg& x, const StftOptions& options = {});

struct MelOptions {
  double rate = 0;
  int64_t fft_length = 0;
  int64_t mels = 80;
  double fmin = 0;
  std::optional<double> fmax = {};  // Half the rate, if absent.
  std::string scale = "slaney";     // Or "htk".
  std::string norm = "slaney";      // Equal areas; or "none" for peaks of 1.
  DType dtype = DType::kFloat32;
};

// Triangular filters, [mels, fft_length / 2 + 1]. The defaults are Whisper's.
Operand MelFilters(Graph& graph, const MelOptions& options, SourceLocation location = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_SPECTRAL_H_
