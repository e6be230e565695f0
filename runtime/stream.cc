#include "wavekiln/runtime/stream.h"

#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/arguments.h"

namespace wavekiln {
namespace {

// Its pieces are contiguous on both sides.
absl::StatusOr<backend::Transfer> TransferOf(const Device& device, const void* host, int64_t pitch,
                                             const DeviceTensor& tensor) {
  const TensorType& type = tensor.type();
  WK_RETURN_IF_ERROR(CheckOn(device.backend(), tensor));
  if (host == nullptr) return Invalid("the host memory for ", ToString(type), " is null");
  const int64_t size = SizeOf(type.dtype);
  const int64_t row = type.elements() / (pitch == 0 || type.rank() == 0 ? 1 : type.shape[0]);
  if (pitch != 0 && type.rank() > 0 && pitch < row * size) {
    return Invalid("the host pitch is ", pitch, " bytes, but a row of ", ToString(type), " has ",
                   row * size);
  }

  int outer = type.rank();
  int64_t run = 1;
  while (outer > 0 && run < row &&
         (type.shape[outer - 1] == 1 || tensor.strides()[outer - 1] == run))
    run *= type.shape[--outer];
  backend::Transfer transfer = {tensor.memory(), {}, type.bytes()};
  transfer.pieces.reserve(type.elements() / run);
  for (int64_t first = 0; first < type.elements(); first += run) {
    int64_t position = 0;
    for (int64_t axis = outer - 1, rest = first / run; axis >= 0; rest /= type.shape[axis--])
      position += rest % type.shape[axis] * tensor.strides()[axis];
    transfer.pieces.push_back(
        {first / row * pitch + first % row * size, tensor.offset() + position * size, run * size});
  }
  return transfer;
}

}  // namespace

absl::StatusOr<bool> Event::IsDone() const { return queue_->HasReached(serial_); }
absl::Status Event::Synchronize() const { return queue_->WaitFor(serial_); }

Stream::Stream(const Device& device) : Stream(device, device.backend().NewQueue()) {}

Stream::~Stream() {
  if (queue_ != nullptr) Synchronize().IgnoreError();
}

absl::Status Stream::Upload(const void* source, int64_t pitch, const DeviceTensor& target) {
  if (target.elements() == 0) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(const backend::Transfer transfer, TransferOf(device_, source, pitch, target));
  if (!LayoutOf(target).IsOneToOne(target.shape())) {
    return Invalid("with the strides ", ToString(target.strides()), ", the axes of ",
                   ToString(target.type()), " run into each other");
  }
  return queue_->Upload(static_cast<const std::byte*>(source), transfer);
}

absl::Status Stream::Download(const DeviceTensor& source, void* target, int64_t pitch) {
  if (source.elements() == 0) return absl::OkStatus();
  WK_ASSIGN_OR_RETURN(backend::Transfer transfer, TransferOf(device_, target, pitch, source));
  return queue_->Download(std::move(transfer), static_cast<std::byte*>(target));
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
  Tensor target = Tensor::Uninitialized(source.type());
  // Memory that the device is done with may need no staging.
  WK_RETURN_IF_ERROR(queue_->WaitFor(queue_->serial()));
  WK_RETURN_IF_ERROR(Download(source, target.mutable_bytes().data(), 0));
  WK_RETURN_IF_ERROR(Synchronize());
  return target;
}

absl::StatusOr<Event> Stream::RecordEvent() {
  WK_RETURN_IF_ERROR(queue_->CheckSubmits());
  return Event(device_, queue_, queue_->serial());
}

// A device runs the work of all its streams in the order in which it came.
absl::Status Stream::Wait(const Event& event) {
  if (&event.device_.backend() == &device_.backend()) return absl::OkStatus();
  return Invalid("the event is of another Device than the stream; call its Synchronize instead");
}

absl::Status Stream::Synchronize() {
  WK_RETURN_IF_ERROR(queue_->CheckSubmits());
  WK_RETURN_IF_ERROR(queue_->WaitFor(queue_->serial()));
  return queue_->TakeFault();
}

}  // namespace wavekiln
