#include "wavekiln/graph/op.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, Op) {
  using enum AttrKind;
  for (const AttrKind kind : {kBool, kInteger, kSize, kLength, kUnsigned, kNumber, kIntegers,
                              kChoice, kDType, kText, kValues, kNumbers, kTunedChoice, kAny})
    EXPECT_NE(Describe(kind), "");
  const AttrDef side = Required(
      {.name = "side", .kind = kChoice, .doc = "", .fallback = {}, .choices = {"left", "right"}});
  EXPECT_TRUE(side.required && side.Check("left").ok() && !side.Check("up").ok());

  const OpTable table = Must(OpTable({}).With({{.name = "pick",
                                                .doc = "",
                                                .inputs = {"x"},
                                                .attrs = {side},
                                                .expand = {},
                                                .variadic = true}}));
  const OpDef& op = *Must(table.Find("pick"));
  EXPECT_EQ(&op, table.ops().data());
  EXPECT_EQ(Must(op.FindAttr("side"))->kind, kChoice);
  EXPECT_TRUE(op.Check(2, {{"side", "right"}}).ok() && !op.Check(2, {}).ok());
}

}  // namespace wavekiln::released
