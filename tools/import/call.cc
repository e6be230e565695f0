#include "wavekiln/tools/import/call.h"

namespace wavekiln::foreign {

Sym ResultAt(const std::vector<Outcome>& outcomes, const Network::Port& port) {
  const Outcome& outcome = outcomes[port.node];
  if (!outcome.ok()) throw EarlierRefusal{{outcome.status()}};
  if (port.result >= std::ssize(*outcome))
    Refuse("it reads result ", port.result, " of a node that has ", outcome->size());
  return (*outcome)[port.result];
}

Sym Call::operator[](int input) const {
  const Sym x = AsGiven(input);
  if (!IsHalf(x.dtype())) return x;
  real_type_ = x.dtype();
  return sketch_.Op("cast", {x}, {{"dtype", DType::kFloat32}});
}

Sym Call::AsGiven(int input) const {
  if (!Has(input)) Refuse("its input ", input, " is missing");
  return ResultAt(outcomes_, *node_.inputs[input]);
}

Syms Call::All() const {
  Syms all = {(*this)[0]};
  for (int i = 1; i < count(); ++i) all.push_back((*this)[i]);
  return all;
}

const Attr& Call::Get(const std::string& name) const {
  if (!HasAttr(name)) Refuse("its attribute '", name, "' is missing");
  return node_.attrs.at(name);
}

template <typename T>
const T& Call::Get(const std::string& name, const char* kind) const {
  const T* value = Get(name).get<T>();
  if (value == nullptr)
    Refuse("its attribute '", name, "' must be ", kind, ", not ", Get(name).ToString());
  return *value;
}

int64_t Call::Int(const std::string& name, std::optional<int64_t> fallback) const {
  return fallback && !HasAttr(name) ? *fallback : Get<int64_t>(name, "an integer");
}

double Call::Number(const std::string& name, std::optional<double> fallback) const {
  return fallback && !HasAttr(name) ? *fallback : Get<double>(name, "a float");
}

Ints Call::List(const std::string& name, Ints fallback) const {
  if (!HasAttr(name)) return fallback;
  const std::span values = Get<Tensor>(name, "a list").values<int64_t>();
  return {values.begin(), values.end()};
}

std::string Call::Text(const std::string& name, const std::string& fallback) const {
  return !fallback.empty() && !HasAttr(name) ? fallback : Get<std::string>(name, "text");
}

Sym Call::Constant(const std::string& name) const {
  return sketch_.Constant(Get<Tensor>(name, "a tensor"));
}

const ForeignOps* Joined(std::initializer_list<ForeignOps> parts) {
  auto* all = new ForeignOps;
  for (const ForeignOps& part : parts) all->insert(all->end(), part.begin(), part.end());
  return all;
}

Results If(const Call& in) {
  const int first = in[0].AsNumber() != 0 ? 1 : 1 + in.results();
  Syms results;
  for (int i = 0; i < in.results(); ++i) results.push_back(in[first + i]);
  return results;
}

Translator As(std::string op) {
  return [op = std::move(op)](const Call& in) { return Op(op, in.All()); };
}

Translator Chained(std::string op) {
  return [op = std::move(op)](const Call& in) {
    Sym result = in[0];
    for (int i = 1; i < in.count(); ++i) result = Op(op, {result, in[i]});
    return result;
  };
}

}  // namespace wavekiln::foreign
