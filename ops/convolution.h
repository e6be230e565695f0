// Linear convolution, with the modes of scipy.signal.convolve. Other axes are a batch, and
// broadcast.

#ifndef WAVEKILN_OPS_CONVOLUTION_H_
#define WAVEKILN_OPS_CONVOLUTION_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

struct ConvolveOptions {
  std::string mode = "full";  // Or "same" or "valid".
  // "direct", "fft" for overlap-save, or "auto" to choose by the shorter operand's length.
  std::string method = "auto";
  int64_t axis = -1;  // Of x; and of h, if that has as many axes.
};
// Along one axis. Integers are exact, and wrap.
Operand Convolve(const Arg& x, const Arg& h, const ConvolveOptions& options = {});
Operand Correlate(const Arg& x, const Arg& h, const ConvolveOptions& options = {});

// By one FFT over up to three axes: by default, the last ones that both operands have.
Operand FftConvolve(const Arg& x, const Arg& h, const std::string& mode = "full",
                    const std::vector<int64_t>& axes = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_CONVOLUTION_H_
