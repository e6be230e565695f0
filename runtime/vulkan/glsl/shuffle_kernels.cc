// A sort pulls its keys, merges them in a few passes, and stores them. A scatter sorts its places
// in the same way, so that each total can find its own patches, and no two threads write to one.

#include <bit>

#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/geometry/geometry.h"
#include "wavekiln/runtime/vulkan/glsl/skeletons.h"
#include "wavekiln/runtime/vulkan/glsl/spelling.h"
#include "wavekiln/shaders/shaders.h"

namespace wavekiln::vulkan {
namespace {

class ShuffleWriter {
 public:
  explicit ShuffleWriter(const KernelJob& job) : job_(job) {}

  absl::StatusOr<std::vector<DraftStep>> Write() && {
    WK_RETURN_IF_ERROR(AddPull());
    for (int64_t run = 1; run < length_;) {
      const int64_t ways = std::min<int64_t>(run == 1 ? kFirstWays : kWays, CeilDiv(length_, run));
      WK_RETURN_IF_ERROR(AddMerge(run, ways));
      run *= ways;
    }
    const auto* scatter = job_.lines().as<prim::Scatter>();
    WK_RETURN_IF_ERROR(scatter != nullptr ? AddSums(*scatter) : AddStore());
    return std::move(steps_);
  }

 private:
  static constexpr int kFirstWays = 32;
  static constexpr int kWays = 4;

  DraftStep::Partials Entries(size_t step) const {
    return {static_cast<int>(step % 2), lines_ * length_ * 2 * SizeOf(key_)};
  }

  // With a thread for each of `each` items of a line.
  ShaderWriter Begin(int64_t each) const {
    ShaderWriter shader(job_.limits);
    shader.Declare(absl::Substitute("struct Entry { $0 key; int place; };\n", shader.Use(key_)));
    shader.Define("LENGTH", length_);
    shader.Define("EACH", each);
    shader.Define("ITEMS", shader.Text(lines_ * each));
    if (!steps_.empty())
      shader.Define("GIVEN", shader.BindPartials(Entries(steps_.size() - 1), false, "Entry"));
    return shader;
  }

  // For inputs, the row is the place along the roots' last axis and the item is the line.
  KernelFunctions ByLine(ShaderWriter& shader) const {
    return {job_, shader, {{static_cast<int>(job_.kernel.shape.size()) - 1}}};
  }

  absl::Status End(ShaderWriter& shader, const char* file, const std::string& part, int64_t each,
                   int64_t iterations, int64_t work) {
    shader.Append(ShaderFile(file));
    const int threads = MapThreads(job_.limits);
    WK_ASSIGN_OR_RETURN(
        steps_.emplace_back(),
        std::move(shader).Finish(job_.lines().as<prim::Sort>() != nullptr ? "sort" : "scatter",
                                 absl::StrCat(lines_, " lines of ", length_, ", ", part),
                                 {.threads = threads,
                                  .loop_iterations = iterations,
                                  .work = Elements({lines_ * each, work})},
                                 CeilDiv(lines_ * each, threads)));
    return absl::OkStatus();
  }

  absl::Status AddPull() {
    ShaderWriter shader = Begin(length_);
    shader.Define("TAKEN", shader.BindPartials(Entries(0), true, "Entry"));
    ByLine(shader).WriteLineInput(0);
    shader.Define("ACTION", "TAKEN[item] = Entry(input0(0, line, n), n)");
    return End(shader, "each_of_line.comp", "keys", length_, 0, job_.code.inputs[0].Work());
  }

  absl::Status AddMerge(int64_t run, int64_t ways) {
    ShaderWriter shader = Begin(length_);
    shader.Define("TAKEN", shader.BindPartials(Entries(steps_.size()), true, "Entry"));
    shader.Define("RUN", run);
    shader.Define("WAYS", ways);
    shader.Define("FLOATING", IsFloating(key_) ? 1 : 0);
    const int64_t iterations = ways * (static_cast<int64_t>(std::bit_width<uint64_t>(run)) + 2);
    return End(shader, "merge.comp", absl::StrCat("runs of ", run), length_, iterations,
               8 * iterations);
  }

  void WriteStore(ShaderWriter& shader) const {
    shader.Define("Sample", shader.Use(job_.lines().type.dtype));
    ByLine(shader).WriteStore();
  }

  absl::Status AddStore() {
    const prim::Sort& sort = *job_.lines().as<prim::Sort>();
    ShaderWriter shader = Begin(results_);
    WriteStore(shader);
    shader.Define("ACTION", absl::Substitute("store(n, line, GIVEN[line * LENGTH + $0 + n].$1)",
                                             sort.first, sort.gives_places ? "place" : "key"));
    return End(shader, "each_of_line.comp", "results", results_, 0, job_.code.store.Work());
  }

  // All patches may fall on one total. Where a driver limits its loops, that takes several rounds.
  absl::Status AddSums(const prim::Scatter& scatter) {
    const int64_t runs = std::ssize(scatter.starts);
    // A turn may hold a search, of any of the threads that run in step.
    const int64_t search = static_cast<int64_t>(std::bit_width<uint64_t>(length_)) + 3;
    const int64_t turns = std::min(job_.limits.max_loop_iterations / search, length_ + runs + 1);
    const int64_t rounds = CeilDiv(length_ + runs + 1, turns);
    const int64_t groups = CeilDiv(lines_ * results_, MapThreads(job_.limits));
    const int64_t slices = CeilDiv(groups, job_.limits.max_groups);
    ShaderWriter shader = Begin(results_);
    WriteStore(shader);
    ByLine(shader).WriteLineInput(1);
    shader.Declare(absl::Substitute(
        "struct Progress { Sample total; int run; int next; };\nconst int STARTS[] = {$0};\n",
        absl::StrJoin(scatter.starts, ", ")));
    shader.Define("RUNS", runs);
    shader.Define("RUN", scatter.run);
    shader.Define("LAST_PLACE", results_ - scatter.reach());
    shader.Define("TURNS", turns);
    shader.Define("ROUNDS", rounds);
    shader.Define("GROUPS", slices * CeilDiv(groups, slices));
    if (rounds > 1) {
      const int64_t size = SizeOf(job_.lines().type.dtype);
      const DraftStep::Partials progress = {
          2, lines_ * results_ * (size + std::max<int64_t>(size, 8))};
      shader.BindPartials(progress, false, "Progress");
      shader.Define("PROGRESS", shader.BindPartials(progress, true, "Progress"));
    }
    const int64_t patches = CeilDiv(length_ * scatter.elements(), results_);
    WK_RETURN_IF_ERROR(End(shader, "scatter.comp", "totals", results_, turns * search,
                           8 * runs * search + patches * job_.code.inputs[1].Work()));
    if (rounds == 1) return absl::OkStatus();
    auto& dispatch = std::get<Plan::Dispatch>(steps_.back().step.work);
    dispatch.groups_x = CeilDiv(groups, slices);
    dispatch.groups_y = slices * rounds;
    dispatch.is_serial = true;
    return absl::OkStatus();
  }

  const KernelJob& job_;
  const DType key_ = job_.code.inputs[0].result_type();
  const int64_t length_ = job_.line_length();
  const int64_t results_ = job_.kernel.shape.back();
  const int64_t lines_ = Elements(job_.kernel.shape) / results_;
  std::vector<DraftStep> steps_;
};

}  // namespace

absl::StatusOr<std::vector<DraftStep>> WriteShuffle(const KernelJob& job) {
  return ShuffleWriter(job).Write();
}

}  // namespace wavekiln::vulkan
