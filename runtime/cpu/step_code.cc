#include "wavekiln/runtime/cpu/step_code.h"

#include <algorithm>

namespace wavekiln::cpu {
namespace {

// Nothing is computed twice, and what is stored or loaded in order stays where it is.
class StepWriter {
 public:
  using Array = StepCode::Array;
  using Parts = StepCode::Parts;
  using Op = StepCode::Op;

  explicit StepWriter(const LoopCode& loop) : loop_(loop) {}

  StepCode Write() && {
    for (const LoopCode::State& state : loop_.states) AddPort(state.inner, false);
    const int64_t states_end = code_.bytes;
    for (const LoopCode::Port& port : loop_.streams) AddPort(port.inner, false);
    for (const LoopCode::Port& port : loop_.fixed) AddPort(port.inner, true);
    // Any byte but 0 is true.
    for (auto& [id, parts] : values_) {
      if (parts[0].dtype == DType::kBool) parts[0] = Apply(Opcode::kCast, DType::kBool, {parts[0]});
    }
    for (const LoopCode::Stage& stage : loop_.stages) WriteStage(stage);

    for (const LoopCode::Result& result : loop_.results)
      code_.values[result.inner] = Whole(result.inner);
    for (const LoopCode::State& state : loop_.states) {
      for (int i = 0; Array next : Whole(state.next)) {
        const Array& present = code_.values.at(state.inner)[i++];
        if (next == present) continue;
        if (next.offset < states_end) next = Add(Op::kCopy, {}, next.dtype, next.count, {next});
        code_.advance.push_back({Op::kCopy, {}, present, {next}});
      }
    }
    return std::move(code_);
  }

 private:
  using Operands = absl::InlinedVector<Array, 3>;
  using Values = std::vector<Parts>;

  Array Take(DType dtype, int64_t count, bool is_fixed) {
    const int64_t offset = CeilDiv(code_.bytes, SizeOf(dtype)) * SizeOf(dtype);
    code_.bytes = offset + count * SizeOf(dtype);
    return {offset, count, dtype, is_fixed};
  }
  static Array Slice(const Array& array, int64_t first, int64_t count) {
    return {array.offset + first * SizeOf(array.dtype), count, array.dtype, array.is_fixed};
  }

  void AddPort(ValueId id, bool is_fixed) {
    const TensorType& type = loop_.types.at(id);
    for (int part = 0; part < (IsComplex(type.dtype) ? 2 : 1); ++part)
      values_[id].push_back(Take(PartOf(type.dtype), type.elements(), is_fixed));
    code_.values[id] = values_[id];
  }

  Parts Whole(ValueId id) {
    Parts parts = values_.at(id);
    for (Array& part : parts) part = Spread(part, loop_.types.at(id).elements());
    return parts;
  }

  Array Add(Op::Kind kind, Opcode opcode, DType dtype, int64_t count, const Operands& operands) {
    const auto [entry, is_new] = known_.try_emplace({kind, opcode, dtype, count, operands});
    if (!is_new) return entry->second;
    const bool is_fixed = std::ranges::all_of(operands, &Array::is_fixed);
    entry->second = Take(dtype, count, is_fixed);
    (is_fixed ? code_.once : code_.step).push_back({kind, opcode, entry->second, operands});
    return entry->second;
  }

  Array Spread(const Array& array, int64_t count) {
    return array.count == count ? array : Add(Op::kSpread, {}, array.dtype, count, {array});
  }

  Array Apply(Opcode opcode, DType dtype, Operands operands) {
    const int64_t count = std::ranges::max(operands, {}, &Array::count).count;
    for (Array& operand : operands) operand = Spread(operand, count);
    return Add(Op::kApply, opcode, dtype, count, operands);
  }

  Array Table(Tensor table) {
    const auto [entry, is_new] =
        tables_.try_emplace({table.dtype(), {table.bytes().begin(), table.bytes().end()}});
    if (is_new)
      entry->second =
          code_.tables.emplace_back(Take(table.dtype(), table.elements(), true), table).first;
    return entry->second;
  }

