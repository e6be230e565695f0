#include "wavekiln/ops/ntt.h"

#include "wavekiln/graph/modular.h"
#include "wavekiln/graph/residues.h"
#include "wavekiln/ops/family.h"

namespace wavekiln {
namespace {

absl::StatusOr<int64_t> LengthOf(const Value& x, const PrimeField& field) {
  if (x.rank() == 0) return Invalid("the input needs an axis, but is a scalar");
  const int64_t length = x.size(LastAxis(x));
  if (field.HasTransform(length)) return length;
  return Invalid("the modulus ", field.modulus(), " has no transform of length ", length,
                 "; it has those of 2^k", field.HasTransform(3) ? " and 3 x 2^k" : "",
                 " that divide ", field.LongestTransform());
}

absl::StatusOr<uint64_t> RootOf(const OpCall& call, const PrimeField& field, uint64_t order) {
  if (!call.Has("root")) return field.RootOfUnity(order);
  const uint64_t root = call.Unsigned("root");
  if (field.OrderOf(root) == order) return root % field.modulus();
  return Invalid("the root ", root, " has order ", field.OrderOf(root), " modulo ", field.modulus(),
                 ", but the transform needs order ", order);
}

// Multiplies element n by base^n.
Value Twisted(const Value& x, uint64_t base, const Residues& ring) {
  Shape shape = x.shape();
  shape.insert(shape.end() - 1, 1);
  return Reshaped(ring.TimesPowers(Reshaped(x, shape), {base}), x.shape());
}

absl::StatusOr<Value> ExpandNtt(const OpCall& call, bool inverse) {
  WK_ASSIGN_OR_RETURN(const Residues ring, ResiduesOf(call, 1));
  const uint64_t p = ring.modulus();
  const PrimeField field = *PrimeField::Create(p);
  WK_ASSIGN_OR_RETURN(const int64_t length, LengthOf(call.input(), field));
  const bool negacyclic = call.Bool("negacyclic");
  WK_ASSIGN_OR_RETURN(const uint64_t given, RootOf(call, field, negacyclic ? 2 * length : length));
  const uint64_t root = negacyclic ? MulMod(given, given, p) : given;
  const uint64_t shift = MulMod(call.Unsigned("coset"), negacyclic ? given : 1, p);
  if (shift == 0) return Invalid("the coset ", call.Unsigned("coset"), " is 0 modulo ", p);
  if (call.input().elements() == 0) return call.input();

  Value x = call.input();
  if (!inverse) {
    x = shift == 1 ? Map(x, [&](const Term& t) { return ring.Reduced(t); })
                   : Twisted(x, shift, ring);
    return ring.Transform(x, root, false);
  }
  x = Map(x, [&](const Term& t) { return ring.Times(t, field.Inverse(length)); });
  x = ring.Transform(x, field.Inverse(root), true);
  return shift == 1 ? x : Twisted(x, field.Inverse(shift), ring);
}

// [..., 3, columns] from `start` on, in a transform whose root is `root`.
Value TransformColumns(const Value& thirds, const Residues& ring, uint64_t root, int64_t third,
                       int64_t start, bool inverse) {
  const uint64_t p = ring.modulus();
  const int last = LastAxis(thirds);
  const auto twiddled = [&](const Value& x) {
    return ring.TimesPowers(x, {1, root, MulMod(root, root, p)}, start);
  };
  Value x = Map(thirds, [&](const Term& t) {
    const Term bits = term::Cast(t, DType::kUint32);
    const Term twice = Term::Literal({2 * p}, DType::kUint32);
    return ring.Reduced(
        term::Select(term::Less(t, term::Number(0, t)), term::Add(bits, twice), bits));
  });
  if (inverse) x = twiddled(x);
  x = MovedAxis(ring.Transform(MovedAxis(x, last - 1, last), PowMod(root, third, p), inverse), last,
                last - 1);
  return CastTo(inverse ? x : twiddled(x), DType::kInt32);
}

absl::StatusOr<Value> ExpandColumns(const OpCall& call) {
  const Value x = call.input();
  const int64_t index = call.Integer("modulus_index");
  if (index < 0 || index >= std::ssize(kApfloatModuli))
    return Invalid("modulus_index must be 0, 1 or 2, not ", index);
  if (x.dtype() != DType::kInt32) return Invalid("the input must be int32, not ", Name(x.dtype()));
  const PrimeField field = *PrimeField::Create(kApfloatModuli[index]);
  WK_ASSIGN_OR_RETURN(const int64_t length, LengthOf(x, field));
  if (length % 3 != 0) return Invalid("the length must be 3 x 2^k, not ", length);
  const int64_t third = length / 3;
  const int64_t start = call.Integer("start_column");
  const int64_t count =
      call.Has("columns") ? call.Integer("columns") : std::max<int64_t>(third - start, 0);
  if (start + count > third)
    return Invalid(count, " columns from start_column ", start, " are not all among the ", third,
                   " that there are");
  if (count == 0 || x.elements() == 0) return x;

  Shape shape = x.shape();
  shape.back() = 3;
  shape.push_back(third);
  const Value thirds = Reshaped(x, shape);
  const int last = LastAxis(thirds);
  // apfloat's forward root is the inverse of the usual one.
  const uint64_t usual = *field.RootOfUnity(length);
  const bool inverse = call.Bool("inverse");
  const Value changed =
      TransformColumns(Sliced(thirds, last, start, count), {field.modulus(), DType::kUint32},
                       inverse ? usual : field.Inverse(usual), third, start, inverse);
  const int64_t end = start + count;
  return Reshaped(
      Joined({Sliced(thirds, last, 0, start), changed, Sliced(thirds, last, end, third - end)},
             last),
      x.shape());
}

Operand BuildNtt(absl::string_view op, const Arg& x, const NttOptions& options) {
  Attrs attrs = {
      {"modulus", options.modulus}, {"negacyclic", options.negacyclic}, {"coset", options.coset}};
  SetIfGiven(attrs, "root", options.root);
  return Build(op, {x}, std::move(attrs));
}

}  // namespace

std::vector<OpDef> NttOps() {
  using enum AttrKind;
  const std::vector<AttrDef> attrs = {
      ModulusAttr(),
      {"root", kUnsigned,
       "The forward root, of order N. Default: g^((p - 1) / N), with g the least primitive root."},
      {"negacyclic", kBool, "Whether the points are the odd powers of a root of order 2N.", false},
      {"coset", kUnsigned, "Multiplies every point.", 1}};
  return {
      {"ntt",
       "The number-theoretic transform of uint32 or uint64 over the last axis, of length 2^k or 3 "
       "x 2^k, in natural order. Inputs are reduced first.",
       {"x"},
       attrs,
       [](const OpCall& call) { return ExpandNtt(call, false); }},
      {"intt",
       "The inverse of ntt with the same attributes.",
       {"x"},
       attrs,
       [](const OpCall& call) { return ExpandNtt(call, true); }},
      {"ntt_factor3_columns",
       "apfloat's transformColumns, on int32 whose last axis holds the three thirds in a row.",
       {"x"},
       {Required(
            {"modulus_index", kInteger, "0, 1 or 2, for 2113929217, 2013265921 or 1811939329."}),
        {"inverse", kBool, "Whether this is the inverse step, which does not scale.", false},
        {"start_column", kSize, "The first column that changes.", 0},
        {"columns", kSize, "How many change. Default: all from the start."}},
       ExpandColumns},
  };
}

Operand Ntt(const Arg& x, const NttOptions& options) { return BuildNtt("ntt", x, options); }
Operand Intt(const Arg& x, const NttOptions& options) { return BuildNtt("intt", x, options); }

Operand NttFactor3Columns(const Arg& x, const ColumnOptions& options) {
  Attrs attrs = {{"modulus_index", options.modulus_index},
                 {"inverse", options.inverse},
                 {"start_column", options.start_column}};
  SetIfGiven(attrs, "columns", options.columns);
  return Build("ntt_factor3_columns", {x}, std::move(attrs));
}

}  // namespace wavekiln
