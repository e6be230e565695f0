// Code for where a kernel is away from the edges of its paddings.

#ifndef WAVEKILN_RUNTIME_FUSE_INTERIOR_H_
#define WAVEKILN_RUNTIME_FUSE_INTERIOR_H_

#include <optional>
#include <vector>

#include "wavekiln/runtime/fuse/code.h"

namespace wavekiln {

struct Interior {
  Code code;  // With fewer guards, minima and maxima.
  // It is right for all values of the free variable, wherever none of these is negative.
  std::vector<Index> conditions;
};

// Nothing, unless some guard or clamp goes the same way for most values of the other variables.
std::optional<Interior> FindInterior(const Code& code, int free_variable);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_FUSE_INTERIOR_H_