  Array Literal(Scalar value, DType dtype) {
    Tensor element(TensorType{dtype, {}});
    StoreScalar(value, dtype, element.mutable_bytes().data(), 0);
    return Table(std::move(element));
  }
  Array Integer(int64_t value) { return Literal(Scalar::Int(value), DType::kInt32); }

  // For each of the stage's elements, and before those each of its terms; or one, if all are equal.
  std::vector<int32_t> Tabulate(const Index& index) const {
    const int64_t elements = Elements(shape_);
    std::vector<int32_t> values(index.multiples().empty() ? 1 : terms_ * elements);
    std::array<int64_t, kFirstLookupVariable> at = {};
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      at[kTermVariable] = i / elements;
      for (int64_t axis = std::ssize(shape_) - 1, rest = i; axis >= 0; rest /= shape_[axis--])
        at[axis] = rest % shape_[axis];
      values[i] = static_cast<int32_t>(index.Evaluate(at));
    }
    if (std::ranges::count(values, values[0]) == std::ssize(values)) values.resize(1);
    return values;
  }

  Array ValuesOf(const Index& index) {
    if (!IsLookedUp(index)) return Table(Tensor(Tabulate(index)));
    using enum Opcode;
    const auto [known, unknown] =
        index.Separated(kFirstLookupVariable)
            .value_or(std::pair(index.constant(), index - index.constant()));
    Array sum = ValuesOf(known);
    for (const auto& [atom, factor] : unknown.multiples()) {
      const Array term = Apply(kMul, DType::kInt32, {ValuesOf(*atom), Integer(factor)});
      sum = Apply(kAdd, DType::kInt32, {sum, term});
    }
    return sum;
  }

  Array ValuesOf(const Index::Atom& atom) {
    using enum Index::Kind;
    if (atom.kind == kVariable) {
      const auto id = static_cast<int>(atom.number);
      return id >= kFirstLookupVariable ? lookups_.at(id)
                                        : ValuesOf(Index::Variable(id, atom.max + 1));
    }
    const Array a = ValuesOf(atom.a);
    if (atom.kind == kMin || atom.kind == kMax)
      return Apply(atom.kind == kMin ? Opcode::kMin : Opcode::kMax, a.dtype, {a, ValuesOf(atom.b)});
    const Array quotient = Apply(Opcode::kDiv, a.dtype, {a, Integer(atom.number)});
    if (atom.kind == kQuotient) return quotient;
    return Apply(Opcode::kSub, a.dtype,
                 {a, Apply(Opcode::kMul, a.dtype, {quotient, Integer(atom.number)})});
  }

  Parts Load(Parts parts, const Index& position) {
    const std::vector<int32_t> places =
        IsLookedUp(position) ? std::vector<int32_t>() : Tabulate(position);
    const bool is_run =
        !places.empty() && std::ranges::adjacent_find(places, [](int32_t a, int32_t b) {
                             return b != a + 1;
                           }) == places.end();
    for (Array& part : parts) {
      if (part.count == 1) continue;
      if (is_run) {
        part = Slice(part, places[0], std::ssize(places));
      } else {
        const Array found = ValuesOf(position);
        part = Add(Op::kGather, {}, part.dtype, found.count, {part, found});
      }
    }
    return parts;
  }

  Parts ApplyLine(Opcode opcode, DType dtype, const Values& operands) {
    if (opcode == Opcode::kComplex) return {operands[0][0], operands[1][0]};
    if (opcode == Opcode::kReal || opcode == Opcode::kImag)
      return {operands[0][opcode == Opcode::kImag ? 1 : 0]};
    Parts parts;
    for (size_t part = 0; part < operands.back().size(); ++part) {
      Operands reals;
      for (const Parts& operand : operands)
        reals.push_back(operand[std::min(part, operand.size() - 1)]);
      parts.push_back(Apply(opcode, PartOf(dtype), reals));
    }
    return parts;
  }

