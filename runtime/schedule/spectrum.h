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
// spectrum. Without `fuse`, only modular transforms are, since they have no other engine.
std::vector<std::optional<ValueId>> FindSpectra(const Program& program, const DeviceLimits& limits,
                                                bool fuse);

// The coordinates in the FFT's result that a spectrum's element at `at` comes from.
Coords BinCoords(const Program& program, ValueId spectrum, Coords at);

// A kernel needs a value's element at these coordinates.
struct Need {
  Coords at;
  Phase phase;
  double count;  // About how many times in one run.
};

// The kernel's rows, once they hold the spectrum too; or an error that says why they cannot.
absl::StatusOr<Kernel::Rows> HostSpectrum(const Program& program, const Kernel& kernel,
                                          ValueId spectrum, ValueId fft,
                                          const std::vector<Need>& needs);

// Whether a reduction can be one of the means of the kernel's rows.
bool IsRowMean(const Program& program, const Kernel& kernel, ValueId reduce,
               const std::vector<Need>& needs);

// The rows that the roots' axes pick, and how many each of those adds up, or else 1.
int64_t RowCount(const Shape& shape, const Kernel::Rows& rows);
int64_t RowsAddedUp(const Program& program, const Kernel& kernel, const Kernel::Rows& rows);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_SCHEDULE_SPECTRUM_H_
