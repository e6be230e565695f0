// Giving a graph a picture's channels and frames as a batch, and its results the picture's order.

#ifndef WAVEKILN_TOOLS_JOBS_ARRANGEMENT_H_
#define WAVEKILN_TOOLS_JOBS_ARRANGEMENT_H_

#include "wavekiln/tools/io/sample_file.h"

namespace wavekiln {

struct Arrangement {
  // Moves the axes that are not among `wanted` to the front. If there are any, a depth that the
  // picture lacks is added, so that the graph takes none of them for it.
  static std::optional<Arrangement> Apply(SampleFile& picture, const std::string& wanted);

  // Whether a result has the axes that the graph was given.
  bool Covers(const Shape& result) const;
  // Of such a result.
  Shape Restored(const Shape& sizes) const;
  Region Restored(const Region& region) const {
    return {Restored(region.start), Restored(region.shape)};
  }
  Tensor Restored(const Tensor& block) const;

  Shape shape;              // As the graph gets it.
  std::vector<int> places;  // Where each of the file's axes is in that.
  bool adds_depth;
};

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_JOBS_ARRANGEMENT_H_