  // Both sides of a branch are run.
  Parts WriteLine(const Code::Line& line, const Values& operands, const Values& arguments) {
    using enum Opcode;
    const DType dtype = line.dtype;
    if (const auto* literal = line.as<ir::Literal>()) {
      if (!IsComplex(dtype)) return {Literal(literal->value, dtype)};
      return {Literal({literal->value.re}, PartOf(dtype)),
              Literal({literal->value.im}, PartOf(dtype))};
    }
    if (const auto* argument = line.as<ir::Argument>()) return arguments[argument->number];
    if (const auto* apply = line.as<ir::Apply>()) return ApplyLine(apply->opcode, dtype, operands);
    if (line.as<ir::EndIf>() != nullptr) return ApplyLine(kSelect, dtype, operands);
    if (line.as<ir::Number>() != nullptr) return {Apply(kCast, dtype, {ValuesOf(*line.index())})};
    if (line.as<ir::Guard>() != nullptr)
      return {Apply(kLess, dtype, {Integer(-1), ValuesOf(*line.index())})};
    if (const auto* load = line.as<ir::Load>()) return Load(values_.at(load->home), load->position);
    if (const auto* store = line.as<ir::Store>()) values_[store->home] = operands[0];
    if (const auto* lookup = line.as<ir::Lookup>())
      lookups_[lookup->variable] =
          Apply(kMin, dtype,
                {Apply(kMax, dtype, {operands[0][0], Integer(0)}), Integer(lookup->size - 1)});
    return {};
  }

  Values Splice(const Code& code, const Values& arguments = {}) {
    Values values;
    for (const Code::Line& line : code.lines) {
      Values operands;
      for (const int operand : line.operands) operands.push_back(values[operand]);
      values.push_back(WriteLine(line, operands, arguments));
    }
    Values results;
    for (const int result : code.results) results.push_back(values[result]);
    return results;
  }

  // The second half of the terms is folded onto the first, again and again.
  Values Totals(const FoldCode& fold) {
    const int64_t elements = Elements(shape_);
    terms_ = fold.terms;
    Values totals = Splice(fold.term);
    const auto terms = [&](int64_t first, int64_t count) {
      Values part = totals;
      for (Parts& field : part) {
        for (Array& array : field)
          array = array.count > 1 ? Slice(array, first * elements, count * elements) : array;
      }
      return part;
    };
    const auto combine = [&](Values a, const Values& b) {
      a.insert(a.end(), b.begin(), b.end());
      return Splice(fold.combine, a);
    };
    std::vector<Values> odd;
    for (; terms_ > 1; terms_ /= 2) {
      if (terms_ % 2 != 0) odd.push_back(terms(terms_ - 1, 1));
      totals = combine(terms(0, terms_ / 2), terms(terms_ / 2, terms_ / 2));
    }
    for (const Values& last : odd) totals = combine(totals, last);
    return totals;
  }

  void WriteStage(const LoopCode::Stage& stage) {
    shape_ = stage.shape;
    Splice(stage.code.store, stage.code.fold ? Totals(*stage.code.fold) : Values());
  }

  const LoopCode& loop_;
  StepCode code_;
  std::map<ValueId, Parts> values_;  // One element stands for all, if they are equal.
  std::map<std::tuple<Op::Kind, Opcode, DType, int64_t, Operands>, Array> known_;
  std::map<std::pair<DType, std::vector<std::byte>>, Array> tables_;
  // Of the stage that is under way.
  Shape shape_;
  int64_t terms_ = 1;
  std::map<int, Array> lookups_;
};

}  // namespace

StepCode StepCode::Of(const LoopCode& loop) { return StepWriter(loop).Write(); }

}  // namespace wavekiln::cpu
