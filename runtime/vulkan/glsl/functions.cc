#include "wavekiln/runtime/vulkan/glsl/functions.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "wavekiln/runtime/fuse/spectrum.h"

namespace wavekiln::vulkan {
namespace {

void Extend(Printer::Names& names, const Printer::Names& more) {
  names.insert(names.end(), more.begin(), more.end());
}

std::string Construct(const std::string& type, const Printer::Names& fields) {
  return absl::StrCat(type, "(", absl::StrJoin(fields, ", "), ")");
}

// The members of `totals` that belong to one part.
Printer::Names Fields(const std::optional<FoldCode>& fold, int64_t part,
                      const std::string& totals) {
  Printer::Names fields;
  for (size_t k = 0; fold && k < fold->identity.results.size(); ++k)
    fields.push_back(absl::StrCat(totals, "f", part, "_", k));
  return fields;
}

}  // namespace

KernelFunctions::KernelFunctions(const KernelJob& job, ShaderWriter& shader, Traversal traversal)
    : program_(job.program),
      kernel_(job.kernel),
      code_(job.code),
      shader_(shader),
      traversal_(std::move(traversal)),
      part_shape_(kernel_.shape) {
  traversal_.parts.resize(part_shape_.size(), 1);
  for (size_t axis = 0; axis < part_shape_.size(); ++axis)
    part_shape_[axis] /= traversal_.parts[axis];
}

Coords KernelFunctions::Locate(Printer& printer) const {
  std::vector<int> item_axes;
  for (int axis = 0; axis < std::ssize(part_shape_); ++axis) {
    if (std::ranges::count(traversal_.row_axes, axis) == 0) item_axes.push_back(axis);
  }
  Coords variables(kFirstLookupVariable);
  for (const std::vector<int>& axes : {traversal_.row_axes, item_axes}) {
    Shape shape;
    for (const int axis : axes) shape.push_back(part_shape_[axis]);
    const Coords coords = Unflatten(printer.NewVariable(Elements(shape)), shape);
    for (size_t i = 0; i < axes.size(); ++i) variables[axes[i]] = coords[i];
  }
  return variables;
}

Coords KernelFunctions::LocateSample(Printer& printer, int64_t samples) const {
  Coords variables = Locate(printer);
  variables[kTermVariable] = printer.NewVariable(RowsAddedUp(program_, kernel_, *kernel_.rows()));
  variables[kSampleVariable] = printer.NewVariable(samples);
  return variables;
}

Coords KernelFunctions::InPart(Coords variables, int64_t part) const {
  const Coords which = Unflatten(part, traversal_.parts);
  for (size_t axis = 0; axis < which.size(); ++axis)
    variables[axis] = variables[axis] + which[axis] * part_shape_[axis];
  return variables;
}

Printer::Call KernelFunctions::CallOf(const Code& code, Coords variables, Printer::Names arguments,
                                      const std::string& slot) const {
  return {code, std::move(variables), std::move(arguments),
          [this, slot](int link, const std::string& bin) -> std::string {
            if (link == 0 && kernel_.rows()->bin_axis) return "bin";
            return absl::StrCat("kept_at", link, "(", slot, ", ", bin, ")");
          }};
}

void KernelFunctions::WriteTotals(const std::optional<FoldCode>& fold, int64_t parts,
                                  const std::string& prefix) const {
  const std::string type = prefix.empty() ? "Totals" : "MeanTotals";
  Printer identity(shader_);
  Printer combine(shader_);
  Printer::Names starts;
  Printer::Names combined;
  shader_.Declare("struct " + type + " {\n");
  for (int64_t part = 0; part < parts; ++part) {
    for (int k = 0; const std::string& field : Fields(fold, part, "")) {
      shader_.Declare(
          absl::StrCat("  ", shader_.Use(fold->identity.result_type(k++)), " ", field, ";\n"));
    }
    Printer::Names pair = Fields(fold, part, "a.");
    Extend(pair, Fields(fold, part, "b."));
    Extend(starts, identity.Print({fold->identity}));
    Extend(combined, combine.Print({fold->combine, {}, pair}));
  }
  shader_.Declare("};\n");
  identity.Line("return " + Construct(type, starts) + ";");
  combine.Line("return " + Construct(type, combined) + ";");
  shader_.Append(absl::StrCat(type, " ", prefix, "identity() ", std::move(identity).Finish()));
  shader_.Append(absl::StrCat(type, " ", prefix, "combine(", type, " a, ", type, " b) ",
                              std::move(combine).Finish()));
}

void KernelFunctions::WriteFold() const {
  const FoldCode& fold = *code_.fold;
  Printer printer(shader_);
  Coords variables = Locate(printer);
  variables[kTermVariable] = printer.NewVariable(fold.terms);
  printer.Line("Totals totals = identity();");
  if (fold.count) {
    printer.Line("end = min(end, " + printer.Print({*fold.count, variables})[0] + ");");
    printer.Line("if (v2 >= end) return totals;");
  }
  const bool accumulates = kernel_.rows() && kernel_.rows()->accumulates;
  std::vector<Printer::Call> calls;
  for (int64_t part = 0; part < Elements(traversal_.parts); ++part) {
    calls.push_back(CallOf(fold.term, InPart(variables, part), {},
                           accumulates ? "v2 - first_term" : "current_slot"));
    printer.Hoist(calls.back(), kTermVariable);
  }

  // The test comes last, since a software driver runs the body once more after a test at the top.
  printer.Open("do {");
  Printer::Names terms;
  for (Printer::Call& call : calls) Extend(terms, printer.Print(std::move(call)));
  printer.Line("totals = combine(totals, " + Construct("Totals", terms) + ");");
  printer.Close("} while ((v2 += STEP) < end);");
  printer.Line("return totals;");
  shader_.Append("Totals fold(int v0, int v1, int v2, int end) " + std::move(printer).Finish());
}

void KernelFunctions::WriteStore() const {
  Printer printer(shader_);
  const Coords variables = Locate(printer);
  for (int64_t part = 0; part < Elements(traversal_.parts); ++part)
    printer.Print(
        CallOf(code_.store, InPart(variables, part), Fields(code_.fold, part, "totals.")));
  std::string extra = code_.fold ? ", Totals totals" : "";
  if (kernel_.rows() && kernel_.rows()->bin_axis)
    extra = ", " + shader_.Use(code_.links[0].result) + " bin";
  shader_.Append(
      absl::StrCat("void store(int v0, int v1", extra, ") ", std::move(printer).Finish()));
}

void KernelFunctions::WriteLoad(int link) const {
  const Code& load = code_.links[link].load;
  const ValueId signal = program_[kernel_.rows()->chain[link].fft].inputs[0];
  Printer printer(shader_);
  const Printer::Call call = CallOf(load, LocateSample(printer, program_[signal].type.shape.back()),
                                    Fields(code_.means, 0, "means[current_slot * MEAN_LANES]."));
  printer.Line("return " + printer.Print(call)[0] + ";");
  shader_.Append(absl::StrCat(shader_.Use(load.result_type()), " load", link,
                              "(int v0, int v2, int v3) ", std::move(printer).Finish()));
}

void KernelFunctions::WriteKeep(int link) const {
  const LinkCode& code = code_.links[link];
  Printer printer(shader_);
  printer.Line("return " + printer.Print({code.keep, {}, {"x"}})[0] + ";");
  shader_.Append(absl::StrCat(shader_.Use(code.keep.result_type()), " keep", link, "(",
                              shader_.Use(code.result), " x) ", std::move(printer).Finish()));
}

void KernelFunctions::WriteMeans() const {
  const FoldCode& means = *code_.means;
  WriteTotals(code_.means, 1, "mean_");
  Printer printer(shader_);
  Printer::Call call = {means.term, LocateSample(printer, means.terms)};
  printer.Line("MeanTotals totals = mean_identity();");
  printer.Hoist(call, kSampleVariable);
  printer.Open("do {");
  printer.Line("totals = mean_combine(totals, " + Construct("MeanTotals", printer.Print(call)) +
               ");");
  printer.Close(absl::StrCat("} while ((v3 += MEAN_LANES) < ", means.terms, ");"));
  printer.Line("return totals;");
  shader_.Append("MeanTotals mean_fold(int v0, int v2, int v3) " + std::move(printer).Finish());
}

void KernelFunctions::WritePlace() const {
  Printer printer(shader_);
  printer.Line("return " + shader_.Text(Flatten(Locate(printer), kernel_.shape)) + ";");
  shader_.Append("int place(int v0, int v1) " + std::move(printer).Finish());
}

}  // namespace wavekiln::vulkan
