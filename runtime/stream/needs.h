// Which part of each value a part of the results needs. Halos and rates follow from that.

#ifndef WAVEKILN_RUNTIME_STREAM_NEEDS_H_
#define WAVEKILN_RUNTIME_STREAM_NEEDS_H_

#include <map>
#include <optional>
#include <set>
#include <string>

#include "wavekiln/graph/program.h"
#include "wavekiln/graph/region.h"

namespace wavekiln {

// A sweep over one shape, patch by patch.
struct Pass {
  int64_t PatchCount() const;
  // Those at the ends are cut short.
  Region PatchAt(int64_t number) const;

  Shape domain;
  std::vector<ValueId> stored = {};  // Values of that shape, which go to the host.
  std::vector<ValueId> folds = {};   // Reductions of values of that shape, which the host finishes.
  std::vector<bool> given = {};      // For each value: whether it is read rather than computed.
  int level = 0;                     // Passes of one level do not depend on each other.
  std::optional<int> only_axis = {};  // If set, no other is cut.
  Shape patch = {};
  int inner_axis = 0;                            // Patches move along it first.
  std::set<std::pair<ValueId, int>> whole = {};  // Axes of values that no patch takes a part of.
};

// Names nodes in the same way whatever the length of the recording.
class NodeKeys {
 public:
  // The program must outlive it.
  explicit NodeKeys(const Program& program);
  std::string Of(ValueId id) const;

 private:
  const Program& program_;
  std::vector<int> earlier_;  // Values of the same primitive, whose origins have the same name.
};

// Regions of inputs and scans, by their keys.
using Starts = std::map<std::string, Region>;

struct Needs {
  std::vector<std::optional<Region>> of;  // For each value.
  std::vector<bool> given;                // The pass's.
  Region patch;
  Starts carries = {};  // The scans whose totals the next patch takes over, and where it does.
};

// With no `carried`, scans are taken to start anywhere. Otherwise one starts where its totals are
// carried to, or else at 0. `next` is what the following patch would like.
Needs FindNeeds(const Program& program, const Pass& pass, const Region& patch,
                const Starts* carried = nullptr, const Starts& next = {});
Starts StartsOf(const Program& program, const Needs& needs);

// From this axis on, the value's primitive can only compute all of it.
int FirstWholeAxis(const Program& program, ValueId id);
// The same coordinates in a part of their tensor.
Coords Relative(Coords coords, const Region& region);
// A view's coordinates in its source and its guard, for the elements of a region.
prim::View ViewOf(const prim::View& view, const Region& region);
// What a value that is computed in `region` reads of its input number `i`, if anything.
std::optional<Region> RegionRead(const Program& program, ValueId id, const Region& region,
                                 size_t i);

// The bytes of all that is needed, except views that are computed: a guide to work and memory.
double WeightOf(const Program& program, const Needs& needs);
// The shape that the pass sweeps in a program with the same nodes as its own; and what all of that
// needs.
Shape DomainIn(const Program& program, const Pass& pass);
Needs AllNeeds(const Program& program, const Pass& pass);
// The last node that needs much: the one to blame if the patch is small.
ValueId Culprit(const Program& program, const Needs& needs);

// The least step along an axis after which a patch meets the same index expressions again.
int64_t PeriodOf(const Program& program, const Pass& pass, const Region& patch, int axis);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_NEEDS_H_
