#include "wavekiln/runtime/stream/spool.h"

#include "wavekiln/graph/status.h"

namespace wavekiln {

TensorSource Spool::SourceOf(const TensorType& type, const std::shared_ptr<Spool>& spool) {
  return {type, [spool](const Region& region) { return spool->Read(region); }};
}

absl::Status Spool::Write(const Region& region, const Tensor& block) {
  dtype_ = block.dtype();
  if (block.type().bytes() <= room_) {
    room_ -= block.type().bytes();
    blocks_.push_back({region, block, 0});
    return absl::OkStatus();
  }
  if (file_ == nullptr) {
    WK_ASSIGN_OR_RETURN(file_, OpenFile::Scratch());
  }
  WK_RETURN_IF_ERROR(file_->WriteAt(file_bytes_, block.bytes()));
  blocks_.push_back({region, std::nullopt, file_bytes_});
  file_bytes_ += block.type().bytes();
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Spool::Load(const Block& block) const {
  if (block.held) return *block.held;
  Tensor tensor(TensorType{dtype_, block.region.shape});
  WK_RETURN_IF_ERROR(file_->ReadAt(block.offset, tensor.mutable_bytes()));
  return tensor;
}

absl::StatusOr<Tensor> Spool::Read(const Region& region) const {
  Tensor result = Tensor::Uninitialized({dtype_, region.shape});
  int64_t found = 0;
  for (const Block& block : blocks_) {
    const int64_t shared = Overlap(block.region, region).elements();
    if (shared == 0) continue;
    WK_ASSIGN_OR_RETURN(const Tensor tensor, Load(block));
    CopyOverlap(tensor, block.region, result, region);
    found += shared;
  }
  if (found != region.elements()) return Bug("a block needs samples that were not kept");
  return result;
}

absl::Status Spool::Replay(const RegionWriter& writer) const {
  for (const Block& block : blocks_) {
    WK_ASSIGN_OR_RETURN(const Tensor tensor, Load(block));
    WK_RETURN_IF_ERROR(writer(block.region, tensor));
  }
  return absl::OkStatus();
}

std::optional<Region> Spool::Extent() const {
  std::optional<Region> extent;
  for (const Block& block : blocks_) extent = Hull(extent.value_or(block.region), block.region);
  return extent;
}

void Spool::DropBefore(int64_t position) {
  for (; !blocks_.empty() && blocks_[0].region.end(blocks_[0].region.rank() - 1) <= position;
       blocks_.pop_front()) {
    if (blocks_[0].held) room_ += blocks_[0].held->type().bytes();
  }
}

}  // namespace wavekiln
