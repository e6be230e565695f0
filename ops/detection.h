// Peaks and targets. A list has a fixed capacity, and is filled up with -1, or NaN if it is
// floating.

#ifndef WAVEKILN_OPS_DETECTION_H_
#define WAVEKILN_OPS_DETECTION_H_

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// As scipy.signal.find_peaks, along the last axis. Each range is empty, {least} or {least, most}.
struct PeakOptions {
  std::vector<double> height = {};
  std::vector<double> threshold = {};
  std::optional<double> distance = {};
  std::vector<double> prominence = {};
  std::vector<double> width = {};
  std::optional<double> wlen = {};
  double rel_height = 0.5;
  std::vector<double> plateau_size = {};
  std::optional<int64_t> size = {};  // Room for all, if absent.
  std::string result = "peaks";      // Or "count", or one of SciPy's properties, such as "widths".
};
Operand FindPeaks(const Arg& x, const PeakOptions& options = {});

// Cell-averaging CFAR over the last two axes. `guard` and `train` count cells on each side, for
// both axes or for each.
struct CfarOptions {
  double factor = 10;  // How many times the noise a target must exceed.
  bool peaks = true;   // Whether it must also be the greatest of its eight neighbours.
  int64_t size = 256;
  std::string result = "detections";  // [..., size, 2]; or "count", "mask" or "noise".
};
Operand Cfar2d(const Arg& power, const std::vector<int64_t>& guard,
               const std::vector<int64_t>& train, const CfarOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_DETECTION_H_
