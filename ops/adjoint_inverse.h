// Solving the index of a view for its own coordinates.

#ifndef WAVEKILN_OPS_ADJOINT_INVERSE_H_
#define WAVEKILN_OPS_ADJOINT_INVERSE_H_

#include <optional>
#include <vector>

#include "wavekiln/graph/program.h"
#include "wavekiln/graph/region.h"

namespace wavekiln::adjoint {

// Which elements of a view read each element of a box of its source.
struct Readers {
  Region box;
  // The box in whole hops, if the view makes frames. Then `at` has no division.
  Shape padded;
  // Of the variables: a reshape of that, and then axes that count the readers.
  Shape shape;
  int first_counted;
  Coords at;
  Index guard;  // Where it is negative, there is no such reader.
};

// Together they have each element of the view once, if its guard holds. Nothing, if it looks up, or
// if far more readers would have to be tried than there are.
std::optional<std::vector<Readers>> Inverted(const prim::View& view, const Shape& shape);

}  // namespace wavekiln::adjoint

#endif  // WAVEKILN_OPS_ADJOINT_INVERSE_H_
