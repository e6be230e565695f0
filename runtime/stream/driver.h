// What Blockwise and LiveRun share: from a graph to passes, and from those to sinks.

#ifndef WAVEKILN_RUNTIME_STREAM_DRIVER_H_
#define WAVEKILN_RUNTIME_STREAM_DRIVER_H_

#include <set>

#include "wavekiln/graph/lower.h"
#include "wavekiln/runtime/stream/blockwise.h"
#include "wavekiln/runtime/stream/passes.h"
#include "wavekiln/runtime/stream/spool.h"
#include "wavekiln/runtime/stream/sweep.h"

namespace wavekiln {

// Stands for the length of a recording whose end is not known.
inline constexpr int64_t kEndless = int64_t{1} << 42;

// The sinks of each value. A check's fails if it does not hold.
using Sinks = std::map<ValueId, TensorSink>;

class Driver {
 public:
  Driver(const Graph& graph, const Device& device, BlockOptions options);

  absl::StatusOr<Program> ProgramFor(const TypeMap& inputs, const SinkMap& outputs,
                                     const Liveness& live = {}) const;
  static Sources SourcesOf(const Program& program, const SourceMap& inputs);
  static absl::StatusOr<Sinks> SinksOf(const Program& program, const SinkMap& outputs);

  // With blocks that keep the host's memory small too, shared among so many passes at one time.
  absl::StatusOr<std::vector<Pass>> PassesFor(const Program& program, const Sources& sources,
                                              const Sinks& sinks, int64_t shares = 1) const;
  // The same as a last resort, with values spilled. Its error names a cap that would do.
  absl::StatusOr<std::vector<Pass>> SpillingPassesFor(const Program& program,
                                                      const Sources& sources,
                                                      const Sinks& sinks) const;

  // Whole if that is small, else in blocks, and else whole if that fits at all.
  absl::Status Run(const Program& program, Sources sources, const Sinks& sinks);
  // If `endless` is given, the passes are its own.
  absl::Status RunPasses(const Program& program, const Program* endless,
                         const std::vector<Pass>& passes, Sources sources, const Sinks& sinks);

  // A writer for each value that the pass stores. Those that other passes read go to spools.
  using Spools = std::map<ValueId, std::shared_ptr<Spool>>;
  static std::vector<RegionWriter> WritersOf(const Pass& pass, const std::vector<Pass>& all,
                                             const Sinks& sinks, Spools& spools);
  static TensorSource SourceOf(const TensorType& type, const std::shared_ptr<Spool>& spool);

  absl::Status Report(double share) const {
    return options_.progress ? options_.progress(share) : absl::OkStatus();
  }
  // Says, once, why each length has to be compiled.
  void NoticeUnshared(const std::string& reason);
  BlockRunner& runner() { return runner_; }
  const Budget& budget() const { return runner_.budget(); }
  BlockOptions& options() { return options_; }
  int64_t peak_bytes() const { return std::max(whole_bytes_, runner_.peak_bytes()); }

 private:
  absl::StatusOr<std::vector<Pass>> PassesWithin(const Program& program, const Sources& sources,
                                                 const Sinks& sinks, int64_t cap, int64_t shares,
                                                 Spills spills) const;
  absl::Status RunWhole(const Program& program, Plan plan, const Sources& sources,
                        const Sinks& sinks);
  absl::Status RunPass(const Program& program, const Program* endless, const Pass& pass,
                       Sweep& sweep, const Sources& sources,
                       absl::FunctionRef<absl::Status(double)> report);

  const Graph& graph_;
  Device device_;
  BlockOptions options_;
  BlockRunner runner_;
  int64_t whole_bytes_ = 0;
  std::set<std::string> noticed_;
};

// The shape that the pass sweeps in a program with the same nodes as its own.
Shape DomainIn(const Program& program, const Pass& pass);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_DRIVER_H_
