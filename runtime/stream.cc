#include "wavekiln/runtime/stream.h"

#include <cstring>

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/device_memory.h"
#include "wavekiln/runtime/work_queue.h"

namespace wavekiln {
namespace {

using vulkan::Buffer;

// Host memory in rows, which staging memory holds with no gaps.
struct HostRows {
  static absl::StatusOr<HostRows> Of(const void* memory, int64_t pitch, const TensorType& type) {
    if (memory == nullptr) return Invalid("the host memory for ", ToString(type), " is null");
    if (pitch == 0 || type.rank() == 0) return HostRows{1, type.bytes(), 0};
    const int64_t bytes = type.bytes() / type.shape[0];
    if (pitch < bytes)
      return Invalid("the host pitch is ", pitch, " bytes, but a row of ", ToString(type), " has ",
                     bytes);
    return HostRows{type.shape[0], bytes, pitch};
  }

  void Copy(const std::byte* from, int64_t from_pitch, std::byte* to, int64_t to_pitch) const {
    for (int64_t row = 0; row < count; ++row)
      std::memcpy(to + row * to_pitch, from + row * from_pitch, bytes);
  }

  int64_t count;
  int64_t bytes;
  int64_t pitch;
};

// From dense staging memory to each stretch of the tensor's elements.
std::vector<VkBufferCopy> RunsOf(const DeviceTensor& tensor) {
  const Shape& shape = tensor.shape();
  int outer = tensor.type().rank();
  int64_t run = 1;
  while (outer > 0 && (shape[outer - 1] == 1 || tensor.strides()[outer - 1] == run))
    run *= shape[--outer];

  const VkDeviceSize size = SizeOf(tensor.dtype());
  std::vector<VkBufferCopy> runs(tensor.elements() / run);
  for (int64_t i = 0; i < std::ssize(runs); ++i) {
    int64_t position = 0;
    for (int64_t axis = outer - 1, rest = i; axis >= 0; rest /= shape[axis--])
      position += rest % shape[axis] * tensor.strides()[axis];
    runs[i] = {i * run * size, tensor.offset() + position * size, run * size};
  }
  return runs;
}

}  // namespace

absl::StatusOr<bool> Event::IsDone() const { return queue_->HasReached(serial_); }
absl::Status Event::Synchronize() const { return queue_->WaitFor(serial_); }

Stream::Stream(const Device& device) : queue_(std::make_shared<WorkQueue>(device)) {}

Stream::~Stream() {
  if (queue_ != nullptr) Synchronize().IgnoreError();
}

const Device& Stream::device() const { return queue_->device(); }

absl::Status Stream::Upload(const void* source, int64_t pitch, const DeviceTensor& target) {
  if (target.elements() == 0) return absl::OkStatus();
  WK_RETURN_IF_ERROR(CheckOn(*device().context(), target));
  WK_ASSIGN_OR_RETURN(const HostRows rows, HostRows::Of(source, pitch, target.type()));
  if (!LayoutOf(target).IsOneToOne(target.shape())) {
    return Invalid("with the strides ", ToString(target.strides()), ", the axes of ",
                   ToString(target.type()), " run into each other");
  }
  return queue_->Add([&](Work& work) {
    WK_ASSIGN_OR_RETURN(const Buffer* staging,
                        work.Stage(target.type().bytes(), Buffer::Memory::kUpload));
    rows.Copy(static_cast<const std::byte*>(source), rows.pitch, staging->mapped().data(),
              rows.bytes);
    const std::vector<VkBufferCopy> runs = RunsOf(target);
    vkCmdCopyBuffer(work.commands(), staging->get(), target.memory()->buffer, runs.size(),
                    runs.data());
    work.Keep(target.memory());
    return absl::OkStatus();
  });
}

absl::Status Stream::Download(const DeviceTensor& source, void* target, int64_t pitch) {
  if (source.elements() == 0) return absl::OkStatus();
  WK_RETURN_IF_ERROR(CheckOn(*device().context(), source));
  WK_ASSIGN_OR_RETURN(const HostRows rows, HostRows::Of(target, pitch, source.type()));
  return queue_->Add([&](Work& work) {
    WK_ASSIGN_OR_RETURN(const Buffer* staging,
                        work.Stage(source.type().bytes(), Buffer::Memory::kDownload));
    std::vector<VkBufferCopy> runs = RunsOf(source);
    for (VkBufferCopy& run : runs) std::swap(run.srcOffset, run.dstOffset);
    vkCmdCopyBuffer(work.commands(), source.memory()->buffer, staging->get(), runs.size(),
                    runs.data());
    work.Keep(source.memory());
    work.Then([=] {
      rows.Copy(staging->mapped().data(), rows.bytes, static_cast<std::byte*>(target), rows.pitch);
      return absl::OkStatus();
    });
    return absl::OkStatus();
  });
}

absl::Status Stream::Upload(const Tensor& source, const DeviceTensor& target) {
  if (source.type() != target.type())
    return Invalid("cannot upload ", ToString(source.type()), " to ", ToString(target.type()));
  return Upload(source.bytes().data(), 0, target);
}

absl::StatusOr<DeviceTensor> Stream::Upload(const Tensor& source) {
  WK_ASSIGN_OR_RETURN(DeviceTensor target, DeviceTensor::Allocate(device(), source.type()));
  WK_RETURN_IF_ERROR(Upload(source, target));
  return target;
}

absl::StatusOr<Tensor> Stream::Download(const DeviceTensor& source) {
  WK_RETURN_IF_ERROR(queue_->CheckSubmits());
  Tensor target(source.type());
  WK_RETURN_IF_ERROR(Download(source, target.mutable_bytes().data(), 0));
  WK_RETURN_IF_ERROR(Synchronize());
  return target;
}

absl::StatusOr<Event> Stream::RecordEvent() {
  WK_RETURN_IF_ERROR(queue_->CheckSubmits());
  return Event(queue_, queue_->serial());
}

// All streams of a device submit to one queue, and all work starts with a barrier. So what comes
// later already waits.
absl::Status Stream::Wait(const Event& event) {
  if (event.queue_->device().context() == device().context()) return absl::OkStatus();
  return Invalid("the event is of another Device than the stream; call its Synchronize instead");
}

absl::Status Stream::Synchronize() {
  WK_RETURN_IF_ERROR(queue_->CheckSubmits());
  WK_RETURN_IF_ERROR(queue_->WaitFor(queue_->serial()));
  return queue_->TakeFault();
}

}  // namespace wavekiln
