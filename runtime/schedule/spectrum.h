// When an FFT can be computed inside the kernel that reads it.
#ifndef WAVEKILN_RUNTIME_SCHEDULE_SPECTRUM_H_
#define WAVEKILN_RUNTIME_SCHEDULE_SPECTRUM_H_

#include <optional>
#include <vector>

#include "wavekiln/runtime/device_limits.h"
#include "wavekiln/runtime/schedule/kernel.h"

namespace wavekiln {

// A spectrum is an FFT that fits the row kernel, or the last of the unary maps that follow it with
// only plain views between and no other reader. A row kernel applies those maps to each bin once,
// as it puts the bin in shared memory. For each value, this gives that FFT if the value is a
// spectrum.
std::vector<std::optional<ValueId>> FindSpectra(const Program& program, const DeviceLimits& limits);

// The coordinates in the FFT's result that a spectrum's element at `at` comes from.
Coords BinCoords(const Program& program, ValueId spectrum, Coords at);

// How `kernel`, which reads the spectrum at all of `reads`, would hold its FFT. Nothing, if an
// element of its roots needs more than one row, or if rows would be computed again and again.
std::optional<Kernel::Row> HostRow(const Program& program, const Kernel& kernel, ValueId spectrum,
                                   ValueId fft, const std::vector<Coords>& reads);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_SCHEDULE_SPECTRUM_H_
