#include "wavekiln/runtime/cpu/row_code.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "wavekiln/runtime/fuse/spectrum.h"

namespace wavekiln::cpu {
namespace {

// Short rows come in wider tiles, of up to this many points; or more, where memory runs across
// them.
constexpr int64_t kTilePoints = 1024;
constexpr int64_t kWideTilePoints = 8192;
// Rows are taken alone from this length on; or the second, if there is nothing to interpret.
constexpr int64_t kLeastLonePoints = 2048;
constexpr int64_t kLeastPlainPoints = 256;
constexpr int kMostLanes = 64;

int PartCount(DType dtype) { return IsComplex(dtype) ? 2 : 1; }

class RowCompiler {
 public:
  explicit RowCompiler(Frame& frame) : frame_(frame) {}

  RowCode Run(const KernelJob& job) && {
    rows_.accumulates = job.kernel.rows()->accumulates;
    rows_.row_count = RowCount(job.kernel.shape, *job.kernel.rows());
    rows_.period = job.kernel.rows()->period;
    rows_.last_size = job.kernel.shape.empty() ? 1 : job.kernel.shape.back();
    std::vector<std::string> details;
    const Accesses accesses(job.code);
    const bool is_across = NameVariables(job, accesses);
    const bool is_lone = TakesLoneRows(job, is_across);
    for (int link = static_cast<int>(job.code.links.size()) - 1; link >= 0; --link) {
      const LinkCode& code = job.code.links[link];
      rows_.links.push_back({RowFft(code, is_lone ? StrandsOf(code, job.limits) : 0)});
      details.push_back(absl::StrCat(DescribeFft(job.program, job.kernel.rows()->chain[link].fft),
                                     " as ", rows_.links.back().fft.Describe()));
    }
    ChooseLanes(job, is_lone, is_across);
    CompileCodes(job.code);
    if (is_lone) FindPlainEnds(job);

    const int steps = frame_.capacity() / rows_.lanes;
    Tiling filled = rows_.items;
    const int items = filled.ChooseSteps(accesses, steps);
    if (rows_.fold && !rows_.accumulates && !rows_.fold->dot && rows_.fold->terms > items) {
      rows_.fold->abreast = static_cast<int>(std::min<int64_t>(steps, rows_.fold->terms));
    } else {
      rows_.items = std::move(filled);
    }
    if (rows_.means)
      rows_.means->abreast = static_cast<int>(std::min<int64_t>(steps, rows_.means->terms));
    if (rows_.accumulates) {
      rows_.partials =
          Partials(frame_, *rows_.fold, rows_.row_count * rows_.items.count(),
                   CeilDiv(rows_.fold->terms, RowCode::kTilesPerChunk * rows_.lanes), items);
    }
    Estimate(static_cast<double>(Elements(job.kernel.shape)) /
             static_cast<double>(rows_.row_count));
    rows_.description = absl::StrCat(absl::StrJoin(details, ", then "), "; ", rows_.lanes,
                                     is_lone ? " row" : " rows", " in a tile",
                                     rows_.accumulates ? ", added up" : "");
    return std::move(rows_);
  }

 private:
  // The rows that could share a tile.
  int64_t side_by_side(const KernelJob& job) const {
    return rows_.accumulates ? job.code.fold->terms : rows_.row_count;
  }

  static int StrandsOf(const LinkCode& link, const DeviceLimits& limits) {
    return StrandsFor(PointsOf(link.fft, link.length), PartOf(link.result), limits);
  }

  bool TakesLoneRows(const KernelJob& job, bool is_across) const {
    int64_t longest = 0;
    for (const LinkCode& link : job.code.links) {
      if (StrandsOf(link, job.limits) == 0) return false;
      longest = std::max(longest, PointsOf(link.fft, link.length));
    }
    if (rows_.period > 0 || longest > (is_across ? kMostColumnPoints : kMostPoints) ||
        2 * side_by_side(job) < StrandsOf(job.code.links[0], job.limits))
      return true;
    const bool is_plain = job.code.links.size() == 1 && job.code.links[0].load.lines.size() == 1 &&
                          job.code.store.lines.size() == 2;
    // Means load a row once more, which is cheaper if it need not be transposed.
    const int64_t least =
        is_plain ? kLeastPlainPoints : kLeastLonePoints / (job.code.means ? 2 : 1);
    return !is_across && (!job.code.fold || rows_.accumulates) && longest >= least;
  }

