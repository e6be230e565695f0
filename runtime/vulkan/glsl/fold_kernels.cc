// Reductions and scans. Both work in levels: the terms of each are the totals of the last one's
// chunks.

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/geometry/access.h"
#include "wavekiln/runtime/vulkan/geometry/geometry.h"
#include "wavekiln/runtime/vulkan/glsl/skeletons.h"
#include "wavekiln/shaders/shaders.h"

namespace wavekiln::vulkan {
namespace {

// Leaves room in an int for the last lane's step past the end.
constexpr int64_t kMaxTerms = (int64_t{1} << 31) - (1 << 20);

// Between the halves of a wider subgroup, a driver may exchange one lane at a time.
constexpr int kWidestShuffle = 32;

// One level's work, and the buffers that join it to its neighbours.
struct Level {
  // With a result for each item, and its terms one by one.
  static Level Plain(const KernelJob& job) {
    FoldWork work = FoldWorkOf(job.program, job.kernel.folds());
    work.contiguous = FoldsAlongMemory(job.program, job.kernel);
    return {0, Elements(job.kernel.shape), work, {}};
  }
  static Level OfScan(const KernelJob& job) {
    Level level = Plain(job);
    level.items /= level.work.terms;
    level.traversal.row_axes = FoldedAxes(job.program, job.kernel.folds()[0].reduce);
    return level;
  }
  static Level InRuns(const KernelJob& job) {
    Level level = Plain(job);
    FoldWork& work = level.work;
    const int run = RunOfReduction(job, work);
    if (work.contiguous) {
      work.terms /= run;
      work.run = level.traversal.terms = run;
    } else {
      level.items /= run;
      work.totals_bytes *= run;
      level.traversal.items = run;
    }
    return level;
  }
  Level Next(int64_t chunks) const {
    return {depth + 1, items, {chunks, work.totals_bytes, false}, traversal};
  }

  int64_t Work(const KernelJob& job) const {
    const int64_t each =
        depth > 0 ? 4 * work.totals_bytes : job.code.fold->term.Work() * traversal.items * work.run;
    return items * work.terms * (each + job.code.fold->combine.Work());
  }

  // Past the first level: its terms, and a scan's running totals of those.
  DraftStep::Partials terms() const { return {2 * depth, items * work.terms * work.totals_bytes}; }
  DraftStep::Partials prefixes() const { return {2 * depth + 1, terms().bytes}; }

