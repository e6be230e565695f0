// What a back end gives the runtime: a device, its buffers, a queue and a loaded plan. Any thread
// may use each. Arguments have been checked, and tensors are not empty.

#ifndef WAVEKILN_RUNTIME_BACKEND_BACKEND_H_
#define WAVEKILN_RUNTIME_BACKEND_BACKEND_H_

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/runtime/device_info.h"
#include "wavekiln/runtime/plan.h"

namespace wavekiln::backend {

class Device;

// It keeps its device open.
class Buffer {
 public:
  // A space of addresses, and where the buffer starts in it. Buffers in different spaces share no
  // byte.
  using Address = std::pair<uint64_t, int64_t>;

  Buffer(std::shared_ptr<Device> device, Address address)
      : device_(std::move(device)), address_(address) {}
  virtual ~Buffer() = default;

  const Device& device() const { return *device_; }
  // Null, unless it is the host's own memory.
  virtual std::byte* host_bytes() const { return nullptr; }
  Address AddressOf(int64_t offset) const { return {address_.first, address_.second + offset}; }

 private:
  std::shared_ptr<Device> device_;
  Address address_;
};

struct Span {
  std::shared_ptr<const Buffer> buffer;
  int64_t offset;
  int64_t bytes;
};

// Between host memory and a buffer.
struct Transfer {
  struct Piece {
    int64_t host_offset;
    int64_t buffer_offset;
    int64_t bytes;
  };

  std::shared_ptr<const Buffer> buffer;
  std::vector<Piece> pieces;
  int64_t bytes;  // Of all of them.
};

// The work of a Stream, in order. It keeps alive what that needs.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual absl::Status Upload(const std::byte* source, const Transfer& transfer) = 0;
  virtual absl::Status Download(Transfer transfer, std::byte* target) = 0;
  // From now on, transfers of these sizes can all be under way with nothing allocated for them.
  virtual absl::Status Reserve(const std::vector<int64_t>& /*uploads*/,
                               const std::vector<int64_t>& /*downloads*/) {
    return absl::OkStatus();
  }

  // An error, if its work cannot be waited for.
  virtual absl::Status CheckSubmits() const = 0;
  // A serial counts the work added so far.
  virtual int64_t serial() = 0;
  virtual absl::StatusOr<bool> HasReached(int64_t serial) = 0;
  virtual absl::Status WaitFor(int64_t serial) = 0;
  // The first fault in the data since the last call.
  virtual absl::Status TakeFault() = 0;
};

// The host's memory for each port of a plan, in the plan's order.
struct HostPorts {
  // Replay reads these again, as long as something else keeps them alive.
  std::vector<std::shared_ptr<const std::byte>> inputs;
  std::vector<std::byte*> outputs;
  // If set, it is told the share that is done, between steps. Its error stops the run.
  std::function<absl::Status(double)> progress = {};
};

// The same in buffers, by name.
struct DevicePorts {
  std::map<std::string, Span> inputs;
  std::map<std::string, Span> outputs;
  const TensorMap& small_inputs;
};

// Executable describes these. Calls take turns.
class LoadedPlan : public std::enable_shared_from_this<LoadedPlan> {
 public:
  LoadedPlan(std::shared_ptr<Device> device, Plan plan)
      : device_(std::move(device)), plan_(std::move(plan)) {}
  virtual ~LoadedPlan() = default;

  Device& device() const { return *device_; }
  const Plan& plan() const { return plan_; }

  virtual absl::Status Run(const HostPorts& ports) = 0;
  virtual absl::Status Enqueue(Queue& queue, const DevicePorts& ports) = 0;
  virtual absl::Status Replay() = 0;
  virtual absl::StatusOr<std::vector<double>> Profile() = 0;
  // Beside the plan's arenas.
  virtual int64_t library_bytes() const = 0;

 protected:
  static absl::Status NotRunYet() {
    return absl::FailedPreconditionError("no inputs are on the device yet; call Run first");
  }

 private:
  const std::shared_ptr<Device> device_;
  const Plan plan_;
};

class Device : public std::enable_shared_from_this<Device> {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual DeviceCounters counters() const = 0;
  // Those of the host that share a job.
  virtual int threads() const { return 1; }
  virtual absl::Status SetThreads(int) { return absl::OkStatus(); }
  // Whether a new plan costs far more than its planning.
  virtual bool compiles() const = 0;
  // Whether it works on the host's memory in place, at any Placement.
  virtual bool shares_host_memory() const = 0;
  // What tuning has found on this device. One that offers no choices keeps nothing.
  virtual std::optional<std::string> Recall(const std::string&) const { return std::nullopt; }
  virtual void Remember(const std::string&, const std::string&) {}

  virtual absl::StatusOr<std::shared_ptr<const Buffer>> Allocate(int64_t bytes) = 0;
  // Only if it shares the host's memory.
  virtual std::shared_ptr<const Buffer> Borrow(std::shared_ptr<std::byte>) { return nullptr; }
  virtual std::shared_ptr<Queue> NewQueue() = 0;
  virtual absl::StatusOr<std::shared_ptr<LoadedPlan>> Load(Plan plan) = 0;
};

// The verdict of one of a plan's checks, from the bytes that it left.
absl::Status ReadCheck(const std::string& message, const std::byte* bytes);

}  // namespace wavekiln::backend

#endif  // WAVEKILN_RUNTIME_BACKEND_BACKEND_H_
