// The rows of ONNX's table for the layers of small networks.

#ifndef WAVEKILN_TOOLS_IMPORT_ONNX_LAYERS_H_
#define WAVEKILN_TOOLS_IMPORT_ONNX_LAYERS_H_

#include "wavekiln/tools/import/call.h"

namespace wavekiln::foreign {

ForeignOps OnnxActivations();
// Normalization, pooling, and picking by indices.
ForeignOps OnnxLayers();
ForeignOps OnnxRecurrentLayers();

}  // namespace wavekiln::foreign

#endif  // WAVEKILN_TOOLS_IMPORT_ONNX_LAYERS_H_
