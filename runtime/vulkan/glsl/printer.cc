#include "wavekiln/runtime/vulkan/glsl/printer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "wavekiln/runtime/vulkan/geometry/access.h"
#include "wavekiln/runtime/vulkan/glsl/spelling.h"
#include "wavekiln/runtime/vulkan/glsl/words.h"

namespace wavekiln::vulkan {
namespace {

std::vector<bool> NeededLines(const Printer::Call& call) {
  std::vector<bool> given;
  for (const std::string& name : call.names) given.push_back(!name.empty());
  return call.code.Needed(given);
}

// Lavapipe makes any product with a constant 0 into 0, even that of NaN.
std::string OperandLiteral(Scalar value, DType dtype) {
  if (!IsFloating(dtype)) return GlslLiteral(value, dtype);
  const auto part = [&](uint64_t bits) -> std::string {
    if (bits != 0) return GlslLiteral({bits}, PartOf(dtype));
    return PartOf(dtype) == DType::kFloat32 ? "uintBitsToFloat(hidden_zero())"
                                            : "packDouble2x32(uvec2(hidden_zero()))";
  };
  return absl::StrCat(RegisterType(dtype), "(", part(value.re),
                      IsComplex(dtype) ? ", " + part(value.im) : "", ")");
}

// For a line that divides by a power of two.
std::optional<Scalar> ExactReciprocal(const Code& code, const Code::Line& line) {
  if (line.as<ir::Apply>()->opcode != Opcode::kDiv || !IsFloating(line.dtype)) return std::nullopt;
  const auto* divisor = code.lines[line.operands[1]].as<ir::Literal>();
  int exponent = 0;
  if (divisor == nullptr || std::abs(std::frexp(divisor->value.real(), &exponent)) != 0.5 ||
      std::abs(exponent) > 100)
    return std::nullopt;
  return Scalar::Float(1 / divisor->value.real());
}

}  // namespace

void Printer::Line(absl::string_view statement) {
  absl::StrAppend(&text_, std::string(2 * known_.size(), ' '), statement, "\n");
}

void Printer::Open(absl::string_view opening) {
  Line(opening);
  known_.emplace_back();
}

void Printer::Close(absl::string_view closing) {
  known_.pop_back();
  Line(closing);
}

std::string Printer::Finish() && { return absl::StrCat("{\n", text_, "}\n"); }

std::string Printer::Declare(const std::string& type, const std::string& value) {
  std::string name = absl::StrCat("t", temporaries_++);
  Line(absl::StrCat(type, " ", name, " = ", value, ";"));
  return name;
}

std::string Printer::LetOfType(const std::string& type, const std::string& value) {
  const std::pair key(type, value);
  for (const auto& known : known_) {
    if (const auto found = known.find(key); found != known.end()) return found->second;
  }
  return known_.back()[key] = Declare(type, value);
}

std::string Printer::Let(DType dtype, const std::string& value) {
  return LetOfType(shader_.Use(dtype), value);
}

std::string Printer::LetFromQuad(const std::string& quad, int place, DType dtype) {
  const std::string words = LetOfType("uvec4", quad);
  return Let(dtype,
             FromWords({words + ".x", words + ".y", words + ".z", words + ".w"}, place, dtype));
}

std::string Printer::BaseOf(const Index& index) {
  return Let(DType::kInt32, shader_.Text(index - index.constant()));
}

std::string Printer::TextOf(const Index& index) {
  std::string whole = shader_.Text(index);
  // Without its constant, it might not fit.
  constexpr int64_t kMostOffset = 1 << 24;
  if (index.constant() == 0 || index.multiples().empty() ||
      std::abs(index.constant()) > kMostOffset)
    return whole;
  return absl::StrCat(BaseOf(index), " + ", index.constant());
}

Index Printer::LetVariable(const std::string& value, int64_t size) {
  Line(absl::StrCat("int v", variables_, " = ", value, ";"));
  return NewVariable(size);
}

void Printer::Hoist(Call& call, int variable) {
  const std::vector<bool> depends = call.code.DependsOn(variable);
  for (size_t i = 0; i < depends.size(); ++i) {
    if (!depends[i]) call.names[i] = PrintLine(call, call.code.lines[i]);
  }
}

Printer::Names Printer::Print(Call call) {
  const std::vector<bool> needed = NeededLines(call);
  for (size_t i = 0; i < needed.size(); ++i) {
    if (needed[i]) call.names[i] = PrintLine(call, call.code.lines[i]);
  }
  Names results;
  for (const int result : call.code.results) results.push_back(call.names[result]);
  return results;
}

Printer::Names Printer::PrintProducts(Call call, const FoldCode& fold, Names totals) {
  // The factors are all that is needed of the term.
  Code factors = {call.code.lines, {}};
  for (const FoldCode::Products& parts : fold.products) {
    for (const std::vector<FoldCode::Product>& products : parts) {
      for (const auto& product : products)
        factors.results.insert(factors.results.end(), {product.a, product.b});
    }
  }
  const Names names = Print({factors,
                             std::move(call.variables),
                             {},
                             std::move(call.bin),
                             std::move(call.names),
                             std::move(call.element)});
  auto pair = names.begin();
  for (int i = 0; const FoldCode::Products& parts : fold.products) {
    Names sums = parts.size() == 1 ? Names{totals[i]} : Names{totals[i] + ".x", totals[i] + ".y"};
    for (size_t part = 0; part < parts.size(); ++part) {
      for (const FoldCode::Product& product : parts[part]) {
        sums[part] = absl::StrCat("fma(", product.is_negated ? "-" : "", pair[0], ", ", pair[1],
                                  ", ", sums[part], ")");
        pair += 2;
      }
    }
    const std::string type = shader_.Use(call.code.result_type(i));
    totals[i++] = Declare(type, absl::StrCat(type, "(", absl::StrJoin(sums, ", "), ")"));
  }
  return totals;
}

std::optional<std::pair<Printer::Quad, int>> Printer::PlaceOf(const Call& call,
                                                              const Code::Line& line) {
  const auto* load = line.as<ir::Load>();
  const auto* store = line.as<ir::Store>();
  const int count = kWideBytes / SizeOf(line.dtype);
  if ((load == nullptr && store == nullptr) || count == 1 || IsLookedUp(*line.index()))
    return std::nullopt;
  const Index position = line.index()->Substitute(call.variables).Recombined();
  const Index place = position % count;
  if (place.min() != place.max()) return std::nullopt;
  return std::pair(
      Quad{load != nullptr ? load->home : store->home, load == nullptr, position / count},
      static_cast<int>(place.min()));
}

void Printer::Widen(std::span<const Call> calls) {
  std::map<Quad, std::set<int>> places;
  for (const Call& call : calls) {
    const std::vector<bool> needed = NeededLines(call);
    int depth = 0;
    for (size_t i = 0; const Code::Line& line : call.code.lines) {
      depth += (line.as<ir::If>() != nullptr ? 1 : 0) - (line.as<ir::EndIf>() != nullptr ? 1 : 0);
      const auto place = needed[i++] && depth == 0 ? PlaceOf(call, line) : std::nullopt;
      if (!place) continue;
      places[place->first].insert(place->second);
      const size_t count = kWideBytes / SizeOf(line.dtype);
      if (places[place->first].size() == count) quads_.emplace(place->first, Names(count));
    }
  }
}

std::string Printer::PrintWide(const Call& call, const Code::Line& line, const Quad& quad,
                               int place) {
  const std::string memory = absl::StrCat(
      shader_.BindWide({quad.home, quad.is_written}, line.dtype), "[", TextOf(quad.position), "]");
  if (!quad.is_written) return LetFromQuad(memory, place, line.dtype);
  Names& values = quads_.at(quad);
  values[place] = call.names[line.operands[0]];
  if (std::ranges::none_of(values, &std::string::empty))
    Line(absl::StrCat(memory, " = uvec4(", absl::StrJoin(ToWords(values, line.dtype), ", "), ");"));
  return values[place];
}

std::string Printer::PrintLine(Call& call, const Code::Line& line) {
  const DType dtype = line.dtype;
  const Index at =
      line.index() != nullptr ? line.index()->Substitute(call.variables).Recombined() : 0;
  const auto index = [&] { return TextOf(at); };
  const auto element = [&](ValueId home, bool is_written) {
    return absl::StrCat(shader_.Bind({home, is_written}, dtype), "[", index(), "]");
  };
  shader_.Use(dtype);
  if (const auto* literal = line.as<ir::Literal>()) return OperandLiteral(literal->value, dtype);
  if (const auto* argument = line.as<ir::Argument>()) return call.arguments[argument->number];
  if (const auto* apply = line.as<ir::Apply>()) return PrintApply(call, line, apply->opcode);
  if (line.as<ir::Guard>() != nullptr)
    return at.min() >= 0 ? "true" : at.max() < 0 ? "false" : Let(dtype, index() + " >= 0");
  if (line.as<ir::Number>() != nullptr)
    return Let(dtype, Converted("(" + index() + ")", DType::kInt32, dtype));
  if (const auto* bin = line.as<ir::Bin>())
    return Let(dtype, call.bin(bin->link, BaseOf(at), at.constant()));
  if (const auto place = quads_.empty() ? std::nullopt : PlaceOf(call, line);
      place && quads_.contains(place->first))
    return PrintWide(call, line, place->first, place->second);
  if (const auto* load = line.as<ir::Load>())
    return Let(dtype, call.element ? call.element(load->home, index())
                                   : FromStorage(element(load->home, false), dtype));

  const std::string& operand = call.names[line.operands[0]];
  if (const auto* store = line.as<ir::Store>()) {
    Line(call.element
             ? absl::StrCat(call.element(store->home, index()), " = ", operand, ";")
             : absl::StrCat(element(store->home, true), " = ", ToStorage(operand, dtype), ";"));
    return operand;
  }
  const auto* lookup = line.as<ir::Lookup>();
  if (lookup == nullptr) return PrintBranch(call, line);
  std::string name = Let(dtype, absl::StrCat("clamp(", operand, ", 0, ", lookup->size - 1, ")"));
  const auto [entry, is_new] = lookups_.emplace(name, 0);
  if (is_new) entry->second = LetVariable(name, lookup->size);
  call.variables.resize(std::max<size_t>(call.variables.size(), lookup->variable + 1));
  call.variables[lookup->variable] = entry->second;
  return name;
}

std::string Printer::PrintApply(const Call& call, const Code::Line& line, Opcode opcode) {
  std::array<std::string, 3> operands;
  for (size_t i = 0; i < line.operands.size(); ++i) operands[i] = call.names[line.operands[i]];
  if (opcode == Opcode::kCast) {
    const DType from = call.code.lines[line.operands[0]].dtype;
    return Let(line.dtype, Narrowed(Converted(operands[0], from, line.dtype), line.dtype));
  }
  if (const auto reciprocal = ExactReciprocal(call.code, line)) {
    opcode = Opcode::kMul;
    operands[1] = GlslLiteral(*reciprocal, line.dtype);
  }
  const absl::string_view pattern = GlslPattern(opcode);
  if (absl::StartsWith(pattern, "wk_")) shader_.UseMathLibrary(line.dtype);
  const std::string value =
      absl::Substitute(pattern, operands[0], operands[1], operands[2], RegisterType(line.dtype));
  // Otherwise a driver may regroup it with its neighbours, so fusion would change its value.
  const bool rounds = IsFloating(line.dtype) && !IsComplex(line.dtype);
  return LetOfType((rounds ? "precise " : "") + shader_.Use(line.dtype),
                   Narrowed(value, line.dtype));
}

std::string Printer::PrintBranch(const Call& call, const Code::Line& line) {
  const std::string& last = call.names[line.operands.back()];
  if (line.as<ir::If>() != nullptr) {
    branches_.push_back(Declare(shader_.Use(line.dtype), GlslLiteral({}, line.dtype)));
    Open(absl::StrCat("if (", last, ") {"));
    return branches_.back();
  }
  std::string result = branches_.back();
  Line(absl::StrCat(result, " = ", last, ";"));
  if (line.as<ir::Else>() != nullptr) {
    known_.pop_back();
    Open("} else {");
  } else {
    Close("}");
    branches_.pop_back();
  }
  return result;
}

}  // namespace wavekiln::vulkan
