#include "wavekiln/runtime/cpu/machine.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <utility>

namespace wavekiln::cpu {
namespace {

int SizeClass(int size) { return std::countr_zero<unsigned>(size); }

// A tile that is one line of memory, or has one lane, becomes one step.
void Straighten(Pattern& at, Tile& tile) {
  if (tile.lanes == 1) {
    const bool is_one = tile.steps == 1;
    at = {.base = is_one ? at.OfStep(0) + at.OfLane(0) : at.base + at.OfLane(0),
          .lane = is_one ? 1 : at.step,
          .lanes = is_one ? nullptr : at.steps,
          .each = at.each};
    tile = {1, tile.steps};
  } else if (at.step == tile.lanes && at.steps == nullptr && at.is_contiguous_by_lane()) {
    tile = {1, tile.steps * tile.lanes};
  }
  if (tile.steps == 1)
    at = {.base = at.OfStep(0), .lane = at.lane, .lanes = at.lanes, .each = at.each};
}

// No more than `most`. A tile that ends where a guard changes need not choose element by element.
int StepsToEdge(const TileCode& code, int variable, int first, int most) {
  for (const TileCode::Op& op : code.ops) {
    for (const Index& bound : op.bounds) {
      if (bound.multiples().size() != 1) continue;
      const auto& [atom, factor] = bound.multiples().front();
      if (atom->kind != Index::Kind::kVariable || atom->number != variable || std::abs(factor) != 1)
        continue;
      const int64_t edge = factor > 0 ? -bound.constant() : bound.constant() + 1;
      if (edge > first) most = static_cast<int>(std::min<int64_t>(most, edge - first));
    }
  }
  return most;
}

}  // namespace

Fields Fields::operator+(int64_t elements) const {
  Fields later = *this;
  for (Field& field : later.list) field.data += elements * field.size;
  return later;
}

void Fields::CopyFrom(const Fields& source, int64_t elements) const {
  for (size_t i = 0; i < list.size(); ++i)
    std::memcpy(list[i].data, source.list[i].data, elements * list[i].size);
}

Machine::Machine(const Frame& frame, const Launch& launch)
    : loops_(launch.loops),
      capacity_(frame.capacity()),
      own_memories_(frame.own_memories),
      memories_(frame.own_memories),
      variables_(frame.variable_count),
      registers_(scratch_.Take<Register>(frame.registers)),
      slots_(scratch_.Take<std::byte*>(frame.slots)) {
  memories_.insert(memories_.end(), launch.buffers.begin(), launch.buffers.end());
  const int64_t bytes = int64_t{capacity_} * frame.widest;
  for (int i = 0; i < frame.slots; ++i) slots_[i] = scratch_.Take(bytes);
  for (std::byte*& spare : spares_) spare = scratch_.Take(bytes);
  variables_[kLaneVariable].lane = 1;
}

Fields Machine::Take(const TileCode& code, int64_t elements) {
  Fields fields;
  for (const int result : code.results) {
    const int size = code.registers[result].size;
    fields.list.push_back({scratch_.Take(elements * size), size});
  }
  return fields;
}

void Machine::Run(const TileCode& code, Tile tile, const Fields& results, const Fields& a,
                  const Fields& b) {
  code_ = &code;
  tile_ = tile;
  results_ = &results;
  for (size_t next = 0; next < code.ops.size();) {
    const Op& op = code.ops[next++];
    switch (op.kind) {
      case Op::kLiteral:
        registers_[op.results[0]] = {&op.bits, Varies::kNot};
        break;
      case Op::kArgument: {
        const auto in_b = op.number - std::ssize(a.list);
        registers_[op.results[0]] = {(in_b < 0 ? a.list[op.number] : b.list[in_b]).data,
                                     Varies::kFully};
        break;
      }
      case Op::kChoose:
        if (registers_[op.operands[0]].varies == Varies::kNot) {
          registers_[op.results[0]] = registers_[op.operands[IsAll(op.operands[0], true) ? 1 : 2]];
          break;
        }
        [[fallthrough]];
      case Op::kApply:
        Apply(op);
        foresight_.Fetch();
        break;
      case Op::kProducts:
        Products(op);
        foresight_.Fetch();
        break;
      case Op::kNumber:
        Number(op);
        break;
      case Op::kGuard:
        Guard(op);
        break;
      case Op::kLookup:
        Lookup(op);
        break;
      case Op::kLoad:
        Load(op);
        break;
      case Op::kStore:
        Store(op);
        break;
      case Op::kSkipUnless:
      case Op::kSkipIf:
        if (IsAll(op.operands[0], op.kind == Op::kSkipIf)) next = op.number;
        break;
    }
  }
  for (size_t i = 0; i < results.list.size(); ++i) {
    const auto [target, size] = results.list[i];
    const void* values = Spread(code.results[i], Varies::kFully, target);
    if (values != target) std::memcpy(target, values, tile.size() * size);
  }
}

void Machine::Sweep(const TileCode& code, int variable, Tile whole, Fields results,
                    const Fields& arguments) {
  const Scratch::Scope scope(scratch_);
  const int most = capacity_ / whole.lanes;
  if (whole.steps > most && std::ranges::count(code.ops, Op::kLookup, &Op::kind) == 0) {
    variables_[variable] = {.term = 1};
    auto* patterns = scratch_.Take<std::optional<Pattern>>(std::ssize(code.ops));
    foreseen_ = patterns;
    for (const Op& op : code.ops)
      std::construct_at(patterns++, op.kind == Op::kLoad ? Foresee(op, whole) : std::nullopt);
  }
  results.list.resize(code.results.size());
  Tile tile = whole;
  for (first_step_ = 0; first_step_ < whole.steps; first_step_ += tile.steps) {
    tile.steps =
        StepsToEdge(code, variable, first_step_, std::min(most, whole.steps - first_step_));
    const int64_t done = int64_t{first_step_} * whole.lanes;
    variables_[variable] = {.base = first_step_, .step = tile.steps > 1 ? 1 : 0};
    Run(code, tile, results + done, arguments + done);
  }
  foreseen_ = nullptr;
}

std::optional<Pattern> Machine::Foresee(const Op& load, Tile whole) {
  PatternFinder finder = Finder({1, whole.lanes}, {whole.steps});
  Pattern at = finder.Find(load.index);
  at.step = std::exchange(at.term, 0);
  return finder.is_bent() ? std::nullopt : std::optional(at);
}

bool Machine::IsAll(int number, bool value) const {
  const Register& condition = registers_[number];
  return condition.varies == Varies::kNot && *static_cast<const bool*>(condition.data) == value;
}

void* Machine::Place(int number, Varies varies) {
  const TileCode::Register& own = code_->registers[number];
  const bool is_direct =
      own.result != TileCode::kNone && varies == Varies::kFully && !results_->list.empty();
  void* place = is_direct ? results_->list[own.result].data : slots_[own.slot];
  registers_[number] = {place, varies};
  return place;
}

const void* Machine::Spread(int number, Varies varies, void* spare) {
  const Register& own = registers_[number];
  if (own.varies == varies) return own.data;
  const Tile whole = HeldPart(tile_, varies);
  loops_.moves.spread[SizeClass(code_->registers[number].size)](
      spare, own.data, own.varies == Varies::kNot ? Tile{1, whole.steps * whole.lanes} : whole);
  return spare;
}

void Machine::Apply(const Op& op) {
  const auto opcode = static_cast<int>(op.opcode);
  const auto type = static_cast<int>(op.loop_type);
  Varies varies = Varies::kNot;
  for (const int operand : op.operands) varies = std::max(varies, registers_[operand].varies);
  const Tile whole = HeldPart(tile_, varies);
  void* const result = Place(op.results[0], varies);

  if (const auto& by_step = loops_.arithmetic.apply_by_step[opcode][type]; by_step[0] != nullptr) {
    const Register& a = registers_[op.operands[0]];
    const Register& b = registers_[op.operands[1]];
    if (a.varies != b.varies) {
      const bool is_one = std::min(a.varies, b.varies) == Varies::kNot;
      return by_step[a.varies < b.varies ? 0 : 1](
          result, a.data, b.data, is_one ? Tile{1, whole.steps * whole.lanes} : whole);
    }
  }
  if (const Arithmetic::Loop loop = loops_.arithmetic.apply_with_one[opcode][type];
      loop != nullptr && registers_[op.operands[1]].varies == Varies::kNot) {
    return loop(result, registers_[op.operands[0]].data, registers_[op.operands[1]].data, nullptr,
                whole.size());
  }
  std::array<const void*, 3> operands = {};
  for (size_t i = 0; i < op.operands.size(); ++i)
    operands[i] = Spread(op.operands[i], varies, spares_[i]);
  const Arithmetic::Loop loop = op.opcode == Opcode::kCast
                                    ? loops_.arithmetic.cast[type][static_cast<int>(op.dtype)]
                                    : loops_.arithmetic.apply[opcode][type];
  loop(result, operands[0], operands[1], operands[2], whole.size());
}

void Machine::Products(const Op& op) {
  std::array<int, 4> x = {op.operands[0], op.operands[1], op.operands[2], op.operands[3]};
  const auto varies_of = [&](int i) { return registers_[x[i]].varies; };
  const bool is_complex = op.results[1] != TileCode::kNone;
  const bool turns = std::max(varies_of(0), varies_of(2)) < std::max(varies_of(1), varies_of(3));
  for (const int i : {0, 2}) {
    if (is_complex ? turns : varies_of(i) < varies_of(i + 1)) std::swap(x[i], x[i + 1]);
  }
  const Varies varies = std::max(varies_of(0), varies_of(2));
  const Varies of_factors = std::max(varies_of(1), varies_of(3));
  std::array<const void*, 4> operands = {};
  for (int i = 0; i < 4; ++i)
    operands[i] = Spread(x[i], i % 2 == 0 ? varies : of_factors, spares_[i]);
  Tile whole = HeldPart(tile_, varies);
  if (of_factors != Varies::kByStep || varies != Varies::kFully)
    whole = {1, whole.steps * whole.lanes};
  if (is_complex) {
    return loops_.arithmetic
        .complex_product[static_cast<int>(op.dtype)][of_factors < varies ? 1 : 0](
            Place(op.results[0], varies), Place(op.results[1], varies), operands, whole);
  }
  const auto& loops = loops_.arithmetic.two_products[static_cast<int>(op.dtype)];
  loops[op.opcode == Opcode::kSub ? 1 : 0][of_factors < varies ? 1 : 0](
      Place(op.results[0], varies), operands, whole);
}

void Machine::Number(const Op& op) {
  const Scratch::Scope scope(scratch_);
  const Pattern pattern = Finder(tile_).Find(op.index);
  const Varies varies = VariesOf(pattern, tile_);
  Tabulate(pattern, HeldPart(tile_, varies), static_cast<int64_t*>(Place(op.results[0], varies)));
}

void Machine::Guard(const Op& op) {
  const Scratch::Scope scope(scratch_);
  PatternFinder finder = Finder(tile_);
  absl::InlinedVector<Pattern, 2> mixed;
  Varies varies = Varies::kNot;
  for (const Index& bound : op.bounds) {
    const Pattern pattern = finder.Find(bound);
    const auto [min, max] = finder.RangeOf(pattern);
    if (max < 0) {
      *static_cast<bool*>(Place(op.results[0], Varies::kNot)) = false;
      return;
    }
    if (min < 0) varies = std::max(varies, VariesOf(mixed.emplace_back(pattern), tile_));
  }
  auto* const holds = static_cast<bool*>(Place(op.results[0], varies));
  std::fill_n(holds, HeldPart(tile_, varies).size(), true);
  for (Pattern& pattern : mixed) {
    Tile part = HeldPart(tile_, varies);
    Straighten(pattern, part);
    ClearNegatives(pattern, part, scratch_, holds);
  }
}

void Machine::Lookup(const Op& op) {
  const auto [data, varies] = registers_[op.operands[0]];
  const auto* found = static_cast<const int32_t*>(data);
  auto* values = static_cast<int64_t*>(Place(op.results[0], varies));
  const int64_t last = static_cast<int64_t>(op.bits) - 1;
  const int64_t held = HeldPart(tile_, varies).size();
  // If all steps look up the same, a table of lanes will do, which leaves steps their stride.
  const bool is_by_lane = varies == Varies::kFully && tile_.lanes > 1 &&
                          std::equal(found + tile_.lanes, found + held, found);
  std::transform(found, found + (is_by_lane ? tile_.lanes : held), values,
                 [last](int64_t value) { return std::clamp<int64_t>(value, 0, last); });
  Pattern& pattern = variables_[op.number] = {};
  if (varies == Varies::kNot) {
    pattern.base = values[0];
  } else if (is_by_lane) {
    pattern.lanes = values;
  } else {
    (varies == Varies::kByStep || tile_.lanes == 1 ? pattern.steps : pattern.each) = values;
  }
}

void Machine::Expect(const Op& op, int64_t offset, int64_t bytes) {
  if (op.number >= own_memories_) foresight_.Expect(memories_[op.number] + offset + bytes, bytes);
}

std::pair<Pattern, Tile> Machine::FindPiece(const Op& op, Tile origin, Tile rest) {
  PatternFinder finder = Finder(rest);
  finder.CutFrom(origin);
  const Pattern at = finder.Find(op.index);
  return {at, finder.tile()};
}

void Machine::Move(const Transfer& transfer, Tile origin, Tile rest, Pattern at, Tile piece) {
  const int64_t offset = (int64_t{origin.steps} * transfer.pitch + origin.lanes) * transfer.size;
  Tile straight = piece;
  if (piece.lanes == transfer.pitch) Straighten(at, straight);
  if (straight.steps == 1 && at.is_contiguous_by_lane()) {
    const int64_t size = transfer.im != nullptr ? 2 * transfer.size : transfer.size;
    Expect(transfer.op, at.base * size, straight.lanes * size);
  }
  transfer.loop(memories_[transfer.op.number], at, straight, transfer.re + offset,
                transfer.im != nullptr ? transfer.im + offset : nullptr, transfer.pitch);
  const auto go_on = [&](Tile from, Tile left) {
    if (left.size() == 0) return;
    const auto [next_at, next] = FindPiece(transfer.op, from, left);
    Move(transfer, from, left, next_at, next);
  };
  go_on({origin.steps, origin.lanes + piece.lanes}, {piece.steps, rest.lanes - piece.lanes});
  go_on({origin.steps + piece.steps, origin.lanes}, {rest.steps - piece.steps, rest.lanes});
}

void Machine::Load(const Op& op) {
  const Scratch::Scope scope(scratch_);
  const ptrdiff_t number = &op - code_->ops.data();
  const bool is_foreseen = foreseen_ != nullptr && foreseen_[number];
  auto [at, piece] = is_foreseen ? std::pair(*foreseen_[number], tile_) : FindPiece(op, {}, tile_);
  if (is_foreseen) at.base += first_step_ * at.step;
  const bool is_whole = piece.size() == tile_.size();
  const Varies varies = is_whole ? VariesOf(at, tile_) : Varies::kFully;
  const Tile held = HeldPart(tile_, varies);
  const int size = code_->registers[op.results[0]].size;
  const bool has_parts = op.results[1] != TileCode::kNone;
  if (is_whole && !has_parts) {
    Pattern straight = at;
    Tile part = held;
    Straighten(straight, part);
    if (part.steps == 1 && straight.is_contiguous_by_lane()) {
      registers_[op.results[0]] = {memories_[op.number] + straight.base * size, varies};
      Expect(op, straight.base * size, part.size() * size);
      return;
    }
  }
  const auto place = [&](int i) { return static_cast<std::byte*>(Place(op.results[i], varies)); };
  Move({op, loops_.moves.load[SizeClass(size)], size, held.lanes, place(0),
        has_parts ? place(1) : nullptr},
       {}, held, at, is_whole ? held : piece);
}

void Machine::Store(const Op& op) {
  const Scratch::Scope scope(scratch_);
  const auto part = [&](size_t i) -> std::byte* {
    if (i == op.operands.size()) return nullptr;
    return static_cast<std::byte*>(
        const_cast<void*>(Spread(op.operands[i], Varies::kFully, spares_[i])));
  };
  const int size = code_->registers[op.operands[0]].size;
  const auto [at, piece] = FindPiece(op, {}, tile_);
  Move({op, loops_.moves.store[SizeClass(size)], size, tile_.lanes, part(0), part(1)}, {}, tile_,
       at, piece);
}

}  // namespace wavekiln::cpu
