// FFTW, as the outside opinion on transforms.
#ifndef WAVEKILN_TESTS_ORACLE_H_
#define WAVEKILN_TESTS_ORACLE_H_

#include <ostream>
#include <string>

#include "wavekiln/tests/support.h"

namespace wavekiln {

struct FftCase {
  std::string kind;  // "fft", "ifft", "rfft" or "irfft".
  Shape lengths;
  int64_t batch = 3;
  bool is_double = false;

  TensorType input() const;
  double tolerance() const { return is_double ? 5e-15 : 1e-6; }
  Operand Apply(Operand x) const;
  // In double precision, with NumPy's meaning for bins that no real signal has.
  Tensor Expected(const Tensor& x) const;
};

std::ostream& operator<<(std::ostream& out, const FftCase& c);
std::string NameOf(const testing::TestParamInfo<FftCase>& info);

// Runs the transform alone on noise, and checks it and that its input is kept.
void ExpectMatchesFftw(const FftCase& c, bool fuse);

}  // namespace wavekiln

#endif  // WAVEKILN_TESTS_ORACLE_H_
