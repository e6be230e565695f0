#include "wavekiln/runtime/vulkan/glsl/functions.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "wavekiln/runtime/vulkan/glsl/words.h"

namespace wavekiln::vulkan {
namespace {

void Extend(Printer::Names& names, const Printer::Names& more) {
  names.insert(names.end(), more.begin(), more.end());
}

}  // namespace

std::string Construct(const std::string& type, const Printer::Names& fields) {
  return absl::StrCat(type, "(", absl::StrJoin(fields, ", "), ")");
}

Printer::Names FieldsOf(const std::optional<FoldCode>& fold, int64_t part,
                        const std::string& totals) {
  Printer::Names fields;
  for (size_t k = 0; fold && k < fold->identity.results.size(); ++k)
    fields.push_back(absl::StrCat(totals, "f", part, "_", k));
  return fields;
}

Printer::Names AddTerm(Printer& printer, const FoldCode& fold, Printer::Call term,
                       Printer::Names totals) {
  if (!fold.products.empty())
    return printer.PrintProducts(std::move(term), fold, std::move(totals));
  Extend(totals, printer.Print(std::move(term)));
  return printer.Print({fold.combine, {}, std::move(totals)});
}

std::pair<std::vector<int>, Shape> KernelFunctions::AxesOf(bool of_rows) const {
  std::vector<int> axes = of_rows ? traversal_.row_axes : std::vector<int>();
  for (int axis = 0; !of_rows && axis < std::ssize(kernel_.shape); ++axis) {
    if (std::ranges::count(traversal_.row_axes, axis) == 0) axes.push_back(axis);
  }
  Shape shape;
  for (const int axis : axes) shape.push_back(kernel_.shape[axis]);
  return {axes, shape};
}

std::pair<Index, Index> KernelFunctions::Declare(Printer& printer) const {
  const Index row = printer.NewVariable(Elements(AxesOf(true).second));
  return {row, printer.NewVariable(Elements(AxesOf(false).second) / traversal_.items) *
                   traversal_.items};
}

Coords KernelFunctions::Locate(const Index& row, const Index& item) const {
  Coords variables(kFirstLookupVariable);
  for (const bool of_rows : {true, false}) {
    const auto [axes, shape] = AxesOf(of_rows);
    const Coords coords = Unflatten(of_rows ? row : item, shape);
    for (size_t i = 0; i < axes.size(); ++i) variables[axes[i]] = coords[i];
  }
  return variables;
}

Coords KernelFunctions::Locate(Printer& printer) const {
  const auto [row, item] = Declare(printer);
  return Locate(row, item);
}

std::string KernelFunctions::SlotOf(int part) const {
  return absl::StrCat("current_slot + ", part * traversal_.row_step);
}

std::vector<Printer::Call> KernelFunctions::CallsOf(Printer& printer, const Code& code,
                                                    const std::pair<Index, Index>& place) const {
  std::vector<Printer::Call> calls;
  for (int part = 0; part < traversal_.rows; ++part) {
    const Index row =
        part == 0 ? place.first
                  : printer.LetVariable("row_of(" + SlotOf(part) + ")", place.first.max() + 1);
    for (int item = 0; item < traversal_.items; ++item) {
      calls.push_back(CallOf(code, Locate(row, place.second + item),
                             FieldsOf(code_.fold, std::ssize(calls), "totals."), part));
    }
  }
  return calls;
}

Printer::Call KernelFunctions::CallOf(const Code& code, Coords variables, Printer::Names arguments,
                                      int part) const {
  return {code, std::move(variables), std::move(arguments),
          [this, part](int link, const std::string& base, int64_t offset) -> std::string {
            if (link == 0 && kernel_.rows()->bin_axis) return "bin";
            return absl::StrCat("kept_at", link, "(", base, ", ", part * traversal_.row_step, ", ",
                                offset, ")");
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
    for (int k = 0; const std::string& field : FieldsOf(fold, part, "")) {
      shader_.Declare(
          absl::StrCat("  ", shader_.Use(fold->identity.result_type(k++)), " ", field, ";\n"));
    }
    Printer::Names pair = FieldsOf(fold, part, "a.");
    Extend(pair, FieldsOf(fold, part, "b."));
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

void KernelFunctions::WriteShuffles(int lanes, int stride) const {
  Printer printer(shader_);
  // A driver has quick ways only for masks that are literals.
  for (int mask = stride; mask < lanes * stride; mask *= 2) {
    Printer::Names fields;
    for (int part = 0; part < parts(); ++part) {
      for (int k = 0; const std::string& field : FieldsOf(code_.fold, part, "totals.")) {
        const DType dtype = code_.fold->identity.result_type(k++);
        Printer::Names words = ToWords({field}, dtype);
        for (std::string& word : words)
          word = absl::StrCat("subgroupShuffleXor(", word, ", ", mask, "u)");
        fields.push_back(FromWords(words, 0, dtype));
      }
    }
    printer.Line("totals = combine(totals, " + Construct("Totals", fields) + ");");
  }
  printer.Line("return totals;");
  shader_.UseShuffles();
  shader_.Append("Totals merge_subgroup(Totals totals) " + std::move(printer).Finish());
}

void KernelFunctions::WriteFold(const std::string& name) const {
  const FoldCode& fold = *code_.fold;
  Printer printer(shader_);
  const auto place = Declare(printer);
  const Index first = printer.NewVariable(fold.terms / traversal_.terms) * traversal_.terms;
  printer.Line("Totals totals = identity();");
  if (fold.count) {
    printer.Line("end = min(end, " +
                 printer.Print({*fold.count, Locate(place.first, place.second)})[0] + ");");
    printer.Line("if (v2 >= end) return totals;");
  }
  std::vector<Printer::Call> calls;
  for (Printer::Call& call : CallsOf(printer, fold.term, place)) {
    call.variables[kTermVariable] = first;
    printer.Hoist(call, kTermVariable);
    for (int term = 0; term < traversal_.terms; ++term)
      calls.emplace_back(call).variables[kTermVariable] = first + term;
  }

  // The test comes last, since a software driver runs the body once more after a test at the top.
  printer.Open("do {");
  printer.Widen(calls);
  Printer::Names all;
  for (auto call = calls.begin(); call != calls.end();) {
    Printer::Names totals = call->arguments;
    for (int term = 0; term < traversal_.terms; ++term)
      totals = AddTerm(printer, fold, *call++, totals);
    Extend(all, totals);
  }
  printer.Line("totals = " + Construct("Totals", all) + ";");
  printer.Close("} while ((v2 += STEP) < end);");
  printer.Line("return totals;");
  shader_.Append("Totals " + name + "(int v0, int v1, int v2, int end) " +
                 std::move(printer).Finish());
}

void KernelFunctions::WriteAddTerm() const {
  const FoldCode& fold = *code_.fold;
  Printer printer(shader_);
  Printer::Call call = CallsOf(printer, fold.term, Declare(printer))[0];
  call.variables[kTermVariable] = printer.NewVariable(fold.terms);
  if (fold.count)
    printer.Line("if (v2 >= " + printer.Print({*fold.count, call.variables})[0] +
                 ") return totals;");
  printer.Line("return " + Construct("Totals", AddTerm(printer, fold, call, call.arguments)) + ";");
  shader_.Append("Totals add_term(Totals totals, int v0, int v1, int v2) " +
                 std::move(printer).Finish());
}

void KernelFunctions::WriteStore(const std::string& name) const {
  Printer printer(shader_);
  std::vector<Printer::Call> calls = CallsOf(printer, code_.store, Declare(printer));
  if (kernel_.is<Kernel::Lines>()) calls[0].arguments = {"result"};
  if (traversal_.items > 1) printer.Widen(calls);
  for (int part = 0; Printer::Call & call : calls) {
    // A later row may be past the last.
    if (part > 0 && traversal_.rows > 1)
      printer.Line("if (!has_row(" + SlotOf(part) + ")) return;");
    printer.Print(std::move(call));
    ++part;
  }
  std::string extra = code_.fold                    ? ", Totals totals"
                      : kernel_.is<Kernel::Lines>() ? ", Sample result"
                                                    : "";
  if (kernel_.rows() && kernel_.rows()->bin_axis)
    extra = ", " + shader_.Use(code_.links[0].result) + " bin";
  shader_.Append(
      absl::StrCat("void ", name, "(int v0, int v1", extra, ") ", std::move(printer).Finish()));
}

void KernelFunctions::WriteLineInput(int i) const {
  const Code& input = code_.inputs[i];
  Printer printer(shader_);
  Coords variables = Locate(printer);
  std::string parameters = "int v0, int v1";
  const ValueId lines = std::get<Kernel::Lines>(kernel_.kind).node;
  for (int count = 2; const auto& [variable, size] : LineVariables(program_, lines, i)) {
    variables[variable] = printer.NewVariable(size);
    absl::StrAppend(&parameters, ", int v", count++);
  }
  printer.Line("return " + printer.Print({input, variables})[0] + ";");
  shader_.Append(absl::StrCat(shader_.Use(input.result_type()), " input", i, "(", parameters, ") ",
                              std::move(printer).Finish()));
}

}  // namespace wavekiln::vulkan
