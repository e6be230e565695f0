// ONNX's signal ops and convolutions, with its own conventions.

#ifndef WAVEKILN_TOOLS_IMPORT_ONNX_SIGNAL_H_
#define WAVEKILN_TOOLS_IMPORT_ONNX_SIGNAL_H_

#include "wavekiln/tools/import/call.h"

namespace wavekiln::foreign {

Results Dft(const Call& in);
Results Stft(const Call& in);
// a0 - a1 cos(t) + a2 cos(2t).
Translator CosineWindow(double a0, double a1, double a2);
Results MelWeightMatrix(const Call& in);
Results Conv(const Call& in);
Results ConvTranspose(const Call& in);

}  // namespace wavekiln::foreign

#endif  // WAVEKILN_TOOLS_IMPORT_ONNX_SIGNAL_H_
