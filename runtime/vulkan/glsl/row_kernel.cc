// The row kernel, over the complex numbers or over a prime field.

#include <set>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "wavekiln/graph/host_fft.h"
#include "wavekiln/graph/modular.h"
#include "wavekiln/graph/residues.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/fuse/spectrum.h"
#include "wavekiln/runtime/vulkan/geometry/geometry.h"
#include "wavekiln/runtime/vulkan/geometry/row_geometry.h"
#include "wavekiln/runtime/vulkan/glsl/butterfly.h"
#include "wavekiln/runtime/vulkan/glsl/skeletons.h"
#include "wavekiln/runtime/vulkan/glsl/spelling.h"
#include "wavekiln/shaders/shaders.h"

namespace wavekiln::vulkan {
namespace {

using Replacements = std::vector<std::pair<std::string, std::string>>;

std::string Flag(bool value) { return value ? "1" : "0"; }

// Vulkan promises little accuracy for sin and cos, so twiddles come from the host.
Tensor Twiddles(const prim::Fft& fft, int64_t length, DType point) {
  if (fft.is_modular()) return Residues(fft.modulus, point).PowerTable({fft.root}, length);
  Tensor table(TensorType{point, {length}});
  std::byte* bytes = table.mutable_bytes().data();
  for (int64_t k = 0; k < length; ++k)
    StoreScalar(Scalar::Complex(RootOfUnity(k, length)), point, bytes, k);
  return table;
}

Ring RingOf(const prim::Fft& fft, int64_t length, DType point) {
  if (!fft.is_modular()) {
    return {[=](int k, int n) { return GlslLiteral(Scalar::Complex(RootOfUnity(k, n)), point); },
            PartOf(point)};
  }
  return {
      [=](int k, int n) {
        return GlslLiteral(
            {Residues(fft.modulus, point).FactorOf(PowMod(fft.root, length / n * k, fft.modulus))},
            point);
      },
      {}};
}

class RowWriter {
 public:
  explicit RowWriter(const KernelJob& job)
      : job_(job),
        rows_(*job.kernel.rows()),
        row_(*PlanRows(job.program, job.kernel, job.limits)),
        point_(PointType(job.program, rows_.chain[0].fft)),
        shader_(job.limits),
        functions_(job, shader_, {row_.access.axes}) {}

  absl::StatusOr<std::vector<DraftStep>> Write() && {
    DefineGeometry();
    AppendArithmetic();
    shader_.Append(ShaderFile("row_tile.glsl"));
    if (!rows_.means.empty()) {
      functions_.WriteMeans();
      shader_.Define("MEAN_LANES", row_.mean_lanes);
      shader_.Append(ShaderFile("row_means.glsl"));
    }
    std::vector<std::string> details;
    for (int link = static_cast<int>(rows_.chain.size()) - 1; link >= 0; --link) {
      AppendLink(link);
      details.push_back(absl::StrCat(DescribeFft(job_.program, rows_.chain[link].fft), " as ",
                                     absl::StrJoin(row_.chain[link].radices, " x ")));
    }
    shader_.Append(absl::StrCat("void transform() {\n", calls_, "}\n"));
    shader_.Append(ShaderFile(rows_.accumulates ? "row_accumulate.comp" : "row.comp"));

    WK_ASSIGN_OR_RETURN(
        DraftStep shader,
        std::move(shader_).Finish(
            "row fft", absl::StrCat(absl::StrJoin(details, ", then "), "; ", DescribeGroups()),
            {.threads = row_.threads,
             .shared_bytes = row_.shared_bytes,
             .loop_iterations = row_.loop_iterations},
            row_.groups));
    std::vector<DraftStep> shaders = {std::move(shader)};
    if (row_.chunks > 1) WK_RETURN_IF_ERROR(AppendLaterLevels(job_, row_.chunks, shaders));
    return shaders;
  }

 private:
  std::string DescribeGroups() const {
    const bool is_across =
        row_.access.stores_across || std::ranges::count(row_.access.loads_across, true) > 0;
    return absl::StrCat(row_.rows, is_across ? " neighbouring" : "", " rows for ", row_.threads,
                        " threads",
                        rows_.accumulates ? absl::StrCat(", adding up ", row_.chunk) : "");
  }

  void DefineGeometry() {
    shader_.Define("Point", shader_.Use(point_));
    shader_.Define("ROW_COUNT", row_.row_count);
    shader_.Define("ROWS", row_.rows);
    shader_.Define("ITEMS", row_.items);
    shader_.Define("PITCH", row_.pitch);
    shader_.Define("PADDED", Flag(row_.padded));
    shader_.Define("DIRECT", Flag(rows_.bin_axis.has_value()));
    shader_.Define("FOLDS", Flag(!job_.kernel.folds().empty()));
    shader_.Define("ACCUMULATES", Flag(rows_.accumulates));
    shader_.Define("STORES_ACROSS", Flag(row_.access.stores_across));
    calls_ = rows_.means.empty() ? "" : "  fold_means();\n";
  }

