// How far one image has moved from another.

#ifndef WAVEKILN_OPS_REGISTRATION_H_
#define WAVEKILN_OPS_REGISTRATION_H_

#include "wavekiln/ops/window.h"

namespace wavekiln {

struct RegisterOptions {
  int64_t dimensions = 2;  // How many of the last axes make an image. The others broadcast.
  int64_t upsample = 1;    // Past 1, the shift is floating, in steps of 1 / upsample.
  bool whiten = true;  // Whether all frequencies count alike. Dim, noisy frames do better without.
  WindowKind window = {"tukey", 0.5};
  std::string result =
      "shift";  // [..., dimensions]; or "match", the correlation with no shift in its middle.
};
Operand Register(const Arg& reference, const Arg& moved, const RegisterOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_REGISTRATION_H_
