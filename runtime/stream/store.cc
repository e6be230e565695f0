#include "wavekiln/runtime/stream/store.h"

#include <algorithm>
#include <cstring>

#include "wavekiln/graph/host_memory.h"
#include "wavekiln/graph/status.h"

namespace wavekiln {

int64_t Store::BytesFor(const TensorType& type, const Region& kept) {
  int64_t reach = 0;
  for (int axis = 0; axis < type.rank(); ++axis)
    reach = reach * type.shape[axis] + kept.shape[axis] - 1;
  return kept.elements() > 0 ? (reach + 1) * SizeOf(type.dtype) : 0;
}

absl::StatusOr<std::shared_ptr<Store>> Store::Create(const TensorType& type, const Region& kept,
                                                     int64_t room) {
  const std::shared_ptr<Store> store(new Store(type, kept));
  for (int axis = 0; axis < type.rank(); ++axis)
    store->start_ = store->start_ * type.shape[axis] + kept.start[axis] * SizeOf(type.dtype);
  store->end_ = store->start_ + BytesFor(type, kept);
  room = std::clamp<int64_t>(room, 0, store->end_ - store->start_);
  store->file_start_ = store->start_ + room;
  store->memory_ = AllocateHostBytes(room, Contents::kUnset);
  if (store->memory_ == nullptr) return PastLimit("the host has no room for ", FormatBytes(room));
  if (store->file_start_ < store->end_) {
    WK_ASSIGN_OR_RETURN(store->file_, OpenFile::Scratch());
  }
  return store;
}

TensorSource Store::SourceOf(const std::shared_ptr<Store>& store) {
  return TensorSource::Flat(store->type_, std::bind_front(&Store::ReadAt, store));
}

absl::Status Store::Write(const Region& region, const Tensor& block) {
  const int width = SizeOf(type_.dtype);
  absl::Status status;
  ForEachRun(Overlap(region, kept_), region, Region::Whole(type_.shape),
             [&](int64_t from, int64_t to, int64_t count) {
               if (status.ok())
                 status = WriteAt(to * width, block.bytes().subspan(from * width, count * width));
             });
  return status;
}

absl::Status Store::WriteAt(int64_t offset, std::span<const std::byte> bytes) {
  const int64_t held = std::clamp<int64_t>(file_start_ - offset, 0, std::ssize(bytes));
  if (held > 0) std::memcpy(memory_.get() + (offset - start_), bytes.data(), held);
  if (held == std::ssize(bytes)) return absl::OkStatus();
  return file_->WriteAt(offset + held - file_start_, bytes.subspan(held));
}

absl::Status Store::ReadAt(int64_t offset, std::span<std::byte> bytes) const {
  const auto between = [&](int64_t start, int64_t end) {
    const int64_t first = std::clamp<int64_t>(start - offset, 0, std::ssize(bytes));
    const int64_t last = std::clamp<int64_t>(end - offset, 0, std::ssize(bytes));
    return std::pair(offset + first - start, bytes.subspan(first, last - first));
  };
  if (const auto [at, held] = between(start_, file_start_); !held.empty())
    std::memcpy(held.data(), memory_.get() + at, held.size());
  const auto [at, filed] = between(file_start_, end_);
  return filed.empty() ? absl::OkStatus() : file_->ReadAt(at, filed);
}

}  // namespace wavekiln
