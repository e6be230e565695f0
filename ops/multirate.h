// Changes of sample rate, and the design of their filters, with SciPy's meanings. All are
// polyphase: no zero is stuffed, and no sample is computed only to be dropped.

#ifndef WAVEKILN_OPS_MULTIRATE_H_
#define WAVEKILN_OPS_MULTIRATE_H_

#include "wavekiln/ops/window.h"

namespace wavekiln {

struct FirwinOptions {
  WindowKind window = "hamming";
  bool pass_zero = true;  // Whether frequency 0 is in a pass band.
  bool scale = true;      // Whether the first pass band has a gain of just 1.
  double fs = 2;
  DType dtype = DType::kFloat32;
};
// `cutoff` has the edges of the bands, in rising order.
Operand Firwin(Graph& graph, int64_t numtaps, const std::vector<double>& cutoff,
               const FirwinOptions& options = {}, SourceLocation location = {});
// `span` symbols of that pulse, with `sps` samples each. The taps add up to 1.
Operand RootRaisedCosine(Graph& graph, double sps, double rolloff = 0.35, int64_t span = 12,
                         DType dtype = DType::kFloat32, SourceLocation location = {});

Operand Upfirdn(const Arg& h, const Arg& x, int64_t up = 1, int64_t down = 1, int64_t axis = -1);

struct ResampleOptions {
  int64_t axis = -1;
  WindowKind window = {"kaiser", 5};
  std::string padtype = "constant";  // What lies past the ends: any mode of Pad.
  double cval = 0;
};
Operand ResamplePoly(const Arg& x, int64_t up, int64_t down, const ResampleOptions& options = {});

struct DecimateOptions {
  std::optional<int64_t> n = {};  // The filter's order: 8 for "iir", and 20 q for "fir".
  std::string ftype = "iir";
  int64_t axis = -1;
  bool zero_phase = true;
};
Operand Decimate(const Arg& x, int64_t q, const DecimateOptions& options = {});

// [..., samples] -> [..., channels, samples / channels]. Channel k is the band around k / channels
// of the sample rate, shifted to 0 and resampled. The defaults are ResamplePoly's filter.
struct ChannelizeOptions {
  int64_t reach = 10;  // The filter's length on each side, in samples of a channel.
  WindowKind window = {"kaiser", 5};
};
Operand Channelize(const Arg& x, int64_t channels, const ChannelizeOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_MULTIRATE_H_
