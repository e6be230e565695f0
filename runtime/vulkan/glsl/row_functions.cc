// The functions of functions.h that only the row kernel calls.

#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "wavekiln/runtime/fuse/interior.h"
#include "wavekiln/runtime/fuse/spectrum.h"
#include "wavekiln/runtime/vulkan/glsl/functions.h"

namespace wavekiln::vulkan {
namespace {

constexpr const char* kMeans = "means[current_slot * MEAN_LANES].";

// Those that make point n, as point_of in row_ends.glsl takes them.
Coords SamplesOf(const prim::Fft& fft, const Index& n, int64_t points) {
  if (!fft.real) return {n};
  return fft.inverse ? Coords{n, points - n} : Coords{n * 2, n * 2 + 1};
}

}  // namespace

Coords KernelFunctions::LocateSample(Printer& printer, int64_t samples) const {
  Coords variables = Locate(printer);
  variables[kTermVariable] = printer.NewVariable(RowsAddedUp(program_, kernel_, *kernel_.rows()));
  variables[kSampleVariable] = printer.NewVariable(samples);
  return variables;
}

void KernelFunctions::WriteSamples(const Code& load, int link, int radix, int count) const {
  const prim::Fft& fft = code_.links[link].fft;
  Printer printer(shader_);
  Coords variables = LocateSample(printer, count);
  const Index j = variables[kSampleVariable];
  int place = 0;
  for (int i = 0; i < radix; ++i) {
    for (const Index& sample : SamplesOf(fft, j + int64_t{i} * count, int64_t{radix} * count)) {
      variables[kSampleVariable] = sample;
      const std::string x =
          printer.Print(CallOf(load, variables, FieldsOf(code_.means, 0, kMeans)))[0];
      printer.Line(absl::StrCat("x[", place++, "] = ", x, ";"));
    }
  }
  shader_.Append(absl::StrCat("void load_samples", link, "(int v0, int v2, int v3, out ",
                              shader_.Use(load.result_type()), " x[", place, "]) ",
                              std::move(printer).Finish()));
}

bool KernelFunctions::WriteLoads(int link, int radix, int count) const {
  const Code& load = code_.links[link].load;
  const std::optional<Interior> interior = FindInterior(load, kSampleVariable);
  WriteSamples(interior ? interior->code : load, link, radix, count);
  if (!interior) return false;

  const ValueId signal = program_[kernel_.rows()->chain[link].fft].inputs[0];
  Printer edge(shader_);
  const Coords sample = LocateSample(edge, program_[signal].type.shape.back());
  edge.Line("return " + edge.Print(CallOf(load, sample, FieldsOf(code_.means, 0, kMeans)))[0] +
            ";");
  shader_.Append(absl::StrCat(shader_.Use(load.result_type()), " load", link,
                              "(int v0, int v2, int v3) ", std::move(edge).Finish()));

  Printer printer(shader_);
  const Coords variables = LocateSample(printer, 1);
  Printer::Names tests;
  for (const Index& condition : interior->conditions)
    tests.push_back(printer.Let(
        DType::kBool, shader_.Text(condition.Substitute(variables).Recombined()) + " >= 0"));
  printer.Line("return " + absl::StrJoin(tests, " && ") + ";");
  shader_.Append(
      absl::StrCat("bool is_interior", link, "(int v0, int v2) ", std::move(printer).Finish()));
  return true;
}

void KernelFunctions::WriteKeep(int link) const {
  const LinkCode& code = code_.links[link];
  Printer printer(shader_);
  printer.Line("return " + printer.Print({code.keep, {}, {"x"}})[0] + ";");
  shader_.Append(absl::StrCat(shader_.Use(code.keep.result_type()), " keep", link, "(",
                              shader_.Use(code.result), " x) ", std::move(printer).Finish()));
}

void KernelFunctions::WriteMeans(int lanes) const {
  constexpr int64_t kMostUnrolled = 16;
  const FoldCode& means = *code_.means;
  WriteTotals(code_.means, 1, "mean_");
  // Each turn takes as many samples as divide those of every lane.
  const int64_t unrolled =
      means.terms % lanes == 0 ? std::gcd(means.terms / lanes, kMostUnrolled) : 1;
  Printer printer(shader_);
  Printer::Call call = {means.term, LocateSample(printer, means.terms - (unrolled - 1) * lanes)};
  printer.Line("MeanTotals totals = mean_identity();");
  printer.Hoist(call, kSampleVariable);
  printer.Open("do {");
  Printer::Names totals = FieldsOf(code_.means, 0, "totals.");
  for (int64_t i = 0; i < unrolled; ++i) {
    totals = AddTerm(printer, means, call, totals);
    call.variables[kSampleVariable] = call.variables[kSampleVariable] + lanes;
  }
  printer.Line("totals = " + Construct("MeanTotals", totals) + ";");
  printer.Close(unrolled * lanes == means.terms ? "} while (false);"
                                                : absl::StrCat("} while ((v3 += ", unrolled * lanes,
                                                               ") < ", means.terms, ");"));
  printer.Line("return totals;");
  shader_.Append("MeanTotals mean_fold(int v0, int v2, int v3) " + std::move(printer).Finish());
}

void KernelFunctions::WritePlace() const {
  Printer printer(shader_);
  printer.Line("return " + shader_.Text(Flatten(Locate(printer), kernel_.shape)) + ";");
  shader_.Append("int place(int v0, int v1) " + std::move(printer).Finish());
}

}  // namespace wavekiln::vulkan
