// Blocks that wait to be read, of one tensor whose shape is not yet known.

#ifndef WAVEKILN_RUNTIME_STREAM_SPOOL_H_
#define WAVEKILN_RUNTIME_STREAM_SPOOL_H_

#include <deque>
#include <memory>
#include <optional>

#include "wavekiln/graph/open_file.h"
#include "wavekiln/graph/region.h"

namespace wavekiln {

// It holds a few megabytes in memory, and puts the rest in a temporary file.
class Spool {
 public:
  static constexpr int64_t kUsualRoom = 8 << 20;
  explicit Spool(int64_t room = kUsualRoom) : room_(room) {}

  static TensorSource SourceOf(const TensorType& type, const std::shared_ptr<Spool>& spool);

  // Blocks do not overlap.
  absl::Status Write(const Region& region, const Tensor& block);
  // There must be a block.
  absl::StatusOr<Tensor> Read(const Region& region) const;
  // Hands over each block in turn.
  absl::Status Replay(const RegionWriter& writer) const;

  // The hull of the blocks, if there are any.
  std::optional<Region> Extent() const;
  // Forgets the first blocks, as far as they end by `position` on the last axis.
  void DropBefore(int64_t position);

 private:
  struct Block {
    Region region;
    std::optional<Tensor> held;
    int64_t offset;
  };
  absl::StatusOr<Tensor> Load(const Block& block) const;

  int64_t room_;
  DType dtype_ = DType::kFloat32;
  std::deque<Block> blocks_;
  std::shared_ptr<OpenFile> file_;
  int64_t file_bytes_ = 0;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_SPOOL_H_
