// The functions that every kernel skeleton calls, written from a Kernel.
#ifndef WAVEKILN_RUNTIME_CODEGEN_FUNCTIONS_H_
#define WAVEKILN_RUNTIME_CODEGEN_FUNCTIONS_H_

#include <string>

#include "wavekiln/runtime/codegen/emitter.h"

namespace wavekiln {

// The functions find an element of the roots by a row and an item: the flat positions on the axes
// that pick an FFT's row, and on the others. In a scan, the row is the position along its axis.
// Otherwise there is only row 0.
class KernelFunctions {
 public:
  KernelFunctions(const Program& program, const Fusion& fusion, const Kernel& kernel,
                  ShaderWriter& shader)
      : program_(program), fusion_(fusion), kernel_(kernel), shader_(shader) {}

  // struct Totals, which holds the running values of all folds; Totals identity(); and
  // Totals combine(Totals a, Totals b).
  void WriteTotals() const;

  // Totals fold(int row, int item, int first, int end), over every STEP-th term. There must be at
  // least one.
  void WriteFold() const;

  // void store(int row, int item), with the Totals after them if there are folds, or the bin if a
  // row is direct. A row that is not direct is read through kept_at(bin).
  void WriteStore() const;

  // Sample load(int row, int n): the FFT's input.
  void WriteLoad() const;

  // Kept keep(Result x): the unary maps from a bin to what shared memory holds of it.
  void WriteKeep() const;

 private:
  // Declares the row and the item as variables 0 and 1, and gives the roots' coordinates.
  Coords Locate(Emitter& emitter) const;
  void SupplySpectrum(Emitter& emitter) const;
  const prim::Folding& FoldingOf(const Kernel::Fold& fold) const;
  // The members of `totals` that belong to fold `i`.
  Emitter::Names Fields(const std::string& totals, size_t i) const;

  const Program& program_;
  const Fusion& fusion_;
  const Kernel& kernel_;
  ShaderWriter& shader_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_CODEGEN_FUNCTIONS_H_
