// Samples from a radio, through SoapySDR. Its library is loaded only when a radio is named.

#ifndef WAVEKILN_TOOLS_IO_RADIO_H_
#define WAVEKILN_TOOLS_IO_RADIO_H_

#include <functional>

#include "wavekiln/tools/io/byte_source.h"

namespace wavekiln {

// What is left out stays as the driver has it.
struct Tuning {
  std::optional<double> frequency = {};
  std::optional<double> rate = {};
  std::optional<double> gain = {};  // In dB.
};

inline constexpr absl::string_view kRadioPrefix = "soapy:";

// Its first channel. `arguments` are SoapySDR's, such as "driver=rtlsdr". It starts to receive when
// it is first read. `warn` is told of overruns, at most once a second, by the thread that reads.
absl::StatusOr<SampleStream> OpenRadio(const std::string& arguments, const Tuning& tuning,
                                       const Intake& intake,
                                       std::function<void(const std::string&)> warn);

}  // namespace wavekiln

#endif  // WAVEKILN_TOOLS_IO_RADIO_H_
