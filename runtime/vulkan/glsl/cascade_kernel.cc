// Cascades of second-order sections: one dispatch, or with several chunks for each line, three.

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/geometry/access.h"
#include "wavekiln/runtime/vulkan/geometry/cascade_geometry.h"
#include "wavekiln/runtime/vulkan/glsl/skeletons.h"
#include "wavekiln/shaders/shaders.h"

namespace wavekiln::vulkan {
namespace {

class CascadeWriter {
 public:
  explicit CascadeWriter(const KernelJob& job)
      : job_(job), code_(*job.code.cascade), geometry_(PlanCascade(job)) {}

  absl::StatusOr<std::vector<DraftStep>> Write() const {
    std::vector<DraftStep> shaders;
    if (geometry_.chunks > 1) {
      WK_ASSIGN_OR_RETURN(shaders.emplace_back(), WriteChunks(Leaves::kEnds));
      WK_ASSIGN_OR_RETURN(shaders.emplace_back(), WriteCarries());
    }
    WK_ASSIGN_OR_RETURN(
        shaders.emplace_back(),
        WriteChunks(code_.cascade.gives_states ? Leaves::kLastStates : Leaves::kResults));
    return shaders;
  }

 private:
  enum class Leaves { kEnds, kResults, kLastStates };

  DType sample() const { return job_.code.inputs[0].result_type(); }
  int64_t states() const { return 2 * code_.sections; }
  int64_t WorkOfProduct() const {
    return SizeOf(PartOf(sample())) == 8 ? 4 * SizeOf(sample()) : SizeOf(sample()) / 4;
  }

  // The state before each chunk of each line, and then the columns of the step over one chunk.
  DraftStep::Partials partials() const {
    return {0, (geometry_.lines * geometry_.chunks + states()) * states() * SizeOf(sample())};
  }

  void DefineCommon(ShaderWriter& shader) const {
    shader.Define("Sample", shader.Use(sample()));
    shader.Define("STATES", states());
    shader.Define("LINES", geometry_.lines);
    shader.Define("CHUNKS", geometry_.chunks);
    shader.Declare("struct Totals { Sample at[STATES]; };\n");
  }

  absl::StatusOr<DraftStep> WriteChunks(Leaves leaves) const {
    ShaderWriter shader(job_.limits);
    DefineCommon(shader);
    const Shape& shape = job_.kernel.shape;
    const KernelFunctions functions(job_, shader, {{static_cast<int>(shape.size()) - 1}});
    const bool is_first = leaves == Leaves::kEnds || geometry_.chunks == 1;
    const bool is_seeded = is_first && job_.code.inputs.size() > 2;
    for (int i = 0; i < (is_seeded ? 3 : 2); ++i) functions.WriteLineInput(i);
    if (leaves != Leaves::kEnds) functions.WriteStore();
    if (geometry_.chunks > 1)
      shader.Define("CARRIES", shader.BindPartials(partials(), leaves == Leaves::kEnds));
    shader.Define(leaves == Leaves::kEnds      ? "LEAVES_ENDS"
                  : leaves == Leaves::kResults ? "LEAVES_RESULTS"
                                               : "LEAVES_STATES",
                  1);
    shader.Define("IS_SEEDED", is_seeded ? 1 : 0);
    shader.Define("Weight", shader.Use(PartOf(sample())));
    shader.Define("LENGTH", code_.length);
    shader.Define("CHUNK", geometry_.chunk);
    shader.Define("WIDTH", geometry_.width);
    shader.Define("LOADS_ACROSS", LoadsAcrossLines(job_.program, job_.kernel) ? "true" : "false");
    shader.Define("STORES_ACROSS", StoresAcrossLines(job_.code.store, shape) ? "true" : "false");

    // Only the last chunk leads to the last states, and its end is needed for nothing else.
    const int64_t first_chunk = leaves == Leaves::kLastStates ? geometry_.chunks - 1 : 0;
    const int64_t chunks = geometry_.chunks - (leaves == Leaves::kEnds ? 1 : first_chunk);
    const int64_t jobs = geometry_.lines * chunks;
    shader.Define("FIRST_CHUNK", first_chunk);
    shader.Define("JOBS", jobs);
    shader.Append(ShaderFile("cascade.comp"));
    const int64_t each =
        job_.code.inputs[0].Work() + job_.code.store.Work() + 3 * states() * WorkOfProduct();
    return std::move(shader).Finish(
        "cascade",
        absl::StrCat(geometry_.lines, " lines, ", code_.sections, " sections, ", chunks,
                     " chunks of ", geometry_.chunk,
                     leaves == Leaves::kResults ? "" : " to their ends"),
        {.threads = geometry_.threads,
         .shared_bytes = geometry_.shared_bytes,
         .loop_iterations = geometry_.loop_iterations,
         .work = jobs * geometry_.chunk * each},
        CeilDiv(jobs + (leaves == Leaves::kEnds ? states() : 0), geometry_.threads));
  }

  absl::StatusOr<DraftStep> WriteCarries() const {
    const CascadeGeometry::Carries& carries = geometry_.carries;
    ShaderWriter shader(job_.limits);
    DefineCommon(shader);
    shader.BindPartials(partials(), false);
    shader.Define("CARRIES", shader.BindPartials(partials(), true));
    shader.Define("LANES", carries.lanes);
    shader.Define("RUN", carries.run);
    shader.Append(ShaderFile("cascade_carries.comp"));
    return std::move(shader).Finish(
        "cascade",
        absl::StrCat(geometry_.lines, " lines, the states between ", geometry_.chunks, " chunks"),
        {.threads = carries.threads,
         .shared_bytes = carries.shared_bytes,
         .loop_iterations = carries.loop_iterations,
         .work = geometry_.lines * geometry_.chunks * 4 * states() * states() * WorkOfProduct()},
        CeilDiv(geometry_.lines, carries.threads / carries.lanes));
  }

  const KernelJob& job_;
  const CascadeCode& code_;
  const CascadeGeometry geometry_;
};

}  // namespace

absl::StatusOr<std::vector<DraftStep>> WriteCascade(const KernelJob& job) {
  return CascadeWriter(job).Write();
}

}  // namespace wavekiln::vulkan
