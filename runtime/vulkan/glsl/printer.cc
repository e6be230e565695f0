#include "wavekiln/runtime/vulkan/glsl/printer.h"

#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "wavekiln/runtime/vulkan/glsl/spelling.h"

namespace wavekiln::vulkan {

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

std::string Printer::Declare(DType dtype, const std::string& value) {
  std::string name = absl::StrCat("t", temporaries_++);
  Line(absl::StrCat(shader_.Use(dtype), " ", name, " = ", value, ";"));
  return name;
}

std::string Printer::Let(DType dtype, const std::string& value) {
  const std::pair key(dtype, value);
  for (const auto& known : known_) {
    if (const auto found = known.find(key); found != known.end()) return found->second;
  }
  return known_.back()[key] = Declare(dtype, value);
}

void Printer::Hoist(Call& call, int variable) {
  const std::vector<bool> depends = call.code.DependsOn(variable);
  for (size_t i = 0; i < depends.size(); ++i) {
    if (!depends[i]) call.names[i] = PrintLine(call, call.code.lines[i]);
  }
}

Printer::Names Printer::Print(Call call) {
  for (size_t i = 0; i < call.names.size(); ++i) {
    if (call.names[i].empty()) call.names[i] = PrintLine(call, call.code.lines[i]);
  }
  Names results;
  for (const int result : call.code.results) results.push_back(call.names[result]);
  return results;
}

std::string Printer::PrintLine(Call& call, const Code::Line& line) {
  const DType dtype = line.dtype;
  const auto index = [&] {
    return shader_.Text(line.index()->Substitute(call.variables).Recombined());
  };
  const auto element = [&](ValueId home, bool is_written) {
    return absl::StrCat(shader_.Bind({home, is_written}, dtype), "[", index(), "]");
  };
  shader_.Use(dtype);
  if (const auto* literal = line.as<ir::Literal>()) return GlslLiteral(literal->value, dtype);
  if (const auto* argument = line.as<ir::Argument>()) return call.arguments[argument->number];
  if (const auto* apply = line.as<ir::Apply>()) return PrintApply(call, line, apply->opcode);
  if (line.as<ir::Guard>() != nullptr) return Let(dtype, index() + " >= 0");
  if (line.as<ir::Number>() != nullptr)
    return Let(dtype, Converted("(" + index() + ")", DType::kInt32, dtype));
  if (const auto* bin = line.as<ir::Bin>()) return Let(dtype, call.bin(bin->link, index()));
  if (const auto* load = line.as<ir::Load>())
    return Let(dtype, FromStorage(element(load->home, false), dtype));

  const std::string& operand = call.names[line.operands[0]];
  if (const auto* store = line.as<ir::Store>()) {
    Line(absl::StrCat(element(store->home, true), " = ", ToStorage(operand, dtype), ";"));
    return operand;
  }
  const auto* lookup = line.as<ir::Lookup>();
  if (lookup == nullptr) return PrintBranch(call, line);
  std::string name = Let(dtype, absl::StrCat("clamp(", operand, ", 0, ", lookup->size - 1, ")"));
  const auto [entry, is_new] = lookups_.emplace(name, 0);
  if (is_new) {
    Line(absl::StrCat("int v", variables_, " = ", name, ";"));
    entry->second = NewVariable(lookup->size);
  }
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
  const absl::string_view pattern = GlslPattern(opcode);
  if (absl::StartsWith(pattern, "wk_")) shader_.UseMathLibrary(line.dtype);
  const std::string value =
      absl::Substitute(pattern, operands[0], operands[1], operands[2], RegisterType(line.dtype));
  return Let(line.dtype, Narrowed(value, line.dtype));
}

std::string Printer::PrintBranch(const Call& call, const Code::Line& line) {
  const std::string& last = call.names[line.operands.back()];
  if (line.as<ir::If>() != nullptr) {
    branches_.push_back(Declare(line.dtype, GlslLiteral({}, line.dtype)));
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
