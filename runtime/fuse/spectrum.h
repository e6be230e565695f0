// When an FFT can be computed inside the kernel that reads it.

#ifndef WAVEKILN_RUNTIME_FUSE_SPECTRUM_H_
#define WAVEKILN_RUNTIME_FUSE_SPECTRUM_H_

#include <optional>
#include <set>
#include <vector>

#include "wavekiln/runtime/fuse/target.h"

namespace wavekiln {

// A spectrum is an FFT that fits the row kernel, or the last of the unary maps that follow it with
// only plain views between and no other reader. A row kernel applies those maps to each bin once,
// as it keeps the bin. For each value, this gives that FFT if the value is a spectrum.
std::vector<std::optional<ValueId>> FindSpectra(const Program& program, const Target& target,
                                                bool fuse);

// A reduction of many rows of bins becomes one of each row, which a row kernel can host, and one of
// those totals.
Program WithFoldsByRow(Program program);

// The coordinates in the FFT's result that a spectrum's element at `at` comes from.
Coords BinCoords(const Program& program, ValueId spectrum, Coords at);

// A kernel needs a value's element at these coordinates.
struct Need {
  Coords at;
  Phase phase;
  double count;                  // About how many times in one run.
  std::set<int> branches = {0};  // The sides of guards that it is on. Each has code of its own.
};

// The kernel's rows, once they hold the spectrum too; or an error that says why they cannot.
absl::StatusOr<Kernel::Rows> HostSpectrum(const Program& program, const Kernel& kernel,
                                          ValueId spectrum, ValueId fft,
                                          const std::vector<Need>& needs, const Target& target);

// Whether a reduction can be one of the means of the kernel's rows.
bool IsRowMean(const Program& program, const Kernel& kernel, ValueId reduce,
               const std::vector<Need>& needs);

// The type of a transform's points: complex, or a residue. `dtype` is that of either side.
DType PointType(const prim::Fft& fft, DType dtype);
DType PointType(const Program& program, ValueId fft);

// "real [400]", "inverse complex [8, 8]"
std::string DescribeFft(const Program& program, ValueId fft);

// The rows that the roots' axes pick, and how many each of those adds up, or else 1.
int64_t RowCount(const Shape& shape, const Kernel::Rows& rows);
int64_t RowsAddedUp(const Program& program, const Kernel& kernel, const Kernel::Rows& rows);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_FUSE_SPECTRUM_H_
