// Window functions, with the values of scipy.signal.get_window.
#ifndef WAVEKILN_OPS_WINDOW_H_
#define WAVEKILN_OPS_WINDOW_H_

#include <cstdint>
#include <string>

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// "hann", "hamming", "blackman", "blackmanharris", "nuttall", "flattop", "bartlett", "boxcar",
// {"kaiser", beta}, or "tukey" with or without its alpha.
struct WindowKind {
  // NOLINTBEGIN(google-explicit-constructor)
  WindowKind(const char* name) : name(name) {}
  WindowKind(std::string name, std::optional<double> parameter = std::nullopt)
      : name(std::move(name)), parameter(parameter) {}
  // NOLINTEND(google-explicit-constructor)

  static WindowKind Of(std::vector<double> values) {
    WindowKind kind = "";
    kind.values = std::move(values);
    return kind;
  }

  Attr AsAttr() const {
    if (!values.empty()) return values;
    return parameter ? Attr(Attr::List{name, *parameter}) : Attr(name);
  }

  std::string name;
  std::optional<double> parameter;
  std::vector<double> values;  // If there are any, they are the window.
};

struct WindowOptions {
  // Periodic windows suit spectra, and symmetric ones suit filter design.
  bool periodic = true;
  DType dtype = DType::kFloat32;
};

Operand Window(Graph& graph, const WindowKind& kind, int64_t length,
               const WindowOptions& options = {}, SourceLocation location = {});

Operand Hann(Graph& graph, int64_t length, const WindowOptions& options = {},
             SourceLocation location = {});

// x times a window as long as its axis.
Operand Taper(const Arg& x, const WindowKind& kind = "hann", int64_t axis = -1,
              bool periodic = true);

// Slepian's windows, [count, length], each with a norm of 1. `half_bandwidth` is SciPy's NW.
Operand Dpss(Graph& graph, int64_t length, double half_bandwidth, int64_t count,
             DType dtype = DType::kFloat32, SourceLocation location = {});

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_WINDOW_H_
