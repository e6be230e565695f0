// Recursive filters by the classical designs, with SciPy's meanings. Each is a constant.

#ifndef WAVEKILN_OPS_FILTER_DESIGN_H_
#define WAVEKILN_OPS_FILTER_DESIGN_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

struct DesignOptions {
  std::string btype = "lowpass";  // Or "highpass"; or with two edges "bandpass" or "bandstop".
  double fs = 2;
  // [sections, 6] for Sosfilt; or "ba" for [2, order + 1], "zeros", "poles" or "gain".
  std::string output = "sos";
  bool analog = false;  // Then edges are in rad/s, and there are no sections.
  DType dtype = DType::kFloat64;
};

// `rp` is the pass band's ripple and `rs` the stop band's loss, in dB.
Operand Butter(Graph& graph, int64_t order, const std::vector<double>& edges,
               const DesignOptions& options = {}, SourceLocation location = {});
Operand Cheby1(Graph& graph, int64_t order, double rp, const std::vector<double>& edges,
               const DesignOptions& options = {}, SourceLocation location = {});
Operand Cheby2(Graph& graph, int64_t order, double rs, const std::vector<double>& edges,
               const DesignOptions& options = {}, SourceLocation location = {});
Operand Ellip(Graph& graph, int64_t order, double rp, double rs, const std::vector<double>& edges,
              const DesignOptions& options = {}, SourceLocation location = {});

// One section, [1, 6]. `q` is the frequency over the width at -3 dB.
Operand Iirnotch(Graph& graph, double frequency, double q, double fs = 2,
                 DType dtype = DType::kFloat64, SourceLocation location = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_FILTER_DESIGN_H_
