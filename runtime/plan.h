// How a graph will run: kernels, their order and their memory, as plain data.
#ifndef WAVEKILN_RUNTIME_PLAN_H_
#define WAVEKILN_RUNTIME_PLAN_H_

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/graph/graph.h"
#include "wavekiln/graph/signature.h"
#include "wavekiln/runtime/device_limits.h"
#include "wavekiln/runtime/placement.h"

namespace wavekiln {

namespace cpu {
class TiledKernel;
}

struct CompileOptions {
  // These four are described in Bindings.
  Sizes sizes = {};
  TypeMap inputs = {};
  Attrs params = {};
  std::vector<std::string> outputs = {};
  // If false, each map, reduction and FFT is a step of its own, and on Vulkan every FFT is VkFFT's.
  bool fuse = true;
  // For Executable::Enqueue.
  Placement placement = {};
  // Has Compile first call Tune, with seeded noise as the inputs.
  bool tune = false;

  bool operator==(const CompileOptions&) const = default;
};

// For reading: the members that describe kernels grow as the scheduler does.
struct Plan {
  // One device buffer.
  struct Arena {
    int64_t bytes = 0;
    bool is_written = false;  // By steps; the others hold inputs or constants.
  };

  struct Region {
    int arena = 0;
    int64_t offset = 0;
    int64_t bytes = 0;
  };

  struct Binding {
    Region region;
    bool is_written = false;
  };

  // A generated compute shader. It is empty in a step for the CPU.
  struct Dispatch {
    std::string glsl = {};
    // It is dispatched `groups_y` times, with the number of the first group as a push constant.
    int64_t groups_x = 1;
    int64_t groups_y = 1;
    int threads = 1;
    int shared_bytes = 0;
    int64_t loop_iterations = 0;  // At most, in one invocation.
    int64_t work = 0;             // Of all groups, roughly, in simple operations.
    bool needs_full_subgroups = false;
    bool is_serial = false;  // Whether each time must wait for the one before.
  };

  // A transform by VkFFT, from its first binding to its second.
  struct LibraryFft {
    Shape lengths;
    int64_t batch = 1;
    bool inverse = false;
    bool real = false;
    bool is_double = false;
    bool normalize = false;
    int64_t slice = batch;  // So many of the batch are transformed at a time.
  };

  struct Step {
    std::string kind;    // "map", "reduce", "scan", "cascade", "loop", "row fft" or "vkfft".
    std::string detail;  // Sizes and radices, for people.
    std::vector<std::string> nodes = {};  // The graph's nodes that have a part in it.
    std::variant<Dispatch, LibraryFft> work = Dispatch{};
    std::vector<Binding> bindings = {};
    bool barrier_before = false;
    // Why the work is not part of a later step. It finishes the sentence "its result ...".
    std::string why = {};
    int64_t library_bytes = 0;  // The scratch that VkFFT is likely to take.
    std::shared_ptr<const cpu::TiledKernel> on_cpu = {};  // Opaque.
    int64_t table_bytes = 0;                              // What VkFFT's tables take at most.
  };

  // An empty tensor has no port.
  struct Port {
    std::string name;
    Region region;
  };

  struct Constant {
    Tensor value;
    Region region;
  };

  // The sum of the arenas. VkFFT adds tables and scratch: see Executable::device_bytes.
  int64_t device_bytes() const;

  Signature signature;
  Placement placement;
  std::vector<Arena> arenas;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Port> checks;  // Each is an int32 that fails the run, with its name, unless it is 0.
  std::vector<Constant> constants;
  std::vector<Step> steps;
  Backend backend = Backend::kVulkan;
};

// Needs no device, so `limits` may be invented; and so it knows nothing that Tune has found.
absl::StatusOr<Plan> MakePlan(const Graph& graph, const DeviceLimits& limits,
                              const CompileOptions& options = {});

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_PLAN_H_
