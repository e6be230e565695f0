// Fourier transforms of any length over 1 to 3 axes; the other axes are a batch.
#ifndef WAVEKILN_OPS_FFT_H_
#define WAVEKILN_OPS_FFT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "wavekiln/graph/graph.h"

namespace wavekiln {

struct FftOptions {
  // The length of the signal on each axis. The input is cropped or padded with zeros to suit.
  std::vector<int64_t> fft_length = {};
  // The last ones, if empty. A real transform halves the last that is listed.
  std::vector<int64_t> axes = {};
  // Which direction is divided by the length: "backward", "forward", or "ortho" for both by its
  // root.
  std::string norm = "backward";
  // fft_length as an operand, as TensorFlow has it. It must be constant.
  std::optional<Operand> lengths = {};
};

Operand Fft(const Arg& x, const FftOptions& options = {});
Operand Fft2d(const Arg& x, const FftOptions& options = {});
Operand Fft3d(const Arg& x, const FftOptions& options = {});

Operand Ifft(const Arg& x, const FftOptions& options = {});
Operand Ifft2d(const Arg& x, const FftOptions& options = {});
Operand Ifft3d(const Arg& x, const FftOptions& options = {});

Operand Rfft(const Arg& x, const FftOptions& options = {});
Operand Rfft2d(const Arg& x, const FftOptions& options = {});
Operand Rfft3d(const Arg& x, const FftOptions& options = {});

Operand Irfft(const Arg& x, const FftOptions& options = {});
Operand Irfft2d(const Arg& x, const FftOptions& options = {});
Operand Irfft3d(const Arg& x, const FftOptions& options = {});

// TensorFlow's older names for the complex transforms.
Operand BatchFft(const Arg& x, const FftOptions& options = {});
Operand BatchFft2d(const Arg& x, const FftOptions& options = {});
Operand BatchFft3d(const Arg& x, const FftOptions& options = {});
Operand BatchIfft(const Arg& x, const FftOptions& options = {});
Operand BatchIfft2d(const Arg& x, const FftOptions& options = {});
Operand BatchIfft3d(const Arg& x, const FftOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_FFT_H_
