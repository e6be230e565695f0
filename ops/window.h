// Window functions, with the values of scipy.signal.get_window.
#ifndef WAVEKILN_OPS_WINDOW_H_
#define WAVEKILN_OPS_WINDOW_H_

#include <cstdint>
#include <string>

#include "wavekiln/graph/graph.h"

namespace wavekiln {

struct WindowOptions {
  // Periodic windows suit spectra, and symmetric ones suit filter design.
  bool periodic = true;
  DType dtype = DType::kFloat32;
};

// `kind` is "hann", "hamming", "blackman", "nuttall", "bartlett" or "boxcar".
Operand Window(Graph& graph, const std::string& kind, int64_t length,
               const WindowOptions& options = {}, SourceLocation location = {});

Operand Hann(Graph& graph, int64_t length, const WindowOptions& options = {},
             SourceLocation location = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_WINDOW_H_
