// The row kernel, over the complex numbers or over a prime field.

#include <bit>

#include "absl/functional/function_ref.h"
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

// The transform's root to that power, as a second operand of times.
Scalar RootOf(const LinkCode& link, int64_t power, DType point) {
  const prim::Fft& fft = link.fft;
  if (!fft.is_modular()) return Scalar::Complex(RootOfUnity(power, link.length));
  return {Residues(fft.modulus, point).FactorOf(PowMod(fft.root, power, fft.modulus))};
}

// Vulkan promises little accuracy for sin and cos, so twiddles come from the host. Those that
// neighbouring threads load are neighbours. Each link has its own, or a driver would keep them in
// registers from one transform to the next.
class Twiddles {
 public:
  // Appends entries 0 to `count` - 1, and gives where they start.
  int64_t Add(int64_t count, absl::FunctionRef<Scalar(int64_t)> entry) {
    for (int64_t k = 0; k < count; ++k) entries_.push_back(entry(k));
    return std::ssize(entries_) - count;
  }

  bool empty() const { return entries_.empty(); }
  Tensor Table(DType point) const {
    Tensor table(TensorType{point, {std::ssize(entries_)}});
    std::byte* bytes = table.mutable_bytes().data();
    for (int64_t i = 0; const Scalar& entry : entries_) StoreScalar(entry, point, bytes, i++);
    return table;
  }

 private:
  std::vector<Scalar> entries_;
};

std::string DescribeRadices(const RowGeometry::Link& link) {
  return absl::StrJoin(link.radices, " x ");
}

std::string DescribeGroups(const RowGeometry& row) {
  return absl::StrCat(row.rows, row.is_across() ? " neighbouring" : "", " rows for ", row.threads,
                      " threads");
}

class RowWriter {
 public:
  RowWriter(const KernelJob& job, RowGeometry row)
      : job_(job),
        rows_(*job.kernel.rows()),
        row_(std::move(row)),
        point_(PointType(job.program, rows_.chain[0].fft)),
        shader_(job.limits),
        functions_(job, shader_,
                   {.row_axes = row_.access.axes,
                    .rows = row_.parts,
                    .row_step = row_.rows / row_.parts}) {}

  absl::StatusOr<std::vector<DraftStep>> Write() && {
    DefineGeometry();
    AppendArithmetic();
    shader_.Append(ShaderFile("row_tile.glsl"));
    if (!rows_.means.empty()) {
      functions_.WriteMeans(row_.mean_lanes);
      shader_.Define("MEAN_LANES", row_.mean_lanes);
      shader_.Append(ShaderFile("row_means.glsl"));
    }
    std::vector<std::string> details;
    for (int link = static_cast<int>(rows_.chain.size()) - 1; link >= 0; --link) {
      AppendLink(link);
      details.push_back(absl::StrCat(DescribeFft(job_.program, rows_.chain[link].fft), " as ",
                                     DescribeRadices(row_.chain[link])));
    }
    if (!twiddles_.empty())
      shader_.Define("TWIDDLES", shader_.Bind({twiddles_.Table(point_), false}, point_));
    shader_.Append(absl::StrCat("void transform() {\n", calls_, "}\n"));
    shader_.Append(ShaderFile(rows_.accumulates ? "row_accumulate.comp" : "row.comp"));

    WK_ASSIGN_OR_RETURN(
        DraftStep shader,
        std::move(shader_).Finish(
            "row fft",
            absl::StrCat(absl::StrJoin(details, ", then "), "; ", DescribeGroups(row_),
                         rows_.accumulates ? absl::StrCat(", adding up ", row_.chunk) : ""),
            {.threads = row_.threads,
             .shared_bytes = row_.shared_bytes,
             .loop_iterations = row_.loop_iterations,
             .work = Work()},
            row_.groups));
    std::vector<DraftStep> shaders = {std::move(shader)};
    if (row_.chunks > 1) WK_RETURN_IF_ERROR(AppendLaterLevels(job_, row_.chunks, shaders));
    return shaders;
  }

 private:
  int64_t Work() const {
    const KernelCode& code = job_.code;
    const int64_t terms = code.fold ? code.fold->terms : 0;
    int64_t each_row = 0;
    for (const LinkCode& link : code.links) {
      const auto levels = static_cast<int64_t>(std::bit_width<uint64_t>(link.length));
      each_row += link.length * (link.load.Work() + levels * (SizeOf(point_) == 16 ? 128 : 8));
    }
    return row_.row_count *
           (each_row * (rows_.accumulates ? terms : 1) +
            row_.items * (code.store.Work() + (code.fold ? terms * code.fold->term.Work() : 0)));
  }

