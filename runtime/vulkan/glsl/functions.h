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
  // A thread's parts: so many neighbouring items, which then count as one; or so many rows of the
  // row kernel, `row_step` slots apart.
  int items = 1;
  int rows = 1;
  int row_step = 0;
  int terms = 1;  // Neighbouring terms of a fold that count as one.
};

// A call of a type's constructor.
std::string Construct(const std::string& type, const Printer::Names& fields);
// The members of `totals`, a GLSL prefix, that belong to one part.
Printer::Names FieldsOf(const std::optional<FoldCode>& fold, int64_t part,
                        const std::string& totals);
// Prints a term of the fold, and gives the totals with it.
Printer::Names AddTerm(Printer& printer, const FoldCode& fold, Printer::Call term,
                       Printer::Names totals);

class KernelFunctions {
 public:
  KernelFunctions(const KernelJob& job, ShaderWriter& shader, Traversal traversal)
      : program_(job.program),
        kernel_(job.kernel),
        code_(job.code),
        shader_(shader),
        traversal_(std::move(traversal)) {}

  // struct Totals, which holds the running values of all folds and parts; Totals identity(); and
  // Totals combine(Totals a, Totals b).
  void WriteTotals() const { WriteTotals(code_.fold, parts(), ""); }
  // Totals merge_subgroup(Totals totals): those of so many lanes of a subgroup, `stride` apart.
  void WriteShuffles(int lanes, int stride) const;
  // Totals <name>(int row, int item, int first, int end), over every STEP-th term. There must be at
  // least one.
  void WriteFold(const std::string& name = "fold") const;
  // Totals add_term(Totals totals, int row, int item, int term)
  void WriteAddTerm() const;
  // void <name>(int row, int item), with the Totals after them if there are folds, the bin if rows
  // are direct, or the result of lines.
  void WriteStore(const std::string& name = "store") const;
  // input<i>(int row, int item, int n): an element of that input of lines. A scatter's patches take
  // one more, for the element.
  void WriteLineInput(int i) const;

  // The rest are for rows. They read the bins of a link through kept_at<link>.
  // load_samples<link>(int row, int term, int j, out x[]): the input of one butterfly of a
  // transform's first stage, of which there are `count`. If the result is true, that is only for
  // where is_interior<link>(int row, int term) holds, and load<link>(int row, int term, int n) is
  // for any.
  bool WriteLoads(int link, int radix, int count) const;
  // keep<link>(x): the unary maps from a bin to what shared memory holds of it.
  void WriteKeep(int link) const;
  // MeanTotals and its two functions, and mean_fold(int row, int term, int first), over every
  // `lanes`-th sample.
  void WriteMeans(int lanes) const;
  // int place(int row, int item): the flat position in the roots.
  void WritePlace() const;

 private:
  int parts() const { return traversal_.items * traversal_.rows; }
  // The roots' shape, on the axes of the rows and on those of the items.
  std::pair<std::vector<int>, Shape> AxesOf(bool of_rows) const;
  // Declares the row and the item as variables 0 and 1.
  std::pair<Index, Index> Declare(Printer& printer) const;
  // What the Kernel's variables stand for, with room for the term and the sample.
  Coords Locate(const Index& row, const Index& item) const;
  Coords Locate(Printer& printer) const;
  // The same for a load, with the term as variable 2 and that many samples as variable 3.
  Coords LocateSample(Printer& printer, int64_t samples) const;
  // A call for each part.
  std::vector<Printer::Call> CallsOf(Printer& printer, const Code& code,
                                     const std::pair<Index, Index>& place) const;
  // The call reads bins in the slot of that part.
  Printer::Call CallOf(const Code& code, Coords variables, Printer::Names arguments = {},
                       int part = 0) const;
  std::string SlotOf(int part) const;
  void WriteSamples(const Code& load, int link, int radix, int count) const;
  void WriteTotals(const std::optional<FoldCode>& fold, int64_t parts,
                   const std::string& prefix) const;

  const Program& program_;
  const Kernel& kernel_;
  const KernelCode& code_;
  ShaderWriter& shader_;
  const Traversal traversal_;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_GLSL_FUNCTIONS_H_
