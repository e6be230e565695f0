// Pictures of tensors.
#ifndef WAVEKILN_TOOLS_IO_PLOT_H_
#define WAVEKILN_TOOLS_IO_PLOT_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/graph/tensor.h"
#include "wavekiln/tools/io/canvas.h"

namespace wavekiln {

struct Interval {
  double low;
  double high;
};

struct PlotAxis {
  std::string label;
  // The values at the first and the last element. If absent, elements are numbered.
  std::optional<Interval> ends = {};
};

struct PlotStyle {
  std::string title;
  PlotAxis x;
  PlotAxis y;  // Of an image's rows.
  std::string value;
  bool decibels = false;  // Draws 10 log10 of real values, and 20 log10 of magnitudes.
  bool photo = false;     // Grey, with square pixels and row 0 at the top.
  bool curves = false;    // A matrix of a few rows gives a curve for each.
  bool points = false;    // All values are points of the complex plane.
};

// Refuses what Plot cannot draw.
absl::Status CheckPlottable(const TensorType& type);

// A vector becomes a curve, and a matrix an image with a colour bar and row 0 at the bottom. With
// more axes, each matrix gets a panel. Complex values are drawn as magnitudes. Where a pixel covers
// several elements it shows the greatest, so that no peak is lost.
absl::StatusOr<std::string> Plot(const Tensor& tensor, const PlotStyle& style,
                                 PictureFormat format);

// Round numbers inside the interval, about `count` of them.
std::vector<double> Ticks(Interval interval, int count);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_PLOT_H_
