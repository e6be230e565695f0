#include "wavekiln/graph/scatters.h"

#include "wavekiln/graph/term_math.h"
#include "wavekiln/graph/views.h"

namespace wavekiln {

Value ElementPlaces(const prim::Scatter& scatter, const Value& places, int64_t size) {
  std::vector<int32_t> offsets;
  for (const int32_t start : scatter.starts) {
    for (int i = 0; i < scatter.run; ++i) offsets.push_back(start + i);
  }
  Shape shape = places.shape();
  shape.insert(shape.end() - 1, scatter.elements());
  const Value column = WithUnitAxis(places.builder().Constant(Tensor(offsets)), 1);
  return Map({Broadcast(WithUnitAxis(places, places.rank() - 1), shape), Broadcast(column, shape)},
             [&](const Terms& t) {
               const auto number = [&](int64_t n) {
                 return Term::Literal(Scalar::Int(n), t[0].dtype());
               };
               const Term is_inside = term::And(term::Less(number(-1), t[0]),
                                                term::AtMost(t[0], number(size - scatter.reach())));
               return term::Select(is_inside, term::Add(t[0], t[1]), number(-1));
             });
}

Value ScatterAsSum(const prim::Scatter& scatter, const Values& inputs, int64_t size) {
  const int axis = inputs[0].rank() - 1;
  Shape terms = inputs[1].shape();
  terms.insert(terms.begin() + axis, size);
  const auto for_each_result = [&](const Value& x) {
    return Broadcast(WithUnitAxis(x, axis), terms);
  };
  Fold sum = Fold::Sum(inputs[1].dtype());
  sum.term = [](const Terms& t) {
    return Terms{term::Select(term::Equal(t[0], t[1]), t[2], term::Number(0, t[2]))};
  };
  return Reduce(
      {PositionsIn(inputs[0].builder(), terms, axis),
       for_each_result(ElementPlaces(scatter, inputs[0], size)), for_each_result(inputs[1])},
      {axis + 1, axis + 2}, sum);
}

}  // namespace wavekiln
