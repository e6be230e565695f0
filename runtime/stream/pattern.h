// A graph for a recording with no end, whose kernels serve every length.

#ifndef WAVEKILN_RUNTIME_STREAM_PATTERN_H_
#define WAVEKILN_RUNTIME_STREAM_PATTERN_H_

#include "wavekiln/runtime/stream/needs.h"

namespace wavekiln {

struct EndlessPattern {
  // `actual`, with each node at the place of the one here that has its key. The error says how the
  // two differ by more than their lengths.
  absl::StatusOr<Program> Align(const Program& actual) const;

  Program endless;
  std::vector<Pass> passes;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_PATTERN_H_
