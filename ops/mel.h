// The mel scale: filter banks, and speech features.

#ifndef WAVEKILN_OPS_MEL_H_
#define WAVEKILN_OPS_MEL_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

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

// The defaults suit speech at 16 kHz.
struct MfccOptions {
  double rate = 16000;
  int64_t n_mfcc = 13;
  int64_t n_fft = 400;
  int64_t hop_length = 160;
  int64_t n_mels = 40;
  double fmin = 0;
  std::optional<double> fmax = {};    // Half the rate, if absent.
  std::optional<double> top_db = {};  // As for PowerToDb, in each clip.
};
// [..., samples] -> [..., n_mfcc, frames]: the orthonormal DCT of the mel bands' power in dB, for
// centred Hann frames.
Operand Mfcc(const Arg& x, const MfccOptions& options = {});

struct DecibelOptions {
  double ref = 1;
  double amin = 1e-10;
  std::optional<double> top_db = {};  // How far below the greatest a result may be.
  std::vector<int64_t> axes = {};     // Over which that is sought. All, if empty.
};
Operand PowerToDb(const Arg& x, const DecibelOptions& options = {});

// The names and defaults are Kaldi's, but there is no dither. Times are in ms.
struct FbankOptions {
  double rate = 16000;
  int64_t num_mel_bins = 23;
  double frame_length = 25;
  double frame_shift = 10;
  double low_freq = 20;
  double high_freq = 0;
  double preemphasis_coefficient = 0.97;
  bool remove_dc_offset = true;
  bool snip_edges = true;
  std::string window_type = "povey";
};
// [..., samples] -> [..., frames, mels]
Operand Fbank(const Arg& x, const FbankOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_MEL_H_
