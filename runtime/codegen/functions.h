// The functions that every kernel skeleton calls, written from a Kernel.

#ifndef WAVEKILN_RUNTIME_CODEGEN_FUNCTIONS_H_
#define WAVEKILN_RUNTIME_CODEGEN_FUNCTIONS_H_

#include <string>
#include <vector>

#include "wavekiln/runtime/codegen/emitter.h"

namespace wavekiln {

// How threads find elements of the roots: by a row, the flat position on `row_axes` in their order,
// and an item, that on the other axes. With no such axes there is only row 0.
struct Traversal {
  std::vector<int> row_axes = {};
  // If given, each axis is cut into this many equal parts, and a thread takes an element of each.
  Shape parts = {};
};

class KernelFunctions {
 public:
  KernelFunctions(const Program& program, const Fusion& fusion, const Kernel& kernel,
                  ShaderWriter& shader, Traversal traversal);

  // struct Totals, which holds the running values of all folds; Totals identity(); and
  // Totals combine(Totals a, Totals b).
  void WriteTotals() const { WriteTotals(folds_, ""); }
  // Totals fold(int row, int item, int first, int end), over every STEP-th term. There must be at
  // least one.
  void WriteFold() const;
  // void store(int row, int item), with the Totals after them if there are folds, or the bin if
  // rows are direct.
  void WriteStore() const;

  // The rest are for rows. They read the bins of a link through kept_at<link>(slot, bin).
  // load<link>(int row, int term, int n): a transform's input.
  void WriteLoad(int link) const;
  // keep<link>(x): the unary maps from a bin to what shared memory holds of it.
  void WriteKeep(int link) const;
  // MeanTotals and its two functions, and mean_fold(int row, int term, int first), over every
  // MEAN_LANES-th sample.
  void WriteMeans() const;
  // int place(int row, int item): the flat position in the roots.
  void WritePlace() const;

 private:
  using Folds = std::vector<Kernel::Fold>;

  // Declares the row and the item as variables 0 and 1. Gives what the Kernel's variables stand
  // for, with room for the term.
  Coords Locate(Emitter& emitter) const;
  // The same, for the thread's element in one part.
  Coords InPart(Coords variables, int64_t part) const;
  Coords RootCoords(const Coords& variables) const {
    return {variables.begin(), variables.begin() + std::ssize(kernel_.shape)};
  }
  void SupplyBins(Emitter& emitter, int link, const std::string& slot) const;
  // Supplies the results of `count` folds from `first` on, out of the struct `totals`.
  void SupplyFolds(Emitter& emitter, const Folds& folds, size_t first, size_t count,
                   const std::string& totals) const;
  void WriteTotals(const Folds& folds, const std::string& prefix) const;
  Emitter::Names TermOf(Emitter& emitter, const Kernel::Fold& fold, const Coords& variables,
                        const Index& position, const std::string& name) const;
  // The members of `totals` that belong to fold `i`.
  Emitter::Names Fields(const Folds& folds, size_t i, const std::string& totals) const;

  const Program& program_;
  const Fusion& fusion_;
  const Kernel& kernel_;
  ShaderWriter& shader_;
  Traversal traversal_;
  Shape part_shape_;
  Folds folds_;  // The kernel's, once for each part.
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_CODEGEN_FUNCTIONS_H_