  void ChooseLanes(const KernelJob& job, bool is_lone, bool is_across) {
    for (const RowCode::Link& link : rows_.links)
      rows_.longest = std::max({rows_.longest, link.fft.samples(), link.fft.bins()});
    if (is_lone) {
      rows_.rows_per_task = static_cast<int>(CeilDiv(kWideTilePoints, rows_.longest));
      return;
    }
    rows_.lanes = job.limits.subgroup_size * 4 / SizeOf(rows_.links[0].fft.part());
    while (2 * rows_.lanes * rows_.longest <= (is_across ? kWideTilePoints : kTilePoints) &&
           rows_.lanes < std::min<int64_t>(kMostLanes, side_by_side(job)))
      rows_.lanes *= 2;
    rows_.rows_per_task = rows_.lanes;
  }

  void FindPlainEnds(const KernelJob& job) {
    const TileCode& load = rows_.links[0].load;
    const auto first = load.LoadOf(load.results.front());
    if (first && first->second == 0 && first->first.parts == std::ssize(load.results) &&
        load.LoadOf(load.results.back()) == std::pair(first->first, first->first.parts - 1) &&
        std::ranges::count(load.ops, TileCode::Op::kLookup, &TileCode::Op::kind) == 0)
      rows_.source = first->first;
    const std::optional<int> axis = job.kernel.rows()->bin_axis;
    const TileCode::Op& store = rows_.store.ops.back();
    const auto parts = static_cast<size_t>(PartCount(job.code.links[0].result));
    if (!axis || store.operands.size() != parts || rows_.store.ops.size() != parts + 1) return;
    for (size_t i = 0; i < parts; ++i) {
      const TileCode::Op& bins = rows_.store.SourceOf(store.operands[i]);
      if (bins.kind != TileCode::Op::kLoad ||
          bins.number != RowCode::kBinsMemory + static_cast<int>(i))
        return;
    }
    rows_.target = {store.number, store.index, static_cast<int>(parts)};
  }

  // The axes that pick a row become one variable. Neighbouring rows differ in the one that suits
  // memory best. Gives whether some of them are neighbours there.
  bool NameVariables(const KernelJob& job, const Accesses& accesses) {
    const Shape& shape = job.kernel.shape;
    frame_.variables = VariablesOf(job);
    std::vector<int> axes = job.kernel.rows()->axes;
    rows_.items = Tiling(accesses.Collapse(shape, AxesBut(shape, axes), frame_.variables));
    if (rows_.period > 0) axes.pop_back();
    std::vector<Axis> joined = accesses.Collapse(shape, axes, frame_.variables);
    const int last = static_cast<int>(shape.size()) - 1;
    if (rows_.period > 0) joined.push_back({last, CeilDiv(rows_.last_size, rows_.period)});
    if (joined.empty()) return false;
    const auto best =
        std::ranges::min_element(joined.rbegin(), joined.rend(), {},
                                 [&](const Axis& axis) { return accesses.LaneCost(axis); });
    if (rows_.period == 0) std::rotate(std::prev(best.base()), best.base(), joined.end());
    rows_.row_variable = joined[0].variable;
    Shape sizes;
    for (const Axis& axis : joined) sizes.push_back(axis.size);
    const Coords coords = Unflatten(Index::Variable(*rows_.row_variable, rows_.row_count), sizes);
    for (size_t i = 0; i < joined.size(); ++i) frame_.variables[joined[i].variable] = coords[i];
    if (rows_.period > 0) {
      rows_.items = Tiling({{last + 1, rows_.period}});
      frame_.variables[last] =
          coords.back() * rows_.period + Index::Variable(last + 1, rows_.period);
    }
    return joined.back().size >= 4 && accesses.RunAlong(joined.back());
  }