  void DefineGeometry() {
    shader_.Define("Point", shader_.Use(point_));
    shader_.Define("ROW_COUNT", row_.row_count);
    shader_.Define("ROWS", row_.rows);
    shader_.Define("ITEMS", row_.items);
    shader_.Define("PITCH", row_.pitch);
    shader_.Define("PARTS", row_.parts);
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
      rows_.accumulates ? functions_.WriteAddTerm() : functions_.WriteFold();
    }
    if (rows_.accumulates) {
      shader_.Define("TERMS", work.terms);
      shader_.Define("CHUNK", row_.chunk);
      shader_.Define("CHUNKS", row_.chunks);
    } else if (work.terms > 0) {
      AppendLanes(functions_, shader_, {row_.threads, row_.lanes, 1}, work.terms);
    }
    if (row_.chunks == 1) return functions_.WriteStore();
    shader_.Define("PARTIALS", shader_.BindPartials(FirstPartials(job_, row_.chunks), true));
    functions_.WritePlace();
  }

  Replacements SettingsOf(int link, bool has_interior) {
    const Kernel::Link& hosted = rows_.chain[link];
    const Program::Node& node = job_.program[hosted.fft];
    const prim::Fft& fft = *node.as<prim::Fft>();
    const DType kept = job_.program[hosted.kept].type.dtype;
    const int64_t length = job_.code.links[link].length;
    const int64_t turns = twiddles_.Add(fft.real ? length / 2 : 0, [&](int64_t k) {
      return Scalar::Complex(RootOfUnity(k, length) * std::complex(0.0, -0.5));
    });
    return {{"$turns", absl::StrCat(turns)},
            {"$link", absl::StrCat(link)},
            {"$Result", shader_.Use(node.type.dtype)},
            {"$Sample", shader_.Use(job_.code.links[link].load.result_type())},
            {"$Kept", shader_.Use(kept)},
            {"$has_interior", Flag(has_interior)},
            {"$padded_after", absl::StrCat(row_.chain[link].padded_after)},
            {"$skips_tile", Flag(link == 0 && rows_.bin_axis && (fft.inverse || !fft.real))},
            {"$scaled",
             fft.scale == 1 ? "" : " * " + GlslLiteral(Scalar::Float(fft.scale), PartOf(point_))},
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
    const int first = row_.chain[link].radices[0];
    const Replacements settings =
        SettingsOf(link, functions_.WriteLoads(link, first, row_.chain[link].points / first));
    functions_.WriteKeep(link);
    shader_.Append(absl::StrReplaceAll(ShaderFile("row_kept.glsl"), settings));
    if (link == 0) AppendResults();
    shader_.Append(absl::StrReplaceAll(ShaderFile("row_ends.glsl"), settings));

    const LinkCode& code = job_.code.links[link];
    const Ring ring = {[&](int k, int n) {
                         return GlslLiteral(RootOf(code, code.length / n * k, point_), point_);
                       },
                       fft.is_modular() ? std::nullopt : std::optional(PartOf(point_))};
    int span = 1;
    for (const int radix : row_.chain[link].radices) {
      const TwiddleLoader load = [&](int power) {
        const int64_t step = code.length / span / radix * power;
        const int64_t start =
            twiddles_.Add(span, [&](int64_t k) { return RootOf(code, k * step, point_); });
        return absl::StrCat("TWIDDLES[k + ", start, "]");
      };
      shader_.Append(ButterflySource(absl::StrCat("dft", link, "_", span), radix, ring,
                                     span > 1 ? load : nullptr));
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
  Twiddles twiddles_;
  std::string calls_;  // The body of transform().
};

}  // namespace

absl::StatusOr<std::vector<DraftStep>> WriteRows(const KernelJob& job, Choices& choices) {
  const auto describe = [](const RowGeometry& row) {
    std::string text;
    for (const RowGeometry::Link& link : row.chain) text = DescribeRadices(link) + "; " + text;
    return text + DescribeGroups(row);
  };
  return RowWriter(job, ChooseGeometry(job, choices, PlanRows(job.program, job.kernel, job.limits),
                                       describe))
      .Write();
}

}  // namespace wavekiln::vulkan
