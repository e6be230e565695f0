// The functions that every kernel skeleton calls, printed from a kernel's Code.

#ifndef WAVEKILN_RUNTIME_VULKAN_GLSL_FUNCTIONS_H_
#define WAVEKILN_RUNTIME_VULKAN_GLSL_FUNCTIONS_H_

#include <string>
#include <vector>

#include "wavekiln/runtime/vulkan/glsl/printer.h"

namespace wavekiln::vulkan {

// How threads find elements of the roots: by a row, the flat position on `row_axes` in their order,
// and an item, that on the other axes. With no such axes there is only row 0.
struct Traversal {
  std::vector<int> row_axes = {};
  // If given, each axis is cut into this many equal parts, and a thread takes an element of each.
  Shape parts = {};
};

class KernelFunctions {
 public:
  KernelFunctions(const KernelJob& job, ShaderWriter& shader, Traversal traversal);

  // struct Totals, which holds the running values of all folds; Totals identity(); and
  // Totals combine(Totals a, Totals b).
  void WriteTotals() const { WriteTotals(code_.fold, Elements(traversal_.parts), ""); }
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
  // Declares the row and the item as variables 0 and 1. Gives what the Kernel's variables stand
  // for, with room for the term and the sample.
  Coords Locate(Printer& printer) const;
  // The same for a load, with the term as variable 2 and that many samples as variable 3.
  Coords LocateSample(Printer& printer, int64_t samples) const;
  // The variables of the thread's element in one part.
  Coords InPart(Coords variables, int64_t part) const;
  // The call reads bins in that slot of the tile.
  Printer::Call CallOf(const Code& code, Coords variables, Printer::Names arguments = {},
                       const std::string& slot = "current_slot") const;
  void WriteTotals(const std::optional<FoldCode>& fold, int64_t parts,
                   const std::string& prefix) const;

  const Program& program_;
  const Kernel& kernel_;
  const KernelCode& code_;
  ShaderWriter& shader_;
  Traversal traversal_;
  Shape part_shape_;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_GLSL_FUNCTIONS_H_
