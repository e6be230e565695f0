// Transforms that are built on the FFT, with SciPy's meanings.

#ifndef WAVEKILN_OPS_TRANSFORMS_H_
#define WAVEKILN_OPS_TRANSFORMS_H_

#include "wavekiln/ops/window.h"

namespace wavekiln {

// The analytic signal of a real one, which is first cropped or padded to `n` if that is given.
Operand Hilbert(const Arg& x, std::optional<int64_t> n = std::nullopt, int64_t axis = -1);

struct DctOptions {
  int64_t type = 2;  // 1 to 4.
  std::optional<int64_t> n = {};
  int64_t axis = -1;
  std::string norm = "backward";  // Or "ortho" or "forward".
};
Operand Dct(const Arg& x, const DctOptions& options = {});
Operand Idct(const Arg& x, const DctOptions& options = {});
Operand Dst(const Arg& x, const DctOptions& options = {});
Operand Idst(const Arg& x, const DctOptions& options = {});

// A periodic signal as `num` samples. The window tapers its spectrum.
Operand Resample(const Arg& x, int64_t num, int64_t axis = -1,
                 const std::optional<WindowKind>& window = {});

// The frequencies of the bins of Fft and of Rfft, for n samples that are d apart.
Operand Fftfreq(Graph& graph, int64_t n, double d = 1, DType dtype = DType::kFloat32,
                SourceLocation location = {});
Operand Rfftfreq(Graph& graph, int64_t n, double d = 1, DType dtype = DType::kFloat32,
                 SourceLocation location = {});

// The z-transform at the m points a * w^-k. By default those are the FFT's.
struct CztOptions {
  std::optional<int64_t> m = {};
  std::optional<std::complex<double>> w = {};
  std::complex<double> a = 1;
  int64_t axis = -1;
};
Operand Czt(const Arg& x, const CztOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_TRANSFORMS_H_
