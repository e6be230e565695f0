#include "wavekiln/ops/arithmetic.h"

#include "wavekiln/tests/compat/released.h"

namespace wavekiln::released {

TEST_F(ReleasedOps, Arithmetic) {
  Expect(Add(x, y), {3, 0, 2, 8});
  Expect(Sub(x, 1), {0, -3, 2, 3});
  Expect(Mul(z, std::complex(0.0, 1.0)), {{-2, 1}, {1, 0}, {0, 3}, {1, 2}});
  Expect(Div(i, 2), {3.5, -1.5, 50, 2.5});
  Expect(Pow(x, 2), {1, 4, 9, 16});
  Expect(Minimum(x, y), {1, -2, -1, 4});
  Expect(Maximum(x, y), {2, 2, 3, 4});
  Expect(Less(x, y), {1, 1, 0, 0});
  Expect(Greater(x, y), {0, 0, 1, 0});
  Expect(Equal(x, y), {0, 0, 0, 1});
  Expect(NotEqual(x, y), {1, 1, 1, 0});
  Expect(LessEqual(x, y), {1, 1, 0, 1});
  Expect(GreaterEqual(x, y), {0, 0, 1, 1});
  Expect(Where(x < y, x, 0), {1, -2, 0, 0});
  Expect(Neg(x), {-1, 2, -3, -4});
  Expect(Abs(x), {1, 2, 3, 4});
  Expect(Abs2(z), {5, 1, 9, 5});
  Expect(Angle(z), {1.107149, -1.570796, 0, -0.4636476});
  Expect(Conj(z), {{1, -2}, {0, 1}, {3, 0}, {2, 1}});
  Expect(Real(z), {1, 0, 3, 2});
  Expect(Imag(z), {2, -1, 0, -1});
  Expect(Complex(x, y), {{1, 2}, {-2, 2}, {3, -1}, {4, 4}});
  Expect(Sqrt(u), {1, 1.414214, 1.732051, 2});
  Expect(Exp(x), {2.718282, 0.1353353, 20.08554, 54.59815});
  Expect(Log(u), {0, 0.6931472, 1.098612, 1.386294});
  Expect(Log10(u), {0, 0.30103, 0.4771213, 0.60206});
  Expect(Sin(x), {0.841471, -0.9092974, 0.14112, -0.7568025});
  Expect(Cos(x), {0.5403023, -0.4161468, -0.9899925, -0.6536436});
  Expect(Square(x), {1, 4, 9, 16});
  Expect(Cbrt(x), {1, -1.259921, 1.44225, 1.587401});
  Expect(Atan(x), {0.7853982, -1.107149, 1.249046, 1.325818});
  Expect(AddProduct(x, y, 2), {5, 2, 1, 12});
  Expect(Normalize(x, 1, 2), {0, -1.5, 1, 1.5});
  Expect(Cauchy(x, 2), {0.1115718, 0.3465736, 0.5893275, 0.804719});
  Expect(CauchyD(x, 2), {0.2, -0.25, 0.2307692, 0.2});
  Expect(CauchyD2(x, 2), {0.12, 0, -0.0295858, -0.03});
  Expect(Require(x, x > -9, "too low"), {1, -2, 3, 4});
  Expect(Cast(x / 2, DType::kInt8), {0, -1, 1, 2});
  Expect(-(x + y) * (x - y) / 2, {1.5, 0, -4, 0});
  Expect(Equal(x <= y, y >= x), {1, 1, 1, 1});
  Operand total = x;
  Expect((((total += y) -= 1) *= 3) /= 2, {3, -1.5, 1.5, 10.5});
}

}  // namespace wavekiln::released
