// Spectra over time whose windows shrink as the frequency rises. Each gives [..., frequencies,
// times].

#ifndef WAVEKILN_OPS_WAVELET_H_
#define WAVEKILN_OPS_WAVELET_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// With Morlet's wavelets, of the standard deviation w fs / (2 pi frequency) in samples.
Operand Cwt(const Arg& x, const std::vector<double>& frequencies, double fs = 1, double w = 5);

// The names and defaults are those of librosa.cqt.
struct CqtOptions {
  double rate = 22050;
  int64_t hop_length = 512;
  double fmin = 32.70319566257483;  // The note C1.
  int64_t n_bins = 84;
  int64_t bins_per_octave = 12;
  double filter_scale = 1;
  bool scale = true;
};
Operand Cqt(const Arg& x, const CqtOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_WAVELET_H_
