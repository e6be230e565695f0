// Ordered, asynchronous work on a device.

#ifndef WAVEKILN_RUNTIME_STREAM_H_
#define WAVEKILN_RUNTIME_STREAM_H_

#include <memory>

#include "wavekiln/runtime/device_tensor.h"

namespace wavekiln {

namespace backend {
class Queue;
}

// A point in a stream's work. It is a cheap handle for any thread, and may outlive its stream.
class Event {
 public:
  // Whether the work before it has finished. If so, its downloads are in host memory.
  absl::StatusOr<bool> IsDone() const;
  // Waits until then. Faults in the data are left for Stream::Synchronize to report.
  absl::Status Synchronize() const;

 private:
  friend class Stream;
  Event(Device device, std::shared_ptr<backend::Queue> queue, int64_t serial)
      : device_(std::move(device)), queue_(std::move(queue)), serial_(serial) {}

  Device device_;
  std::shared_ptr<backend::Queue> queue_;
  int64_t serial_;
};

// Work runs in the order in which it was put on the stream, and calls return before it has run,
// unless the device is the CPU, where the caller takes part in the work.
// The stream keeps alive the tensors and the executables of its work until that is done, so their
// handles may be dropped at once. Calls from several threads take turns, and one that waits keeps
// the others waiting: give each thread a stream of its own. The destructor waits.
class Stream {
 public:
  explicit Stream(const Device& device);
  Stream(Stream&&) noexcept = default;
  Stream& operator=(Stream&&) = delete;
  ~Stream();

  const Device& device() const { return device_; }

  // An upload has read the host's memory when it returns. Only the target's own elements are
  // written. The second form allocates the target.
  absl::Status Upload(const Tensor& source, const DeviceTensor& target);
  absl::StatusOr<DeviceTensor> Upload(const Tensor& source);
  // Waits, as Synchronize does.
  absl::StatusOr<Tensor> Download(const DeviceTensor& source);

  // The host's elements are in row-major order, with `pitch` bytes from each position on the first
  // axis to the next, or no gaps if it is 0. The target of this download must stay valid until the
  // stream, or an event after it, has been synchronized.
  absl::Status Upload(const void* source, int64_t pitch, const DeviceTensor& target);
  absl::Status Download(const DeviceTensor& source, void* target, int64_t pitch);

  // Marks the work so far.
  absl::StatusOr<Event> RecordEvent();
  // Later work on this stream starts after an event of the same device. The host does not wait.
  absl::Status Wait(const Event& event);

  // Waits for all work so far. It reports the first fault in the data since the last call, such as
  // an index out of range; the stream goes on after one.
  absl::Status Synchronize();

  // Internal.
  Stream(Device device, std::shared_ptr<backend::Queue> queue)
      : device_(std::move(device)), queue_(std::move(queue)) {}
  backend::Queue& queue() const { return *queue_; }

 private:
  Device device_;
  std::shared_ptr<backend::Queue> queue_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_H_