  TileBuilder::Parts LoadOwn(TileBuilder& builder, int memory, DType dtype,
                             const Index& step) const {
    TileBuilder::Parts parts;
    for (int i = 0; i < PartCount(dtype); ++i)
      parts.push_back(
          builder.Load(memory + i, PartOf(dtype),
                       step * rows_.lanes + Index::Variable(kLaneVariable, rows_.lanes))[0]);
    return parts;
  }

  static TileBuilder::Parts Kept(TileBuilder& builder, const LinkCode& code, const RowFft& fft,
                                 TileBuilder::Parts bin) {
    for (int& part : bin) {
      if (fft.scale() == 1) break;
      const int scale = builder.Literal(Scalar::Float(fft.scale()), fft.part())[0];
      part = builder.Apply(Opcode::kMul, fft.part(), {part, scale});
    }
    return builder.Splice(code.keep, {bin})[0];
  }

  void CompileCodes(const KernelCode& code) {
    frame_.own_memories = RowCode::kMeansMemory;
    for (int i = 0; code.means && i < std::ssize(code.means->identity.results); ++i)
      frame_.own_memories += PartCount(code.means->identity.result_type(i));

    // Bins are mapped as they are read, unless a fold over them may read each many times.
    if (code.fold && !rows_.accumulates &&
        (code.links[0].keep.lines.size() > 1 || rows_.links.back().fft.scale() != 1)) {
      TileBuilder builder(frame_);
      rows_.keep = builder.Finish({Kept(builder, code.links[0], rows_.links.back().fft,
                                        builder.Argument(code.links[0].result))});
    }
    const auto bins = [&](TileBuilder& builder, int link, const Index& bin) {
      const LinkCode& own = code.links[link];
      if (link == 0 && rows_.keep)
        return LoadOwn(builder, RowCode::kBinsMemory, own.keep.result_type(), bin);
      return Kept(builder, own, rows_.links.rbegin()[link].fft,
                  LoadOwn(builder, RowCode::kBinsMemory, own.result, bin));
    };

    if (code.means) {
      frame_.variables[kSampleVariable] = Index::Variable(kSampleVariable, code.means->terms);
      rows_.means.emplace(frame_, *code.means);
    }
    for (size_t link = 0; link < rows_.links.size(); ++link) {
      RowCode::Link& own = rows_.links.rbegin()[static_cast<int>(link)];
      frame_.variables[kSampleVariable] = Index::Variable(kSampleVariable, own.fft.samples());
      TileBuilder builder(frame_, bins);
      TileBuilder::Values means;
      for (int i = 0, memory = RowCode::kMeansMemory; memory < frame_.own_memories; ++i) {
        means.push_back(LoadOwn(builder, memory, code.means->identity.result_type(i), 0));
        memory += static_cast<int>(means.back().size());
      }
      own.load = builder.Finish(builder.Splice(code.links[link].load, means));
    }
    if (code.fold) rows_.fold.emplace(frame_, *code.fold, bins);
    rows_.store = Compile(frame_, code.store, code.fold ? &code.fold->identity : nullptr, bins);
  }

  void Estimate(double items) {
    const double terms = rows_.fold ? static_cast<double>(rows_.fold->terms) : 0;
    double row = items * (rows_.fold ? rows_.fold->cost() * (rows_.accumulates ? 1 : terms) +
                                           rows_.store.cost
                                     : rows_.store.cost);
    for (const RowCode::Link& link : rows_.links)
      row += link.fft.cost() + static_cast<double>(link.fft.samples()) * link.load.cost;
    rows_.cost = row * static_cast<double>(rows_.row_count) * (rows_.accumulates ? terms : 1);
  }

  Frame& frame_;
  RowCode rows_;
};

}  // namespace

RowCode CompileRows(const KernelJob& job, Frame& frame) { return RowCompiler(frame).Run(job); }

}  // namespace wavekiln::cpu
