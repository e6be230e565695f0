// What Blockwise and LiveRun share: from a graph to passes, and from those to sinks.

#ifndef WAVEKILN_RUNTIME_STREAM_DRIVER_H_
#define WAVEKILN_RUNTIME_STREAM_DRIVER_H_

#include <set>

#include "wavekiln/graph/lower.h"
#include "wavekiln/runtime/stream/itinerary.h"
#include "wavekiln/runtime/stream/sweep.h"

namespace wavekiln {

// Stands for the length of a recording whose end is not known.
inline constexpr int64_t kEndless = int64_t{1} << 42;

class Driver {
 public:
  Driver(const Graph& graph, const std::vector<Device>& devices, BlockOptions options);

  absl::StatusOr<Program> ProgramFor(const TypeMap& inputs, const SinkMap& outputs,
                                     const Liveness& live = {}) const;
  static Sources SourcesOf(const Program& program, const SourceMap& inputs);
  static absl::StatusOr<Sinks> SinksOf(const Program& program, const SinkMap& outputs);

  // Whole if that is small, else in blocks, else whole if that fits at all, and else with spills.
  absl::Status Run(const Program& program, Sources sources, const Sinks& sinks);
  // If `endless` is given, the passes are its own.
  absl::Status RunPasses(const Itinerary& itinerary, const Program* endless = nullptr);

  absl::Status Report(double share) const {
    return options_.progress ? options_.progress(share) : absl::OkStatus();
  }
  // Says, once, why each length has to be compiled.
  void NoticeUnshared(const std::string& reason);
  Crew& crew() { return crew_; }
  const Planner& planner() const { return planner_; }
  const Budget& budget() const { return crew_.budget(); }
  BlockOptions& options() { return options_; }
  int64_t peak_bytes() const { return std::max(whole_bytes_, crew_.peak_bytes()); }

 private:
  absl::Status RunWhole(const Program& program, Plan plan, const Sources& sources,
                        const Sinks& sinks);
  absl::Status RunPass(const Program& program, const Program* endless, const Pass& pass,
                       Sweep& sweep, const Sources& sources,
                       absl::FunctionRef<absl::Status(double)> report);
  // For what waits between passes.
  int64_t HostRoom(const Itinerary& itinerary) const;

  const Graph& graph_;
  Device device_;  // The first.
  BlockOptions options_;
  Crew crew_;
  Planner planner_;
  int64_t whole_bytes_ = 0;
  std::set<std::string> noticed_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_DRIVER_H_
