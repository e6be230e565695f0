// All that planning asks of a back end: what fits, what is cheap, and the steps of a kernel.

#ifndef WAVEKILN_RUNTIME_FUSE_TARGET_H_
#define WAVEKILN_RUNTIME_FUSE_TARGET_H_

#include <limits>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/runtime/fuse/code.h"
#include "wavekiln/runtime/plan.h"

namespace wavekiln {

struct KernelJob {
  // For Kernel::Lines: the node, and the length of the lines that it reads.
  const Program::Node& lines() const { return program[std::get<Kernel::Lines>(kernel.kind).node]; }
  int64_t line_length() const { return program[lines().inputs[0]].type.shape.back(); }

  const Program& program;
  const Kernel& kernel;
  const KernelCode& code;
  const DeviceLimits& limits;
  const Fusion& fusion;
};

// A step whose memory has no place yet.
struct DraftStep {
  // Totals that a kernel leaves for a later part of itself.
  struct Partials {
    int id;  // Tells apart those of one kernel.
    int64_t bytes;
    bool operator==(const Partials&) const = default;
  };
  struct Buffer {
    std::variant<ValueId, Tensor, Partials> contents;
    bool is_written;
  };

  Plan::Step step;              // With no nodes and no bindings.
  std::vector<Buffer> buffers;  // In the order of those.
};

class Target {
 public:
  explicit Target(const DeviceLimits& limits) : limits_(limits) {}
  virtual ~Target() = default;

  const DeviceLimits& limits() const { return limits_; }

  // Afterwards each FFT either fits a row kernel or suits the library, and each cascade fits a
  // kernel. No node is dead.
  virtual Program Route(const Program& program, bool fuse) const = 0;
  virtual bool FitsRowKernel(const Program& program, ValueId fft, bool fuse) const = 0;
  // What takes the other FFTs, from memory to memory. A target need have none.
  virtual std::string library() const { return {}; }
  // Whether that is the better choice for one that has nothing to fuse with.
  virtual bool PrefersLibrary(const Program&, ValueId) const { return false; }

  // Whether its row kernel can have a Kernel::Rows::period, as for the blocks of a convolution.
  virtual bool TakesPeriods(const Program&, ValueId) const { return false; }

  // Whether a kernel that is still growing fits with its rows, and whether folds fit one loop.
  virtual bool RowsFit(const Program& program, const Kernel& kernel) const = 0;
  virtual bool FoldsFit(const Program& program, std::span<const Kernel::Fold> folds) const = 0;
  // How often the terms of a fold may compute a cheap value again, before it is better stored.
  virtual double most_repeats() const { return std::numeric_limits<double>::infinity(); }
  // A padding to at most so many times its source is read and then replaced, with no branch.
  virtual double widest_read() const { return 4; }
  // How many elements apart the rows of an intermediate between row kernels are to lie.
  virtual int64_t PitchOf(const TensorType& type) const { return type.shape.back(); }
  // The most elements of a tensor in memory, as a power of two.
  virtual int index_bits() const = 0;

  // To run in order. An error need not name the node.
  virtual absl::StatusOr<std::vector<DraftStep>> StepsOf(const KernelJob& job) const = 0;
  // For a plan that is otherwise complete.
  virtual void Finish(Plan&) const {}

 private:
  DeviceLimits limits_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_FUSE_TARGET_H_
