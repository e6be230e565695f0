#include "wavekiln/runtime/placement.h"

#include "wavekiln/runtime/plan.h"
#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, Placement) {
  EXPECT_EQ(DenseStrides({2, 3}), (Shape{3, 1}));
  const Layout layout = Layout::Of({4}, {2}, 1);
  EXPECT_EQ(layout, (Layout{.strides = {2}, .lead = 1}));
  EXPECT_TRUE(!layout.IsDense({4}) && layout.IsOneToOne({4}) && layout.Extent({4}) == 8);
  const Placement placement = {.inputs = {{"x", layout}},
                               .outputs = {{"y", layout}},
                               .overlaps = {{.output = "y", .input = "x", .same_start = true}}};
  EXPECT_FALSE(placement.empty());
  EXPECT_EQ(Must(MakePlan(Negation(), {}, {.sizes = {{"n", 4}}, .placement = placement})).placement,
            placement);
}

}  // namespace wavekiln::released
