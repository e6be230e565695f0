// A compiled graph that runs on the tensors of a caller.

#ifndef WAVEKILN_TOOLS_C_JOB_H_
#define WAVEKILN_TOOLS_C_JOB_H_

#include "wavekiln/runtime/api/dlpack.h"
#include "wavekiln/wavekiln.h"

namespace wavekiln::c {

using ElementsMap = std::map<std::string, DlpackElements>;

// Any thread may use it.
class Job {
 public:
  static absl::StatusOr<Job> Create(std::shared_ptr<const Graph> graph, const Device& device,
                                    const TypeMap& inputs, const Attrs& params);

  const Graph& graph() const { return *graph_; }
  const Signature& signature() const { return signature_; }
  absl::Status Run(const ElementsMap& inputs, const ElementsMap& outputs) const;

 private:
  using Addresses = std::map<std::string, std::byte*>;

  Job(std::shared_ptr<const Graph> graph, Device device, Attrs params)
      : graph_(std::move(graph)), device_(std::move(device)), params_(std::move(params)) {}
  absl::Status RunWhole(const Addresses& inputs, const Addresses& outputs) const;
  absl::Status RunInBlocks(const Addresses& inputs, const Addresses& outputs) const;

  std::shared_ptr<const Graph> graph_;
  Device device_;
  Attrs params_;
  Signature signature_;
  std::optional<Executable> executable_;  // Unless it does not fit.
};

}  // namespace wavekiln::c

#endif  // WAVEKILN_TOOLS_C_JOB_H_
