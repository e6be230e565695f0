#include "wavekiln/ops/window.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Window) {
  const WindowKind kind("kaiser", 2);
  EXPECT_EQ(kind.AsAttr(), Attr(Attr::List{kind.name, *kind.parameter}));
  Expect(Window(graph, kind, 3, {.periodic = false, .dtype = DType::kFloat64}),
         {0.4386763, 1, 0.4386763});
  Expect(Hann(graph, 4), {0, 0.5, 1, 0.5});
  Expect(Taper(x, "bartlett", 0, false), {0, -1.333333, 2, 0});
}

}  // namespace wavekiln::released
