#include "wavekiln/runtime/codegen/functions.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "wavekiln/runtime/schedule/spectrum.h"

namespace wavekiln {
namespace {

void Extend(Emitter::Names& names, const Emitter::Names& more) {
  names.insert(names.end(), more.begin(), more.end());
}

std::string Construct(const std::string& type, const Emitter::Names& fields) {
  return absl::StrCat(type, "(", absl::StrJoin(fields, ", "), ")");
}

}  // namespace

KernelFunctions::KernelFunctions(const Program& program, const Fusion& fusion, const Kernel& kernel,
                                 ShaderWriter& shader, Traversal traversal)
    : program_(program),
      fusion_(fusion),
      kernel_(kernel),
      shader_(shader),
      traversal_(std::move(traversal)),
      part_shape_(kernel.shape) {
  traversal_.parts.resize(kernel.shape.size(), 1);
  for (size_t axis = 0; axis < part_shape_.size(); ++axis)
    part_shape_[axis] /= traversal_.parts[axis];
  for (int64_t part = 0; part < Elements(traversal_.parts); ++part)
    folds_.insert(folds_.end(), kernel.folds.begin(), kernel.folds.end());
}

Emitter::Names KernelFunctions::Fields(const Folds& folds, size_t i,
                                       const std::string& totals) const {
  Emitter::Names fields;
  for (size_t k = 0; k < program_[folds[i].reduce].folding()->identity.results.size(); ++k)
    fields.push_back(absl::StrCat(totals, "f", i, "_", k));
  return fields;
}

Coords KernelFunctions::Locate(Emitter& emitter) const {
  std::vector<int> item_axes;
  for (int axis = 0; axis < std::ssize(part_shape_); ++axis) {
    if (std::ranges::count(traversal_.row_axes, axis) == 0) item_axes.push_back(axis);
  }
  Coords variables(kTermVariable + 1);
  for (const std::vector<int>& axes : {traversal_.row_axes, item_axes}) {
    Shape shape;
    for (const int axis : axes) shape.push_back(part_shape_[axis]);
    const Coords coords = Unflatten(emitter.NewVariable(Elements(shape)), shape);
    for (size_t i = 0; i < axes.size(); ++i) variables[axes[i]] = coords[i];
  }
  return variables;
}

Coords KernelFunctions::InPart(Coords variables, int64_t part) const {
  const Coords which = Unflatten(part, traversal_.parts);
  for (size_t axis = 0; axis < which.size(); ++axis)
    variables[axis] = variables[axis] + which[axis] * part_shape_[axis];
  return variables;
}

void KernelFunctions::SupplyBins(Emitter& emitter, int link, const std::string& slot) const {
  if (!kernel_.rows || link == std::ssize(kernel_.rows->chain)) return;
  const ValueId kept = kernel_.rows->chain[link].kept;
  emitter.Supply(kept, [=, this](const Coords& at) -> std::string {
    if (link == 0 && kernel_.rows->bin_axis) return "bin";
    return absl::StrCat("kept_at", link, "(", slot, ", ",
                        shader_.Text(BinCoords(program_, kept, at).back()), ")");
  });
}

void KernelFunctions::SupplyFolds(Emitter& emitter, const Folds& folds, size_t first, size_t count,
                                  const std::string& totals) const {
  for (size_t i = first; i < first + count; ++i) {
    const Expr& finish = program_[folds[i].reduce].folding()->finish;
    emitter.Supply(folds[i].reduce,
                   [&emitter, &finish, fields = Fields(folds, i, totals + ".")](const Coords&) {
                     return emitter.Evaluate(finish, fields)[0];
                   });
  }
}

void KernelFunctions::WriteTotals(const Folds& folds, const std::string& prefix) const {
  const std::string type = prefix.empty() ? "Totals" : "MeanTotals";
  Emitter identity(program_, fusion_, shader_);
  Emitter combine(program_, fusion_, shader_);
  Emitter::Names starts;
  Emitter::Names combined;
  shader_.Declare("struct " + type + " {\n");
  for (size_t i = 0; i < folds.size(); ++i) {
    const prim::Folding& folding = *program_[folds[i].reduce].folding();
    for (int k = 0; const std::string& field : Fields(folds, i, "")) {
      shader_.Declare(
          absl::StrCat("  ", shader_.Use(folding.identity.result_type(k++)), " ", field, ";\n"));
    }
    Emitter::Names pair = Fields(folds, i, "a.");
    Extend(pair, Fields(folds, i, "b."));
    Extend(starts, identity.Evaluate(folding.identity, {}));
    Extend(combined, combine.Evaluate(folding.combine, pair));
  }
  shader_.Declare("};\n");
  identity.Line("return " + Construct(type, starts) + ";");
  combine.Line("return " + Construct(type, combined) + ";");
  shader_.Append(absl::StrCat(type, " ", prefix, "identity() ", std::move(identity).Finish()));
  shader_.Append(absl::StrCat(type, " ", prefix, "combine(", type, " a, ", type, " b) ",
                              std::move(combine).Finish()));
}

Emitter::Names KernelFunctions::TermOf(Emitter& emitter, const Kernel::Fold& fold,
                                       const Coords& variables, const Index& position,
                                       const std::string& name) const {
  const Program::Node& node = program_[fold.reduce];
  const Coords at = TermCoords(program_, fold.reduce, Substitute(fold.at, variables), position);
  Emitter::Names elements;
  for (const ValueId input :
       std::span(node.inputs).first(node.inputs.size() - (node.is_ragged() ? 1 : 0)))
    elements.push_back(emitter.Read(input, at));
  return emitter.Evaluate(node.folding()->term, elements, name);
}

void KernelFunctions::WriteFold() const {
  Emitter emitter(program_, fusion_, shader_);
  const Coords variables = Locate(emitter);
  SupplyBins(emitter, 0,
             kernel_.rows && kernel_.rows->accumulates ? "v2 - first_term" : "current_slot");
  const Kernel::Fold& first = folds_[0];
  emitter.Line("Totals totals = identity();");
  if (program_[first.reduce].is_ragged()) {
    const ValueId counts = program_[first.reduce].inputs.back();
    emitter.Line("end = min(end, " + emitter.Read(counts, Substitute(first.at, variables)) + ");");
    emitter.Line("if (v2 >= end) return totals;");
  }

  // The test comes last, since a software driver runs the body once more after a test at the top.
  emitter.OpenLoop("do {");
  const Index position = emitter.NewVariable(Elements(FoldedShape(program_, first.reduce)));
  Emitter::Names terms;
  for (size_t i = 0; i < folds_.size(); ++i) {
    Extend(terms, TermOf(emitter, folds_[i],
                         InPart(variables, static_cast<int64_t>(i / kernel_.folds.size())),
                         position, "v2"));
  }
  emitter.Line("totals = combine(totals, " + Construct("Totals", terms) + ");");
  emitter.Close("} while ((v2 += STEP) < end);");
  emitter.Line("return totals;");
  shader_.Append("Totals fold(int v0, int v1, int v2, int end) " + std::move(emitter).Finish());
}

void KernelFunctions::WriteStore() const {
  Emitter emitter(program_, fusion_, shader_);
  const Coords variables = Locate(emitter);
  SupplyBins(emitter, 0, "current_slot");
  for (int64_t part = 0; part < Elements(traversal_.parts); ++part) {
    SupplyFolds(emitter, folds_, part * kernel_.folds.size(), kernel_.folds.size(), "totals");
    for (const ValueId root : kernel_.roots)
      emitter.Store(root, RootCoords(InPart(variables, part)));
  }
  std::string extra = folds_.empty() ? "" : ", Totals totals";
  if (kernel_.rows && kernel_.rows->bin_axis)
    extra = ", " + shader_.Use(program_[kernel_.rows->chain[0].fft].type.dtype) + " bin";
  shader_.Append(
      absl::StrCat("void store(int v0, int v1", extra, ") ", std::move(emitter).Finish()));
}

void KernelFunctions::WriteLoad(int link) const {
  const Kernel::Rows& rows = *kernel_.rows;
  const ValueId signal = program_[rows.chain[link].fft].inputs[0];
  Emitter emitter(program_, fusion_, shader_);
  Coords variables = Locate(emitter);
  variables[kTermVariable] = emitter.NewVariable(RowsAddedUp(program_, kernel_, rows));
  SupplyBins(emitter, link + 1, "current_slot");
  SupplyFolds(emitter, rows.means, 0, rows.means.size(), "means[current_slot * MEAN_LANES]");
  Coords at = Substitute(rows.chain[link].at, variables);
  at.push_back(emitter.NewVariable(program_[signal].type.shape.back()));
  emitter.Line("return " + emitter.Read(signal, at) + ";");
  shader_.Append(absl::StrCat(shader_.Use(program_[signal].type.dtype), " load", link,
                              "(int v0, int v2, int v3) ", std::move(emitter).Finish()));
}

void KernelFunctions::WriteKeep(int link) const {
  const auto& [fft, at, kept] = kernel_.rows->chain[link];
  std::vector<const prim::Map*> maps;
  for (ValueId id = kept; id != fft; id = program_[id].inputs[0]) {
    if (const auto* map = program_[id].as<prim::Map>()) maps.insert(maps.begin(), map);
  }
  Emitter emitter(program_, fusion_, shader_);
  Emitter::Names value = {"x"};
  for (const prim::Map* map : maps) value = emitter.Evaluate(map->expr, value);
  emitter.Line("return " + value[0] + ";");
  shader_.Append(absl::StrCat(shader_.Use(program_[kept].type.dtype), " keep", link, "(",
                              shader_.Use(program_[fft].type.dtype), " x) ",
                              std::move(emitter).Finish()));
}

void KernelFunctions::WriteMeans() const {
  const Folds& means = kernel_.rows->means;
  const int64_t samples = Elements(FoldedShape(program_, means[0].reduce));
  WriteTotals(means, "mean_");
  Emitter emitter(program_, fusion_, shader_);
  Coords variables = Locate(emitter);
  variables[kTermVariable] = emitter.NewVariable(RowsAddedUp(program_, kernel_, *kernel_.rows));
  emitter.Line("MeanTotals totals = mean_identity();");
  emitter.OpenLoop("do {");
  const Index position = emitter.NewVariable(samples);
  Emitter::Names terms;
  for (const Kernel::Fold& mean : means)
    Extend(terms, TermOf(emitter, mean, variables, position, "v3"));
  emitter.Line("totals = mean_combine(totals, " + Construct("MeanTotals", terms) + ");");
  emitter.Close(absl::StrCat("} while ((v3 += MEAN_LANES) < ", samples, ");"));
  emitter.Line("return totals;");
  shader_.Append("MeanTotals mean_fold(int v0, int v2, int v3) " + std::move(emitter).Finish());
}

void KernelFunctions::WritePlace() const {
  Emitter emitter(program_, fusion_, shader_);
  emitter.Line("return " + shader_.Text(Flatten(RootCoords(Locate(emitter)), kernel_.shape)) + ";");
  shader_.Append("int place(int v0, int v1) " + std::move(emitter).Finish());
}

}  // namespace wavekiln