  void AppendArithmetic() {
    const prim::Fft& fft = *job_.program[rows_.chain[0].fft].as<prim::Fft>();
    if (!fft.is_modular()) return shader_.Append(ShaderFile("complex.glsl"));
    const Residues ring(fft.modulus, point_);
    const Term a = Term::Argument(0, point_);
    const Term b = Term::Argument(1, point_);
    for (const auto& [name, result] : {std::pair("plus", ring.Add(a, b)),
                                       {"minus", ring.Sub(a, b)},
                                       {"times", ring.Times(a, b)}}) {
      const Code code = Code::Of(Expr::Of({result}));
      Printer printer(shader_);
      printer.Line("return " + printer.Print({code, {}, {"a", "b"}})[0] + ";");
      shader_.Append(
          absl::StrCat("Point ", name, "(Point a, Point b) ", std::move(printer).Finish()));
    }
  }

  // What takes the last link's bins.
  void AppendResults() {
    const FoldWork work = FoldWorkOf(job_.program, job_.kernel.folds());
    if (work.terms > 0) {
      functions_.WriteTotals();
      functions_.WriteFold();
    }
    if (rows_.accumulates) {
      shader_.Define("STEP", 1);
      shader_.Define("TERMS", work.terms);
      shader_.Define("CHUNK", row_.chunk);
      shader_.Define("CHUNKS", row_.chunks);
    } else if (work.terms > 0) {
      AppendLanes(shader_, row_.lanes, 1, work.terms);
    }
    if (row_.chunks == 1) return functions_.WriteStore();
    shader_.Define("PARTIALS", shader_.BindPartials(FirstPartials(job_, row_.chunks), true));
    functions_.WritePlace();
  }

  Replacements SettingsOf(int link) {
    const Kernel::Link& hosted = rows_.chain[link];
    const Program::Node& node = job_.program[hosted.fft];
    const prim::Fft& fft = *node.as<prim::Fft>();
    const int64_t length = FftLengths(job_.program, hosted.fft)[0];
    const DType kept = job_.program[hosted.kept].type.dtype;
    return {{"$link", absl::StrCat(link)},
            {"$Result", shader_.Use(node.type.dtype)},
            {"$Kept", shader_.Use(kept)},
            {"$twiddles", shader_.Bind({Twiddles(fft, length, point_), false}, point_)},
            {"$scaled",
             fft.scale == 1 ? "" : " * " + GlslLiteral(Scalar::Float(fft.scale), PartOf(point_))},
            {"$length", absl::StrCat(length)},
            {"$points", absl::StrCat(row_.chain[link].points)},
            {"$real", Flag(fft.real)},
            {"$inverse", Flag(fft.inverse && !fft.is_modular())},
            {"$keeps_point", Flag(kept == point_)},
            {"$direct", Flag(link == 0 && rows_.bin_axis)},
            {"$chained", Flag(link + 1 < std::ssize(rows_.chain))},
            {"$loads_across", Flag(row_.access.loads_across[link])}};
  }

  void AppendLink(int link) {
    const ValueId id = rows_.chain[link].fft;
    const prim::Fft& fft = *job_.program[id].as<prim::Fft>();
    const Replacements settings = SettingsOf(link);
    functions_.WriteLoad(link);
    functions_.WriteKeep(link);
    shader_.Append(absl::StrReplaceAll(ShaderFile("row_kept.glsl"), settings));
    if (link == 0) AppendResults();
    shader_.Append(absl::StrReplaceAll(ShaderFile("row_ends.glsl"), settings));

    const std::vector<int>& radices = row_.chain[link].radices;
    for (const int radix : std::set(radices.begin(), radices.end())) {
      shader_.Append(ButterflySource(absl::StrCat("dft", link, "_", radix), radix,
                                     RingOf(fft, FftLengths(job_.program, id)[0], point_)));
    }
    int span = 1;
    for (const int radix : radices) {
      Replacements stage = settings;
      stage.insert(stage.end(), {{"$radix", absl::StrCat(radix)}, {"$span", absl::StrCat(span)}});
      shader_.Append(absl::StrReplaceAll(ShaderFile("row_stage.glsl"), stage));
      absl::StrAppend(&calls_, "  stage", link, "_", span, "();\n");
      span *= radix;
    }
    if (fft.real && !fft.inverse) absl::StrAppend(&calls_, "  untangle", link, "();\n");
  }

  const KernelJob& job_;
  const Kernel::Rows& rows_;
  const RowGeometry row_;
  const DType point_;
  ShaderWriter shader_;
  const KernelFunctions functions_;
  std::string calls_;  // The body of transform().
};

}  // namespace

absl::StatusOr<std::vector<DraftStep>> WriteRows(const KernelJob& job) {
  return RowWriter(job).Write();
}

}  // namespace wavekiln::vulkan
