#include "wavekiln/tools/import/pairs.h"

#include "wavekiln/tools/import/arrays.h"

namespace wavekiln::foreign {
namespace {

constexpr int kMostSteps = 64;

bool HasPairs(Sym x) { return x.rank() > 0 && x.size(-1) == 2; }

// Whether the op treats both halves alike, and keeps them apart.
bool KeepsHalves(Sym x) {
  const auto among = [&](std::initializer_list<absl::string_view> ops) {
    return std::ranges::count(ops, x.node().op) > 0;
  };
  const Attrs& attrs = x.node().attrs;
  if (among({"slice", "pad", "concat"})) return attrs.at("axis") != Attr(x.rank() - 1);
  if (among({"transpose"})) return attrs.at("perm").get<Attr::List>()->back() == Attr(x.rank() - 1);
  if (among({"reshape"})) return HasPairs(x.node().inputs[0]);
  return among({"add", "sub", "mul", "div", "square", "pow", "neg", "abs", "cast", "maximum",
                "minimum", "where"});
}

Sym HalfOf(Sym x, int half) {
  return HasPairs(x)
             ? Op("slice", {x}, {{"axis", x.rank() - 1}, {"start", half}, {"stop", half + 1}})
             : x;
}

std::optional<Halves> Find(Sym x, int& steps) {
  const Sym::Node& node = x.node();
  if (!HasPairs(x) || node.value || ++steps > kMostSteps) return std::nullopt;
  if (node.op == "concat" && node.inputs.size() == 2 && node.inputs[0].size(-1) == 1)
    return Halves{node.inputs[0], node.inputs[1]};
  if (!KeepsHalves(x)) return std::nullopt;

  std::array<Syms, 2> inputs;
  bool is_found = false;
  for (const Sym input : node.inputs) {
    const std::optional<Halves> halves = Find(input, steps);
    is_found = is_found || halves;
    for (const int half : {0, 1})
      inputs[half].push_back(halves ? (*halves)[half] : HalfOf(input, half));
  }
  if (!is_found) return std::nullopt;
  Attrs attrs = node.attrs;
  if (node.op == "reshape") {
    Shape shape = x.shape();
    shape.back() = 1;
    attrs.at("shape") = shape;
  }
  return Halves{Op(node.op, inputs[0], attrs), Op(node.op, inputs[1], attrs)};
}

}  // namespace

std::optional<Halves> FindHalves(Sym x) {
  int steps = 0;
  return Find(x, steps);
}

Sym FromParts(Sym x) {
  if (x.size(-1) == 1) return Squeeze(x, {-1});
  if (!HasPairs(x))
    Refuse("a signal's last axis must be 1 (real) or 2 (complex), but it is ",
           ToString(x.node().type));
  return Op("complex", {Pick(x, -1, 0), Pick(x, -1, 1)});
}

Sym ToParts(Sym z) {
  const Sym column = Unsqueeze(z, {-1});
  return IsComplex(z.dtype()) ? Concat({Op("real", {column}), Op("imag", {column})}, -1) : column;
}

}  // namespace wavekiln::foreign
