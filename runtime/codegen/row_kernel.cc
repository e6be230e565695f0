#include <set>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "wavekiln/graph/host_fft.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/codegen/butterfly.h"
#include "wavekiln/runtime/codegen/glsl.h"
#include "wavekiln/runtime/codegen/kernels.h"
#include "wavekiln/runtime/codegen/skeletons.h"
#include "wavekiln/runtime/schedule/geometry.h"
#include "wavekiln/shaders/shaders.h"

namespace wavekiln {
namespace {

void DefineFlag(ShaderWriter& shader, absl::string_view name, bool value) {
  shader.Define(name, value ? 1 : 0);
}

// Vulkan promises little accuracy for sin and cos, so twiddles come from the host.
Tensor Twiddles(int64_t length, DType complex) {
  Tensor table(TensorType{complex, {length}});
  std::byte* bytes = table.mutable_bytes().data();
  for (int64_t k = 0; k < length; ++k)
    StoreScalar(Scalar::Complex(RootOfUnity(k, length)), complex, bytes, k);
  return table;
}

void DefineRow(const KernelJob& job, const RowGeometry& row, ShaderWriter& shader) {
  const Kernel::Row& hosted = *job.kernel.row;
  const Program::Node& node = job.program[hosted.fft];
  const prim::Fft& fft = *node.as<prim::Fft>();
  const DType part = PartOf(node.type.dtype);
  const DType complex = *ComplexOf(part);
  const int64_t length = FftLengths(job.program, hosted.fft)[0];
  shader.Define("Real", shader.Use(part));
  shader.Define("Complex", shader.Use(complex));
  shader.Define("Sample", shader.Use(job.program[node.inputs[0]].type.dtype));
  shader.Define("Result", shader.Use(node.type.dtype));
  shader.Define("Kept", shader.Use(job.program[hosted.kept].type.dtype));
  shader.Define("TWIDDLES", shader.Bind({Twiddles(length, complex), false}, complex));
  shader.Define("SCALE", GlslLiteral(Scalar::Float(fft.scale), part));
  shader.Define("LENGTH", length);
  shader.Define("POINTS", row.points);
  shader.Define("ROW_COUNT", row.row_count);
  shader.Define("ROWS", row.rows);
  shader.Define("ITEMS", row.items);
  shader.Define("PITCH", row.pitch);
  DefineFlag(shader, "PADDED", row.padded);
  DefineFlag(shader, "REAL", fft.real);
  DefineFlag(shader, "INVERSE", fft.inverse);
  DefineFlag(shader, "DIRECT", hosted.direct);
  DefineFlag(shader, "KEEPS_COMPLEX", IsComplex(job.program[hosted.kept].type.dtype));
  DefineFlag(shader, "FOLDS", !job.kernel.folds.empty());
  DefineFlag(shader, "ROWS_FIRST",
             !hosted.axes.empty() && hosted.axes.back() + 1 == std::ssize(job.kernel.shape));
}

void AppendStages(const std::vector<int>& radices, DType part, ShaderWriter& shader) {
  for (const int radix : std::set(radices.begin(), radices.end()))
    shader.Append(ButterflySource(radix, part));
  std::string calls;
  int span = 1;
  for (const int radix : radices) {
    shader.Append(
        absl::StrReplaceAll(ShaderFile("row_stage.glsl"),
                            {{"$radix", absl::StrCat(radix)}, {"$span", absl::StrCat(span)}}));
    absl::StrAppend(&calls, "  stage", span, "();\n");
    span *= radix;
  }
  shader.Append(absl::StrCat("void transform() {\n", calls, "}\n"));
}

}  // namespace

absl::StatusOr<Shader> WriteRow(const KernelJob& job) {
  const RowGeometry row = *PlanRow(job.program, job.kernel, job.limits);
  const ValueId fft = job.kernel.row->fft;
  const int64_t terms = FoldWorkOf(job.program, job.kernel.folds).terms;
  ShaderWriter shader(job.limits);
  const KernelFunctions functions = job.Functions(shader);
  DefineRow(job, row, shader);
  shader.Append(ShaderFile("complex.glsl"));
  shader.Append(ShaderFile("row_tile.glsl"));
  functions.WriteLoad();
  functions.WriteKeep();
  if (terms > 0) {
    functions.WriteTotals();
    functions.WriteFold();
    AppendLanes(shader, row.lanes, 1, terms);
  }
  functions.WriteStore();
  shader.Append(ShaderFile("row_ends.glsl"));
  AppendStages(row.radices, PartOf(job.program[fft].type.dtype), shader);
  shader.Append(ShaderFile("row.comp"));
  return std::move(shader).Finish(
      "row fft",
      absl::StrCat(DescribeFft(job.program, fft), " as ", absl::StrJoin(row.radices, " x "), ", ",
                   row.rows, " of ", row.row_count, " rows in a workgroup"),
      {.threads = row.threads,
       .shared_bytes = row.shared_bytes,
       .loop_iterations = row.loop_iterations},
      CeilDiv(row.row_count, row.rows));
}

}  // namespace wavekiln
