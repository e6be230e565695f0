#include "wavekiln/runtime/codegen/kernels.h"

#include <set>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "wavekiln/graph/host_fft.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/codegen/butterfly.h"
#include "wavekiln/runtime/codegen/functions.h"
#include "wavekiln/runtime/codegen/glsl.h"
#include "wavekiln/runtime/schedule/geometry.h"
#include "wavekiln/shaders/shaders.h"

namespace wavekiln {
namespace {

// Leaves room in an int for the last lane's step past the end.
constexpr int64_t kMaxTerms = (int64_t{1} << 31) - (1 << 20);

struct Job {
  const Program& program;
  const Fusion& fusion;
  const Kernel& kernel;
  const DeviceLimits& limits;

  KernelFunctions Functions(ShaderWriter& shader) const {
    return {program, fusion, kernel, shader};
  }
};

void DefineFlag(ShaderWriter& shader, absl::string_view name, bool value) {
  shader.Define(name, value ? 1 : 0);
}

void AppendLanes(ShaderWriter& shader, int lanes, int lane_stride, int64_t terms) {
  shader.Define("LANES", lanes);
  shader.Define("LANE_STRIDE", lane_stride);
  shader.Define("CHUNK", terms);
  shader.Define("BLOCK", kTermsPerBlock);
  shader.Append(ShaderFile("lanes.glsl"));
}

absl::StatusOr<Shader> WriteMap(const Job& job) {
  ShaderWriter shader(job.limits);
  const int64_t items = Elements(job.kernel.shape);
  const int threads = MapThreads(job.limits);
  shader.Define("ITEMS", items);
  job.Functions(shader).WriteStore();
  shader.Append(ShaderFile("map.comp"));
  return std::move(shader).Finish("map", ToString(job.kernel.shape), {.threads = threads},
                                  CeilDiv(items, threads));
}

// The first level folds the terms, and the last stores the roots; partial totals pass between.
absl::StatusOr<Shader> WriteReduce(const Job& job, const FoldGeometry& level, bool is_first) {
  ShaderWriter shader(job.limits);
  const KernelFunctions functions = job.Functions(shader);
  const int64_t totals_bytes = FoldWorkOf(job.program, job.kernel.folds).totals_bytes;
  const int64_t jobs = level.items * level.chunks();
  functions.WriteTotals();
  if (is_first) {
    functions.WriteFold();
  } else {
    shader.Define("EARLIER", shader.BindPartials(level.items * level.terms * totals_bytes, false));
    shader.Append(ShaderFile("partials.glsl"));
  }
  if (level.chunks() == 1) {
    functions.WriteStore();
  } else {
    shader.Define("PARTIALS", shader.BindPartials(jobs * totals_bytes, true));
  }
  shader.Define("ITEMS", level.items);
  shader.Define("TERMS", level.terms);
  shader.Define("CHUNKS", level.chunks());
  AppendLanes(shader, level.lanes, level.lanes_first ? 1 : level.threads / level.lanes,
              level.chunk);
  shader.Append(ShaderFile("reduce.comp"));
  return std::move(shader).Finish(
      "reduce",
      absl::StrCat(ToString(job.kernel.shape), ", ", level.terms, " terms to ", level.chunks()),
      {.threads = level.threads,
       .shared_bytes = level.shared_bytes,
       .loop_iterations = level.loop_iterations},
      CeilDiv(jobs, level.threads / level.lanes));
}

absl::StatusOr<std::vector<Shader>> WriteReduction(const Job& job) {
  std::vector<Shader> shaders;
  const int64_t items = Elements(job.kernel.shape);
  for (FoldWork work = FoldWorkOf(job.program, job.kernel.folds);
       shaders.empty() || work.terms > 1;) {
    if (work.terms > kMaxTerms)
      return PastLimit("it reduces ", work.terms, " terms; the limit is ", kMaxTerms);
    const FoldGeometry level = PlanFold(items, work, job.limits);
    WK_ASSIGN_OR_RETURN(Shader shader, WriteReduce(job, level, shaders.empty()));
    shaders.push_back(std::move(shader));
    work.terms = level.chunks();
    work.contiguous = false;
  }
  return shaders;
}

// Vulkan promises little accuracy for sin and cos, so twiddles come from the host.
Tensor Twiddles(int64_t length, DType complex) {
  Tensor table(TensorType{complex, {length}});
  std::byte* bytes = table.mutable_bytes().data();
  for (int64_t k = 0; k < length; ++k)
    StoreScalar(Scalar::Complex(RootOfUnity(k, length)), complex, bytes, k);
  return table;
}

void DefineRow(const Job& job, const RowGeometry& row, ShaderWriter& shader) {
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

absl::StatusOr<Shader> WriteRow(const Job& job) {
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

}  // namespace

absl::StatusOr<std::vector<Shader>> WriteKernel(const Program& program, const Fusion& fusion,
                                                const Kernel& kernel, const DeviceLimits& limits) {
  const Job job{program, fusion, kernel, limits};
  if (!kernel.row && !kernel.folds.empty()) return WriteReduction(job);
  WK_ASSIGN_OR_RETURN(Shader shader, kernel.row ? WriteRow(job) : WriteMap(job));
  return std::vector{std::move(shader)};
}

std::string DescribeFft(const Program& program, ValueId fft) {
  const prim::Fft& transform = *program[fft].as<prim::Fft>();
  return absl::StrCat(transform.inverse ? "inverse " : "", transform.real ? "real " : "complex ",
                      ToString(FftLengths(program, fft)));
}

}  // namespace wavekiln
