#include "wavekiln/runtime/codegen/emitter.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "wavekiln/runtime/codegen/glsl.h"

namespace wavekiln {

Index Emitter::NewVariable(int64_t size) {
  scopes_.back().variables.insert(variables_);
  return Index::Variable(variables_++, size);
}

std::string Emitter::LastVariableName() const { return absl::StrCat("v", variables_ - 1); }

void Emitter::Line(absl::string_view statement) {
  absl::StrAppend(&scopes_.back().text, std::string(2 * scopes_.size(), ' '), statement, "\n");
}

void Emitter::OpenLoop(std::string opening) { scopes_.push_back({std::move(opening), true}); }

void Emitter::Close(absl::string_view closing) {
  const Scope inner = std::move(scopes_.back());
  scopes_.pop_back();
  if (!inner.opening.empty()) Line(inner.opening);
  scopes_.back().text += inner.text;
  Line(closing);
}

std::string Emitter::Finish() && { return absl::StrCat("{\n", scopes_[0].text, "}\n"); }

std::string Emitter::Let(DType dtype, const std::string& value) {
  std::string name = absl::StrCat("t", temporaries_++);
  Line(absl::StrCat(shader_.Use(dtype), " ", name, " = ", value, ";"));
  return name;
}

bool Emitter::IsLoopInvariant(const Coords& at) const {
  if (!scopes_.back().is_loop) return false;
  for (const Index& index : at) {
    for (const int variable : index.Variables()) {
      if (scopes_.back().variables.contains(variable)) return false;
    }
  }
  return true;
}

std::string Emitter::Read(ValueId id, const Coords& at) {
  const std::pair key(id, ToString(at));
  for (const Scope& scope : scopes_) {
    if (const auto found = scope.known.find(key); found != scope.known.end()) return found->second;
  }
  if (IsLoopInvariant(at)) {
    Scope loop = std::move(scopes_.back());
    scopes_.pop_back();
    std::string name = Read(id, at);
    scopes_.push_back(std::move(loop));
    return name;
  }
  const DType dtype = program_[id].type.dtype;
  const bool in_memory =
      fusion_.home[id] != Fusion::kInlined && !suppliers_.contains(id) && !program_[id].is_fill();
  std::string name =
      in_memory ? Let(dtype, FromStorage(Element(id, at, false), dtype)) : Compute(id, at);
  scopes_.back().known.emplace(key, name);
  return name;
}

void Emitter::Store(ValueId root, const Coords& at) {
  const std::string value = ToStorage(Compute(root, at), program_[root].type.dtype);
  Line(absl::StrCat(Element(root, at, true), " = ", value, ";"));
}

std::string Emitter::Element(ValueId id, const Coords& at, bool is_written) {
  const TensorType& type = program_[id].type;
  Index position = Flatten(at, type.shape);
  if (fusion_.strided.contains(id)) position = fusion_.strided.at(id).Position(position);
  return absl::StrCat(shader_.Bind({fusion_.home[id], is_written}, type.dtype), "[",
                      shader_.Text(position), "]");
}

std::string Emitter::Compute(ValueId id, const Coords& at) {
  const Program::Node& node = program_[id];
  if (const auto supplier = suppliers_.find(id); supplier != suppliers_.end()) {
    return Let(node.type.dtype, supplier->second(at));
  }
  if (node.as<prim::Iota>() != nullptr)
    return Let(DType::kInt64,
               Converted("(" + shader_.Text(at[0]) + ")", DType::kInt32, DType::kInt64));
  const auto* map = node.as<prim::Map>();
  if (map == nullptr) return ComputeView(id, at);
  Names arguments;
  for (const ValueId input : node.inputs) arguments.push_back(Read(input, at));
  return Evaluate(map->expr, arguments)[0];
}

std::string Emitter::ReadSource(ValueId id, Coords at) {
  const Program::Node& node = program_[id];
  const prim::View& view = *node.as<prim::View>();
  if (view.lookup) {
    const std::string found = Read(node.inputs.back(), Substitute(*view.lookup, at));
    at.push_back(NewVariable(view.lookup_size));
    Line(absl::StrCat("int ", LastVariableName(), " = clamp(", found, ", 0, ", view.lookup_size - 1,
                      ");"));
  }
  return Read(node.inputs[0], Substitute(view.index, at));
}

std::string Emitter::ComputeView(ValueId id, const Coords& at) {
  const Program::Node& node = program_[id];
  const prim::View& view = *node.as<prim::View>();
  const Index guard = view.guard ? view.guard->Substitute(at) : 0;
  if (guard.min() >= 0) return ReadSource(id, at);
  if (guard.max() < 0) return Read(node.inputs[1], at);

  // Indices are in range wherever the guard fails, so a margin can be read and then replaced. That
  // keeps unrolled loads free of branches.
  if (program_[node.inputs[1]].is_fill() &&
      4 * program_[node.inputs[0]].type.elements() >= node.type.elements()) {
    const std::string inside = ReadSource(id, at);
    const std::string outside = Read(node.inputs[1], at);
    return Let(node.type.dtype,
               absl::StrCat(shader_.Text(guard), " >= 0 ? ", inside, " : ", outside));
  }
  std::string name = Let(node.type.dtype, GlslLiteral({}, node.type.dtype));
  scopes_.push_back({absl::StrCat("if (", shader_.Text(guard), " >= 0) {")});
  Line(absl::StrCat(name, " = ", ReadSource(id, at), ";"));
  Close("} else {");
  scopes_.emplace_back();
  Line(absl::StrCat(name, " = ", Read(node.inputs[1], at), ";"));
  Close("}");
  return name;
}

Emitter::Names Emitter::Evaluate(const Expr& expr, const Names& arguments,
                                 const std::string& position) {
  Names names;
  for (const auto& [opcode, dtype, operands, immediate] : expr.code) {
    const OpcodeInfo& info = InfoOf(opcode);
    const std::string type = shader_.Use(dtype);
    if (opcode == Opcode::kArgument) {
      names.push_back(arguments[immediate.re]);
    } else if (opcode == Opcode::kLiteral) {
      names.push_back(GlslLiteral(immediate, dtype));
    } else if (opcode == Opcode::kPosition) {
      names.push_back(position);
    } else if (opcode == Opcode::kCast) {
      const std::string value = Converted(names[operands[0]], expr.code[operands[0]].dtype, dtype);
      names.push_back(Let(dtype, Narrowed(value, dtype)));
    } else {
      if (absl::StartsWith(info.glsl, "wk_")) shader_.UseMathLibrary(dtype);
      const std::string value = absl::Substitute(info.glsl, names[operands[0]], names[operands[1]],
                                                 names[operands[2]], type);
      names.push_back(Let(dtype, Narrowed(value, dtype)));
    }
  }
  Names results;
  for (const int result : expr.results) results.push_back(names[result]);
  return results;
}

}  // namespace wavekiln
