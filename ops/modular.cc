#include "wavekiln/ops/modular.h"

#include "wavekiln/graph/residues.h"
#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

using Function = Term (*)(const Residues&, const Terms&);

// A number may be negative, or larger than the dtype.
Term ResidueOf(const Term& x, const Residues& ring) {
  const Term size = term::Cast(term::Abs(x), DType::kUint64);
  const Term residue = Term::Literal({size.literal()->re % ring.modulus()}, ring.dtype());
  return IsSigned(x.dtype()) && x.literal()->integer() < 0
             ? ring.Sub(term::Number(0, residue), residue)
             : residue;
}

// The first `residues` inputs are residues, and any other is an integer.
OpDef Modular(const char* name, const char* doc, std::vector<std::string> inputs, Function function,
              int residues = 2) {
  return {name,
          doc,
          std::move(inputs),
          {ModulusAttr()},
          [=](const OpCall& call) -> absl::StatusOr<Value> {
            WK_ASSIGN_OR_RETURN(const Residues ring,
                                ResiduesOf(call, std::min(residues, call.input_count())));
            std::vector<DType> dtypes;
            for (int i = 0; i < call.input_count(); ++i) {
              const DType dtype = dtypes.emplace_back(call.input(i).dtype());
              if (IsFloating(dtype) || IsComplex(dtype) || dtype == DType::kBool)
                return Invalid("the op takes integers, not ", Name(dtype));
            }
            return Elementwise(call, dtypes, [&](Terms x) {
              for (int i = 0; i < std::min(residues, call.input_count()); ++i) {
                x[i] = call.IsNumber(i) ? ResidueOf(x[i], ring) : term::Cast(x[i], ring.dtype());
              }
              return function(ring, x);
            });
          }};
}

Term InverseOf(const Residues& ring, const Term& x) {
  return ring.Pow(x, Term::Literal({ring.modulus() - 2}, DType::kUint64));
}

Term PowerOf(const Residues& ring, const Terms& x) {
  const Term is_negative = term::Less(x[1], term::Number(0, x[1]));
  Term base = x[0];
  if (is_negative.literal() != nullptr) {
    if (is_negative.literal()->re != 0) base = InverseOf(ring, base);
  } else if (IsSigned(x[1].dtype())) {
    base = term::Select(is_negative, InverseOf(ring, base), base);
  }
  return ring.Pow(base, term::Cast(term::Abs(x[1]), UnsignedOf(x[1].dtype())));
}

Operand BuildModular(absl::string_view op, const std::vector<Arg>& inputs, uint64_t modulus) {
  return Build(op, inputs, {{"modulus", modulus}});
}

}  // namespace

AttrDef ModulusAttr() {
  return Required({"modulus", AttrKind::kUnsigned, "An odd prime that the dtype holds."});
}

absl::StatusOr<Residues> ResiduesOf(const OpCall& call, int inputs) {
  const uint64_t modulus = call.Unsigned("modulus");
  WK_RETURN_IF_ERROR(PrimeField::Create(modulus).status());
  std::optional<DType> dtype;
  for (int i = 0; i < inputs; ++i) {
    const DType given = call.input(i).dtype();
    if (call.IsNumber(i)) continue;
    if (given != DType::kUint32 && given != DType::kUint64)
      return Invalid("residues are uint32 or uint64, not ", Name(given), "; cast them");
    dtype = Promote(dtype.value_or(given), given);
  }
  if (dtype == DType::kUint32 && modulus > UINT32_MAX)
    return Invalid("the modulus ", modulus, " does not fit uint32; cast the data to uint64");
  return Residues(modulus, dtype.value_or(modulus > UINT32_MAX ? DType::kUint64 : DType::kUint32));
}

std::vector<OpDef> ModularOps() {
  using R = const Residues&;
  using X = const Terms&;
  return {
      Modular("mod_add", "a + b modulo a prime, for uint32 or uint64 that need not be reduced.",
              {"a", "b"},
              [](R ring, X x) { return ring.Add(ring.Reduced(x[0]), ring.Reduced(x[1])); }),
      Modular("mod_sub", "a - b, as mod_add.", {"a", "b"},
              [](R ring, X x) { return ring.Sub(ring.Reduced(x[0]), ring.Reduced(x[1])); }),
      Modular("mod_mul", "a * b, as mod_add.", {"a", "b"},
              [](R ring, X x) { return ring.Mul(x[0], x[1]); }),
      Modular("mod_div", "a times the inverse of b, as mod_add. A b of 0 gives 0.", {"a", "b"},
              [](R ring, X x) { return ring.Mul(x[0], InverseOf(ring, x[1])); }),
      Modular("mod_neg", "-x, as mod_add.", {"x"},
              [](R ring, X x) { return ring.Sub(term::Number(0, x[0]), ring.Reduced(x[0])); }),
      Modular("mod_pow",
              "A power, as mod_add. The exponent is any integer; a negative one takes the inverse.",
              {"base", "exponent"}, PowerOf, 1),
      Modular("mod_inv", "The inverse, as mod_add. 0 gives 0.", {"x"},
              [](R ring, X x) { return InverseOf(ring, x[0]); }),
  };
}

Operand ModAdd(const Arg& a, const Arg& b, uint64_t modulus) {
  return BuildModular("mod_add", {a, b}, modulus);
}
Operand ModSub(const Arg& a, const Arg& b, uint64_t modulus) {
  return BuildModular("mod_sub", {a, b}, modulus);
}
Operand ModMul(const Arg& a, const Arg& b, uint64_t modulus) {
  return BuildModular("mod_mul", {a, b}, modulus);
}
Operand ModDiv(const Arg& a, const Arg& b, uint64_t modulus) {
  return BuildModular("mod_div", {a, b}, modulus);
}
Operand ModNeg(const Arg& x, uint64_t modulus) { return BuildModular("mod_neg", {x}, modulus); }
Operand ModPow(const Arg& base, const Arg& exponent, uint64_t modulus) {
  return BuildModular("mod_pow", {base, exponent}, modulus);
}
Operand ModInv(const Arg& x, uint64_t modulus) { return BuildModular("mod_inv", {x}, modulus); }

}  // namespace wavekiln
