// The back ends. Nothing else in the runtime names one, but for interop.h.

#ifndef WAVEKILN_RUNTIME_BACKENDS_H_
#define WAVEKILN_RUNTIME_BACKENDS_H_

#include <memory>
#include <string>

#include "wavekiln/graph/program.h"
#include "wavekiln/runtime/backend/backend.h"
#include "wavekiln/runtime/fuse/choices.h"

namespace wavekiln {

// Whether the selector is the CPU's own name, or -1. Vulkan is then not even started.
bool NamesCpu(const std::string& selector);

absl::StatusOr<std::shared_ptr<backend::Device>> OpenBackend(const DeviceOptions& options);

// All of MakePlan from an optimized program on.
absl::StatusOr<Plan> PlanProgram(const Program& program, const DeviceLimits& limits, bool fuse,
                                 const Placement& placement, Choices& choices);
absl::StatusOr<Program> ProgramOf(const Graph& graph, const CompileOptions& options);
// What tuning has found on the device, which must outlive the result.
Choices::Recall RecallOf(const backend::Device& device);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_BACKENDS_H_
