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

std::string TotalsOf(const Emitter::Names& fields) {
  return absl::StrCat("Totals(", absl::StrJoin(fields, ", "), ")");
}

}  // namespace

const prim::Folding& KernelFunctions::FoldingOf(const Kernel::Fold& fold) const {
  return *program_[fold.reduce].folding();
}

Emitter::Names KernelFunctions::Fields(const std::string& totals, size_t i) const {
  Emitter::Names fields;
  for (size_t k = 0; k < FoldingOf(kernel_.folds[i]).identity.results.size(); ++k) {
    fields.push_back(absl::StrCat(totals, "f", i, "_", k));
  }
  return fields;
}

Coords KernelFunctions::Locate(Emitter& emitter) const {
  std::vector<int> row_axes;
  if (kernel_.row) row_axes = kernel_.row->axes;
  if (kernel_.is_scan) row_axes = FoldedAxes(program_, kernel_.folds[0].reduce);
  Coords at(kernel_.shape.size());
  for (const bool picks_row : {true, false}) {
    std::vector<int> axes;
    Shape shape;
    for (int axis = 0; axis < std::ssize(at); ++axis) {
      if (std::binary_search(row_axes.begin(), row_axes.end(), axis) != picks_row) continue;
      axes.push_back(axis);
      shape.push_back(kernel_.shape[axis]);
    }
    const Coords coords = Unflatten(emitter.NewVariable(Elements(shape)), shape);
    for (size_t i = 0; i < axes.size(); ++i) at[axes[i]] = coords[i];
  }
  return at;
}

void KernelFunctions::SupplySpectrum(Emitter& emitter) const {
  if (!kernel_.row) return;
  emitter.Supply(kernel_.row->kept, [this](const Coords& at) -> std::string {
    if (kernel_.row->direct) return "bin";
    return absl::StrCat("kept_at(", shader_.Text(BinCoords(program_, kernel_.row->kept, at).back()),
                        ")");
  });
}

void KernelFunctions::WriteTotals() const {
  Emitter identity(program_, fusion_, shader_);
  Emitter combine(program_, fusion_, shader_);
  Emitter::Names starts;
  Emitter::Names combined;
  shader_.Declare("struct Totals {\n");
  for (size_t i = 0; i < kernel_.folds.size(); ++i) {
    const prim::Folding& reduce = FoldingOf(kernel_.folds[i]);
    for (int k = 0; const std::string& field : Fields("", i)) {
      shader_.Declare(
          absl::StrCat("  ", shader_.Use(reduce.identity.result_type(k++)), " ", field, ";\n"));
    }
    Emitter::Names pair = Fields("a.", i);
    Extend(pair, Fields("b.", i));
    Extend(starts, identity.Evaluate(reduce.identity, {}));
    Extend(combined, combine.Evaluate(reduce.combine, pair));
  }
  shader_.Declare("};\n");
  identity.Line("return " + TotalsOf(starts) + ";");
  combine.Line("return " + TotalsOf(combined) + ";");
  shader_.Append("Totals identity() " + std::move(identity).Finish());
  shader_.Append("Totals combine(Totals a, Totals b) " + std::move(combine).Finish());
}

void KernelFunctions::WriteFold() const {
  Emitter emitter(program_, fusion_, shader_);
  const Coords root = Locate(emitter);
  SupplySpectrum(emitter);
  const Kernel::Fold& first = kernel_.folds[0];
  emitter.Line("Totals totals = identity();");
  if (program_[first.reduce].is_ragged()) {
    const ValueId counts = program_[first.reduce].inputs.back();
    emitter.Line("end = min(end, " + emitter.Read(counts, Substitute(first.at, root)) + ");");
    emitter.Line("if (v2 >= end) return totals;");
  }
  // The test comes last, since a software driver runs the body once more after a test at the top.
  emitter.OpenLoop("do {");
  const Index position = emitter.NewVariable(Elements(FoldedShape(program_, first.reduce)));
  Emitter::Names terms;
  for (const Kernel::Fold& fold : kernel_.folds) {
    std::vector<ValueId> inputs = program_[fold.reduce].inputs;
    if (program_[fold.reduce].is_ragged()) inputs.pop_back();
    const Coords at = TermCoords(program_, fold.reduce, Substitute(fold.at, root), position);
    Emitter::Names elements;
    for (const ValueId input : inputs) elements.push_back(emitter.Read(input, at));
    Extend(terms, emitter.Evaluate(FoldingOf(fold).term, elements, "v2"));
  }
  emitter.Line("totals = combine(totals, " + TotalsOf(terms) + ");");
  emitter.Close("} while ((v2 += STEP) < end);");
  emitter.Line("return totals;");
  shader_.Append("Totals fold(int v0, int v1, int v2, int end) " + std::move(emitter).Finish());
}

void KernelFunctions::WriteStore() const {
  Emitter emitter(program_, fusion_, shader_);
  const Coords at = Locate(emitter);
  SupplySpectrum(emitter);
  for (size_t i = 0; i < kernel_.folds.size(); ++i) {
    emitter.Supply(kernel_.folds[i].reduce, [this, i, &emitter](const Coords&) {
      return emitter.Evaluate(FoldingOf(kernel_.folds[i]).finish, Fields("totals.", i))[0];
    });
  }
  for (const ValueId root : kernel_.roots) emitter.Store(root, at);
  const char* extra = kernel_.folds.empty() ? "" : ", Totals totals";
  if (kernel_.row && kernel_.row->direct) extra = ", Result bin";
  shader_.Append(
      absl::StrCat("void store(int v0, int v1", extra, ") ", std::move(emitter).Finish()));
}

void KernelFunctions::WriteLoad() const {
  Emitter emitter(program_, fusion_, shader_);
  const ValueId signal = program_[kernel_.row->fft].inputs[0];
  Coords at = Substitute(kernel_.row->at, Locate(emitter));
  at.push_back(emitter.NewVariable(program_[signal].type.shape.back()));
  emitter.Line("return " + emitter.Read(signal, at) + ";");
  shader_.Append("Sample load(int v0, int v2) " + std::move(emitter).Finish());
}

void KernelFunctions::WriteKeep() const {
  std::vector<const prim::Map*> maps;
  for (ValueId id = kernel_.row->kept; id != kernel_.row->fft; id = program_[id].inputs[0]) {
    if (const auto* map = program_[id].as<prim::Map>()) maps.insert(maps.begin(), map);
  }
  Emitter emitter(program_, fusion_, shader_);
  Emitter::Names value = {"x"};
  for (const prim::Map* map : maps) value = emitter.Evaluate(map->expr, value);
  emitter.Line("return " + value[0] + ";");
  shader_.Append("Kept keep(Result x) " + std::move(emitter).Finish());
}

}  // namespace wavekiln
