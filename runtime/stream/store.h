// A tensor of known shape that waits to be read.

#ifndef WAVEKILN_RUNTIME_STREAM_STORE_H_
#define WAVEKILN_RUNTIME_STREAM_STORE_H_

#include <memory>

#include "wavekiln/graph/open_file.h"
#include "wavekiln/graph/region.h"

namespace wavekiln {

// It lies in the order of its elements, the first in memory and the rest in a temporary file.
class Store {
 public:
  // It keeps what is written to `kept`, and takes at most `room` bytes of memory.
  static absl::StatusOr<std::shared_ptr<Store>> Create(const TensorType& type, const Region& kept,
                                                       int64_t room);
  // The room that spares it the file.
  static int64_t BytesFor(const TensorType& type, const Region& kept);
  // What was not kept has any value.
  static TensorSource SourceOf(const std::shared_ptr<Store>& store);

  absl::Status Write(const Region& region, const Tensor& block);

 private:
  Store(TensorType type, Region kept) : type_(std::move(type)), kept_(std::move(kept)) {}
  absl::Status ReadAt(int64_t offset, std::span<std::byte> bytes) const;
  absl::Status WriteAt(int64_t offset, std::span<const std::byte> bytes);

  TensorType type_;
  Region kept_;
  // Offsets in the whole tensor.
  int64_t start_ = 0;
  int64_t file_start_ = 0;
  int64_t end_ = 0;
  std::shared_ptr<std::byte> memory_;
  std::shared_ptr<OpenFile> file_;
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_STREAM_STORE_H_