  int depth;
  int64_t items;
  FoldWork work;
  Traversal traversal;
};

void WriteTerms(const KernelJob& job, const Level& level, int64_t chunks, ShaderWriter& shader) {
  shader.Define("ITEMS", level.items);
  shader.Define("TERMS", level.work.terms);
  shader.Define("CHUNKS", chunks);
  KernelFunctions(job, shader, level.traversal).WriteTotals();
  if (level.depth == 0) {
    KernelFunctions(job, shader, level.traversal).WriteFold();
  } else {
    shader.Define("EARLIER", shader.BindPartials(level.terms(), false));
    shader.Append(ShaderFile("partials.glsl"));
  }
}

absl::StatusOr<DraftStep> WriteReduceLevel(const KernelJob& job, const Level& level,
                                           const FoldGeometry& fold) {
  ShaderWriter shader(job.limits);
  WriteTerms(job, level, fold.chunks(), shader);
  if (fold.chunks() == 1) {
    KernelFunctions(job, shader, level.traversal).WriteStore();
  } else {
    shader.Define("PARTIALS", shader.BindPartials(level.Next(fold.chunks()).terms(), true));
  }
  const int64_t rest = level.depth == 0 ? job.code.fold->terms % level.work.run : 0;
  if (rest > 0) {
    shader.Define("REST", rest);
    shader.Define("RUN", level.work.run);
    KernelFunctions(job, shader, {}).WriteFold("fold_rest");
  }
  AppendLanes(KernelFunctions(job, shader, level.traversal), shader,
              {fold.threads, fold.lanes, fold.lanes_first ? 1 : fold.threads / fold.lanes},
              fold.chunk);
  shader.Append(ShaderFile("reduce.comp"));
  return std::move(shader).Finish("reduce",
                                  absl::StrCat(ToString(job.kernel.shape), ", ",
                                               level.depth == 0 ? job.code.fold->terms : fold.terms,
                                               " terms to ", fold.chunks()),
                                  {.threads = fold.threads,
                                   .shared_bytes = fold.shared_bytes,
                                   .loop_iterations = fold.loop_iterations + rest,
                                   .work = level.Work(job)},
                                  CeilDiv(fold.items * fold.chunks(), fold.threads / fold.lanes));
}

absl::Status AppendReduction(const KernelJob& job, Level level, std::vector<DraftStep>& shaders) {
  do {
    const FoldGeometry fold = PlanFold(level.items, level.work, job.limits);
    WK_ASSIGN_OR_RETURN(shaders.emplace_back(), WriteReduceLevel(job, level, fold));
    level = level.Next(fold.chunks());
  } while (level.work.terms > 1);
  return absl::OkStatus();
}

enum class Leaves { kChunkTotals, kRunningTotals };

absl::StatusOr<DraftStep> WriteScanLevel(const KernelJob& job, const Level& level,
                                         const ScanGeometry& scan, Leaves leaves) {
  ShaderWriter shader(job.limits);
  const Level next = level.Next(scan.chunks());
  WriteTerms(job, level, scan.chunks(), shader);
  if (leaves == Leaves::kChunkTotals) {
    shader.Define("PARTIALS", shader.BindPartials(next.terms(), true));
  } else {
    if (scan.chunks() > 1) shader.Define("CARRIES", shader.BindPartials(next.prefixes(), false));
    if (level.depth > 0) shader.Define("PREFIXES", shader.BindPartials(level.prefixes(), true));
    if (level.depth == 0) KernelFunctions(job, shader, level.traversal).WriteStore();
  }
  shader.Define("LANES", scan.lanes);
  shader.Define("RUN", scan.run);
  shader.Define("STEP", 1);
  shader.Append(ShaderFile("scan.comp"));
  return std::move(shader).Finish(
      "scan",
      absl::StrCat(scan.items, " lines, ", scan.terms, " terms to ",
                   leaves == Leaves::kChunkTotals ? scan.chunks() : scan.terms),
      {.threads = scan.threads,
       .shared_bytes = scan.shared_bytes,
       .loop_iterations = scan.loop_iterations,
       .work = 3 * level.Work(job)},
      CeilDiv(scan.items * scan.chunks(), scan.threads / scan.lanes));
}

absl::Status AppendScan(const KernelJob& job, const Level& level, std::vector<DraftStep>& shaders) {
  const ScanGeometry scan = PlanScan(level.items, level.work, job.limits);
  if (scan.chunks() > 1) {
    WK_ASSIGN_OR_RETURN(shaders.emplace_back(),
                        WriteScanLevel(job, level, scan, Leaves::kChunkTotals));
    WK_RETURN_IF_ERROR(AppendScan(job, level.Next(scan.chunks()), shaders));
  }
  WK_ASSIGN_OR_RETURN(shaders.emplace_back(),
                      WriteScanLevel(job, level, scan, Leaves::kRunningTotals));
  return absl::OkStatus();
}

}  // namespace

void AppendLanes(const KernelFunctions& functions, ShaderWriter& shader, Lanes lanes,
                 int64_t terms) {
  const int width = shader.limits().shuffle_width;
  const int shuffled =
      width > 0 && lanes.threads % width == 0
          ? std::clamp(std::min(width, kWidestShuffle) / lanes.stride, 1, lanes.count)
          : 1;
  if (shuffled > 1) functions.WriteShuffles(shuffled, lanes.stride);
  shader.Define("SHUFFLED_LANES", shuffled);
  shader.Define("LANES", lanes.count);
  shader.Define("STEP", lanes.count);
  shader.Define("LANE_STRIDE", lanes.stride);
  shader.Define("CHUNK", terms);
  shader.Define("BLOCK", kTermsPerBlock);
  shader.Append(ShaderFile("lanes.glsl"));
}

absl::StatusOr<std::vector<DraftStep>> WriteReduction(const KernelJob& job, Choices& choices) {
  if (job.code.fold->terms > kMaxTerms)
    return PastLimit("it reduces ", job.code.fold->terms, " terms; the limit is ", kMaxTerms);
  if (const std::vector<TileGeometry> tiles = PlanTiles(job); !tiles.empty())
    return WriteTiles(job,
                      ChooseGeometry(job, choices, tiles, std::mem_fn(&TileGeometry::Describe)));

  Level level = Level::InRuns(job);
  const int64_t usual = level.work.busy_threads;
  const int width = job.limits.shuffle_width;
  std::vector<std::pair<int64_t, int>> options = {{usual, width}};
  if (level.items * level.work.terms > usual)
    options.insert(options.end(), {{usual / 4, width}, {usual / 16, width}, {usual, 0}});
  DeviceLimits limits = job.limits;
  std::tie(level.work.busy_threads, limits.shuffle_width) =
      ChooseGeometry(job, choices, options, [](const auto& option) {
        return absl::StrCat("up to ", option.first, " threads, ",
                            option.second > 0 ? "with" : "without", " shuffles");
      });
  std::vector<DraftStep> shaders;
  WK_RETURN_IF_ERROR(
      AppendReduction({job.program, job.kernel, job.code, limits, job.fusion}, level, shaders));
  return shaders;
}

DraftStep::Partials FirstPartials(const KernelJob& job, int64_t chunks) {
  return Level::Plain(job).Next(chunks).terms();
}

absl::Status AppendLaterLevels(const KernelJob& job, int64_t chunks,
                               std::vector<DraftStep>& shaders) {
  return AppendReduction(job, Level::Plain(job).Next(chunks), shaders);
}

absl::StatusOr<std::vector<DraftStep>> WriteScan(const KernelJob& job) {
  std::vector<DraftStep> shaders;
  WK_RETURN_IF_ERROR(AppendScan(job, Level::OfScan(job), shaders));
  return shaders;
}

}  // namespace wavekiln::vulkan
