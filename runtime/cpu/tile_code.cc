#include "wavekiln/runtime/cpu/tile_code.h"

#include <algorithm>
#include <bit>

#include "wavekiln/runtime/cpu/tile_passes.h"

#include "wavekiln/graph/bounds.h"

namespace wavekiln::cpu {
namespace {

using Op = TileCode::Op;
constexpr int kNone = TileCode::kNone;

bool IsSymmetric(Opcode opcode, DType dtype) {
  using enum Opcode;
  return !IsFloating(dtype) && std::ranges::count(std::array{kAdd, kMul, kMulHigh, kMin, kMax,
                                                             kBitAnd, kBitOr, kBitXor, kEqual},
                                                  opcode) > 0;
}

}  // namespace

const Op& TileCode::SourceOf(int result) const {
  return *std::ranges::find_if(
      ops, [&](const Op& op) { return std::ranges::count(op.results, result) > 0; });
}

std::vector<Op> TileCode::FieldwiseOps() const {
  const auto is_argument = [&](int operand, size_t number) {
    return SourceOf(operand).kind == Op::kArgument &&
           SourceOf(operand).number == static_cast<int>(number);
  };
  std::vector<Op> own;
  for (const int result : results) {
    const Op& op = SourceOf(result);
    if (op.kind != Op::kApply || op.operands.size() != 2 ||
        !is_argument(op.operands[0], own.size()) ||
        !is_argument(op.operands[1], own.size() + results.size()))
      return {};
    own.push_back(op);
  }
  return own;
}

std::optional<std::pair<PlainAccess, int>> TileCode::LoadOf(int result) const {
  std::vector<Index> guards;
  for (; SourceOf(result).kind == Op::kChoose; result = SourceOf(result).operands[1]) {
    const std::vector<Index>& bounds = SourceOf(SourceOf(result).operands[0]).bounds;
    guards.insert(guards.end(), bounds.begin(), bounds.end());
  }
  const Op& load = SourceOf(result);
  if (load.kind != Op::kLoad) return std::nullopt;
  return std::pair(
      PlainAccess{load.number, load.index, load.results[1] != kNone ? 2 : 1, std::move(guards)},
      result == load.results[0] ? 0 : 1);
}

int Frame::capacity() const {
  return static_cast<int>(
      std::bit_floor<unsigned>(std::clamp(register_bytes / (slots * widest), 512, 2048)));
}

int Frame::MemoryOf(const DraftStep::Buffer& buffer) {
  auto found = std::ranges::find(buffers, buffer.contents, &DraftStep::Buffer::contents);
  if (found == buffers.end()) found = buffers.insert(found, buffer);
  found->is_written = found->is_written || buffer.is_written;
  return own_memories + static_cast<int>(found - buffers.begin());
}

TileBuilder::Parts TileBuilder::Add(Op op, int results) {
  Parts parts;
  for (int i = 0; i < results; ++i) {
    parts.push_back(op.results[i] = static_cast<int>(sources_.size()));
    sources_.push_back(static_cast<int>(ops_.size()));
  }
  ops_.push_back(std::move(op));
  return parts;
}

TileBuilder::Values TileBuilder::ArgumentsLike(const Code& code) {
  Values arguments;
  for (const int result : code.results) arguments.push_back(Argument(code.lines[result].dtype));
  return arguments;
}

TileBuilder::Parts TileBuilder::Argument(DType dtype) {
  if (IsComplex(dtype)) return {Argument(PartOf(dtype))[0], Argument(PartOf(dtype))[0]};
  return Add({.kind = Op::kArgument, .dtype = dtype, .number = arguments_++});
}

TileBuilder::Parts TileBuilder::Literal(Scalar value, DType dtype) {
  if (IsComplex(dtype))
    return {Literal({value.re}, PartOf(dtype))[0], Literal({value.im}, PartOf(dtype))[0]};
  Op op = {Op::kLiteral, dtype};
  StoreScalar(value, dtype, reinterpret_cast<std::byte*>(&op.bits), 0);
  return Add(std::move(op));
}

int TileBuilder::Number(const Index& index, DType dtype) {
  const Parts wide = Add({.kind = Op::kNumber, .dtype = DType::kInt64, .index = index});
  if (dtype == DType::kInt64) return wide[0];
  frame_->largest_int32 = std::max(frame_->largest_int32, index.max());
  return Apply(Opcode::kCast, dtype, {wide[0]});
}

int TileBuilder::Apply(Opcode opcode, DType dtype, TileCode::Operands operands) {
  const DType loop_type = ops_[sources_[operands.back()]].dtype;
  if (IsSymmetric(opcode, loop_type) && ops_[sources_[operands[0]]].kind == Op::kLiteral)
    std::swap(operands[0], operands[1]);
  return Add({.kind = Op::kApply,
              .dtype = dtype,
              .operands = operands,
              .opcode = opcode,
              .loop_type = loop_type})[0];
}

TileBuilder::Parts TileBuilder::Select(int condition, const Parts& a, const Parts& b) {
  Parts parts;
  for (size_t i = 0; i < a.size(); ++i) {
    parts.push_back(Apply(Opcode::kSelect, ops_[sources_[a[i]]].dtype, {condition, a[i], b[i]}));
    if (ops_[sources_[condition]].kind == Op::kGuard) ops_.back().kind = Op::kChoose;
  }
  return parts;
}

TileBuilder::Parts TileBuilder::Load(int memory, DType dtype, const Index& position) {
  // An even element and the next are loaded as the parts of one.
  if (Op* last = ops_.empty() ? nullptr : &ops_.back();
      last != nullptr && last->kind == Op::kLoad && last->number == memory &&
      last->dtype == dtype && SizeOf(dtype) >= 4 && last->results[1] == kNone &&
      position == last->index + 1 && last->index % 2 == 0 && memory >= frame_->own_memories) {
    last->index = last->index / 2;
    last->results[1] = static_cast<int>(sources_.size());
    sources_.push_back(static_cast<int>(ops_.size()) - 1);
    return {last->results[1]};
  }
  const bool is_packed = dtype == DType::kCint16;
  Parts parts = Add({.kind = Op::kLoad,
                     .dtype = is_packed ? DType::kUint32 : PartOf(dtype),
                     .number = memory,
                     .index = position},
                    IsComplex(dtype) && !is_packed ? 2 : 1);
  // Any byte but 0 is true.
  if (dtype == DType::kBool) return {Apply(Opcode::kCast, dtype, {parts[0]})};
  if (!is_packed) return parts;
  const auto part = [&](Opcode opcode) {
    return Add(
        {.kind = Op::kApply, .dtype = DType::kInt16, .operands = {parts[0]}, .opcode = opcode})[0];
  };
  return {part(Opcode::kReal), part(Opcode::kImag)};
}

void TileBuilder::Store(int memory, DType dtype, const Index& position, const Parts& value) {
  const TileCode::Operands parts(value.begin(), value.end());
  if (dtype == DType::kCint16)
    return Store(memory, DType::kUint32, position,
                 {Apply(Opcode::kComplex, DType::kUint32, parts)});
  Add({.kind = Op::kStore,
       .dtype = PartOf(dtype),
       .operands = parts,
       .number = memory,
       .index = position},
      0);
}

TileBuilder::Parts TileBuilder::ApplyLine(Opcode opcode, DType dtype, const Values& operands) {
  if (opcode == Opcode::kComplex) return {operands[0][0], operands[1][0]};
  if (opcode == Opcode::kReal) return {operands[0][0]};
  if (opcode == Opcode::kImag) return {operands[0][1]};
  if (opcode == Opcode::kSelect) return Select(operands[0][0], operands[1], operands[2]);
  TileCode::Operands reals;
  for (const Parts& operand : operands) reals.push_back(operand[0]);
  return {Apply(opcode, dtype, reals)};
}

TileBuilder::Values TileBuilder::Splice(const Code& code, const Values& arguments) {
  Coords variables = frame_->variables;
  std::vector<size_t> skips;  // Those whose targets are yet to come.
  Values values;
  for (const Code::Line& line : code.lines) {
    const DType dtype = line.dtype;
    const Index index =
        line.index() != nullptr ? line.index()->Substitute(variables).Recombined() : 0;
    Values operands;
    for (const int operand : line.operands) operands.push_back(values[operand]);
    const TileCode::Operands first = {operands.empty() ? kNone : operands[0][0]};
    Parts& value = values.emplace_back();
    if (const auto* literal = line.as<ir::Literal>()) value = Literal(literal->value, dtype);
    if (const auto* argument = line.as<ir::Argument>()) value = arguments[argument->number];
    if (const auto* apply = line.as<ir::Apply>()) value = ApplyLine(apply->opcode, dtype, operands);
    if (line.as<ir::Number>() != nullptr) value = {Number(index, dtype)};
    if (line.as<ir::Guard>() != nullptr)
      value = Add({.kind = Op::kGuard, .dtype = dtype, .index = index, .bounds = BoundsOf(index)});
    if (const auto* bin = line.as<ir::Bin>()) value = bins_(*this, bin->link, index);
    if (const auto* load = line.as<ir::Load>())
      value = Load(frame_->MemoryOf({load->home, false}), dtype, index);
    if (const auto* store = line.as<ir::Store>())
      Store(frame_->MemoryOf({store->home, true}), dtype, index, operands[0]);
    if (const auto* lookup = line.as<ir::Lookup>()) {
      variables.resize(lookup->variable + 1);
      variables.back() = Index::Variable(frame_->variable_count, lookup->size);
      Add({.kind = Op::kLookup,
           .dtype = DType::kInt64,
           .operands = first,
           .number = frame_->variable_count++,
           .bits = static_cast<uint64_t>(lookup->size)});
    }
    if (line.as<ir::If>() != nullptr) {
      skips.push_back(ops_.size());
      Add({Op::kSkipUnless, dtype, first}, 0);
    }
    if (line.as<ir::Else>() != nullptr) {
      ops_[std::exchange(skips.back(), ops_.size())].number = static_cast<int>(ops_.size());
      Add({Op::kSkipIf, dtype, first}, 0);
    }
    if (line.as<ir::EndIf>() != nullptr) {
      ops_[skips.back()].number = static_cast<int>(ops_.size());
      skips.pop_back();
      value = Select(first[0], operands[1], operands[2]);
    }
  }
  Values results;
  for (const int result : code.results) results.push_back(values[result]);
  return results;
}

TileCode TileBuilder::Finish(const Values& results) const {
  TileBuilder builder = *this;
  TileCode code;
  for (const Parts& parts : results) {
    for (const int part : parts) {
      // An earlier result may overwrite the argument.
      const Op& source = ops_[sources_[part]];
      code.results.push_back(
          source.kind == Op::kArgument ? builder.Apply(Opcode::kCast, source.dtype, {part}) : part);
    }
  }
  for (const int source : builder.sources_)
    code.registers.push_back({SizeOf(builder.ops_[source].dtype)});
  code.ops = std::move(builder.ops_);
  Simplify(code);
  frame_->slots = std::max(frame_->slots, PlaceRegisters(code));
  frame_->registers = std::max(frame_->registers, static_cast<int>(code.registers.size()));
  for (const Op& op : code.ops) {
    frame_->widest = std::max(frame_->widest, SizeOf(PartOf(op.dtype)));
    code.cost += op.kind == Op::kApply ? InfoOf(op.opcode).cost
                 : op.kind == Op::kLoad || op.kind == Op::kStore || op.kind == Op::kProducts ? 2
                                                                                             : 0;
  }
  return code;
}

TileCode Compile(Frame& frame, const Code& code, const Code* totals, TileBuilder::BinReader bins) {
  TileBuilder builder(frame, std::move(bins));
  return builder.Finish(builder.Splice(
      code, totals != nullptr ? builder.ArgumentsLike(*totals) : TileBuilder::Values()));
}

}  // namespace wavekiln::cpu
