// The table of the loops that multiply and add.

#include "wavekiln/runtime/cpu/vector/targets.h"

#define HWY_TARGET_INCLUDE "wavekiln/runtime/cpu/vector/products.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "wavekiln/runtime/cpu/vector/shuffles-inl.h"
// These need the shuffles.
#include "wavekiln/runtime/cpu/vector/cascade-inl.h"
#include "wavekiln/runtime/cpu/vector/dot-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavekiln::cpu::HWY_NAMESPACE {
namespace {

template <typename T>
constexpr void AddFloat(Products& products) {
  products.dot[kTypeOf<T>] = Dot<T>::Run;
  products.inner[kTypeOf<T>] = Dot<T>::Inner;
  products.cascade[kTypeOf<T>] = Cascade<T>::Run;
}

constexpr Products kProducts = [] {
  Products products = {};
  AddFloat<float>(products);
  AddFloat<double>(products);
  return products;
}();

const Products& MakeProducts() { return kProducts; }

}  // namespace
}  // namespace wavekiln::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavekiln::cpu {
const Products& ProductsFor(int64_t target) { return WK_CALL_FOR(target, MakeProducts); }
}  // namespace wavekiln::cpu
#endif
