#include "wavekiln/graph/dtype.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST(Released, DType) {
  using enum DType;
  std::string names;
  for (const DType dtype : {kBool, kInt8, kInt16, kInt32, kInt64, kUint8, kUint16, kUint32, kUint64,
                            kFloat32, kFloat64, kComplex64, kComplex128, kCint16, kCint32, kCint64})
    names += Name(dtype) + " ";
  EXPECT_EQ(names,
            "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 "
            "complex128 cint16 cint32 cint64 ");
  EXPECT_GE(kDTypeCount, 16);
  EXPECT_EQ(Must(ParseDType("cint16")), DTypeOf<Cint16>());
  EXPECT_EQ(SizeOf(DTypeOf<Cint64>()), 16);
  EXPECT_EQ(ComplexOf(PartOf(kCint32)), kCint32);
  EXPECT_TRUE(IsComplex(kCint16) && IsSigned(kCint16) && IsFloating(kComplex64));
  EXPECT_TRUE(IsUnsigned(UnsignedOf(kInt8)));
  EXPECT_EQ(Promote(kInt8, kUint8), kInt16);
  EXPECT_EQ(Floating(kInt32), kFloat64);
  EXPECT_TRUE((Cint32{.re = 1, .im = 2} == ComplexInteger<int32_t>{1, 2}));
}

}  // namespace wavekiln::released
