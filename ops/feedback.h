// Loops that follow a signal: its level, its carrier, its symbols' clock, or a filter for it. A
// sample that is not finite leaves the state as it is.

#ifndef WAVEKILN_OPS_FEEDBACK_H_
#define WAVEKILN_OPS_FEEDBACK_H_

#include <numbers>

#include "wavekiln/graph/graph.h"

namespace wavekiln {

// docs/ops.md describes the options.

struct AgcOptions {
  double rate = 1e-4;
  double reference = 1;
  double gain = 1;
  double max_gain = 65536;
  std::string law = "linear";     // Or "exponential".
  std::string result = "signal";  // Or "gain".
  int64_t axis = -1;
};
Operand Agc(const Arg& x, const AgcOptions& options = {});

// Frequencies are in the units of `fs`; by default, radians for each sample.
struct CarrierOptions {
  double frequency = 0;
  std::optional<double> min_frequency = {};
  std::optional<double> max_frequency = {};
  double damping = std::numbers::sqrt2 / 2;
  double fs = 2 * std::numbers::pi;
  std::optional<std::string> result = {};  // "carrier", "baseband", "phase" or "frequency".
  int64_t axis = -1;
};
// By default these give the carrier, and the baseband.
Operand Pll(const Arg& x, double bandwidth, const CarrierOptions& options = {});
Operand Costas(const Arg& x, double bandwidth, int64_t order, const CarrierOptions& options = {});

struct SymbolSyncOptions {
  double bandwidth = 0.01;
  double damping = 1;
  double max_deviation = 0.02;
  std::string result = "symbols";  // Or "count" or "slots".
  int64_t axis = -1;
};
Operand SymbolSync(const Arg& x, double sps, const SymbolSyncOptions& options = {});

// `result` is "estimate", "error" or "weights".
Operand Lms(const Arg& x, const Arg& desired, int64_t taps, double mu,
            const std::string& result = "estimate");
Operand Nlms(const Arg& x, const Arg& desired, int64_t taps, double mu,
             const std::string& result = "estimate", double epsilon = 1e-6);

}  // namespace wavekiln

#endif  // WAVEKILN_OPS_FEEDBACK_H_
