// Where the windows of a convolution or a pooling lie.

#ifndef WAVEKILN_TOOLS_IMPORT_ONNX_GEOMETRY_H_
#define WAVEKILN_TOOLS_IMPORT_ONNX_GEOMETRY_H_

#include <algorithm>

#include "wavekiln/tools/import/call.h"

namespace wavekiln::foreign {

// Its attributes, each with an entry for every spatial axis.
struct Geometry {
  Geometry(const Call& in, int rank)
      : strides(in.List("strides", Ints(rank, 1))),
        dilations(in.List("dilations", Ints(rank, 1))),
        pads(in.List("pads", Ints(2 * static_cast<size_t>(rank)))),
        auto_pad(in.Text("auto_pad", "NOTSET")) {
    if (std::ssize(strides) != rank || std::ssize(dilations) != rank ||
        std::ssize(pads) / 2 != rank)
      Refuse("its strides, dilations or pads are not for ", rank, " axes");
    if (std::min(std::ranges::min(strides), std::ranges::min(dilations)) < 1)
      Refuse("its strides and dilations must be positive");
    if (auto_pad != "NOTSET" && auto_pad != "VALID" && !IsSame())
      Refuse("auto_pad cannot be '", auto_pad, "'");
    for (const Ints* list : {&strides, &dilations, &pads}) std::ranges::for_each(*list, Bounded);
  }

  bool IsSame() const { return auto_pad == "SAME_UPPER" || auto_pad == "SAME_LOWER"; }
  int64_t Span(int axis, int64_t taps) const {
    return Elements({std::max<int64_t>(taps - 1, 0), dilations[axis]}) + 1;
  }
  std::pair<int64_t, int64_t> Pads(int axis) const {
    return {pads[axis], pads[axis + strides.size()]};
  }
  std::pair<int64_t, int64_t> Shared(int64_t total) const {
    const int64_t half = total >> 1;
    return auto_pad == "SAME_UPPER" ? std::pair(half, total - half) : std::pair(total - half, half);
  }
  // Those of an axis of that size.
  std::pair<int64_t, int64_t> PadsFor(int axis, int64_t size, int64_t taps) const {
    const int64_t missing =
        (CeilDiv(size, strides[axis]) - 1) * strides[axis] + Span(axis, taps) - size;
    return IsSame() ? Shared(std::max<int64_t>(missing, 0)) : Pads(axis);
  }

  Ints strides;
  Ints dilations;
  Ints pads;
  std::string auto_pad;
};

}  // namespace wavekiln::foreign

#endif  // WAVEKILN_TOOLS_IMPORT_ONNX_GEOMETRY_H_
