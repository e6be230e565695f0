// All of wavekiln's public interface.
#ifndef WAVEKILN_WAVEKILN_H_
#define WAVEKILN_WAVEKILN_H_

// IWYU pragma: begin_exports
#include "wavekiln/graph/compose.h"
#include "wavekiln/graph/graph.h"
#include "wavekiln/graph/graph_file.h"
#include "wavekiln/graph/host.h"
#include "wavekiln/graph/npy.h"
#include "wavekiln/ops/arithmetic.h"
#include "wavekiln/ops/bitwise.h"
#include "wavekiln/ops/constant.h"
#include "wavekiln/ops/convolution.h"
#include "wavekiln/ops/estimation.h"
#include "wavekiln/ops/fft.h"
#include "wavekiln/ops/iir.h"
#include "wavekiln/ops/layout.h"
#include "wavekiln/ops/matmul.h"
#include "wavekiln/ops/mel.h"
#include "wavekiln/ops/metrics.h"
#include "wavekiln/ops/modular.h"
#include "wavekiln/ops/multirate.h"
#include "wavekiln/ops/ntt.h"
#include "wavekiln/ops/products.h"
#include "wavekiln/ops/reduction.h"
#include "wavekiln/ops/scaled.h"
#include "wavekiln/ops/sequence.h"
#include "wavekiln/ops/spectral.h"
#include "wavekiln/ops/standard.h"
#include "wavekiln/ops/threshold.h"
#include "wavekiln/ops/transforms.h"
#include "wavekiln/ops/window.h"
#include "wavekiln/runtime/api/compute.h"
#include "wavekiln/runtime/api/eager.h"
#include "wavekiln/runtime/api/fft_plan.h"
#include "wavekiln/runtime/api/image.h"
#include "wavekiln/runtime/device.h"
#include "wavekiln/runtime/executable.h"
#include "wavekiln/runtime/stream/blockwise.h"
#include "wavekiln/runtime/stream/live.h"
// IWYU pragma: end_exports

#endif  // WAVEKILN_WAVEKILN_H_
