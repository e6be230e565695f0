// Between DLPack's tensors and ours.

#ifndef WAVEKILN_RUNTIME_API_DLPACK_H_
#define WAVEKILN_RUNTIME_API_DLPACK_H_

#include <dlpack/dlpack.h>

#include "wavekiln/graph/tensor.h"

namespace wavekiln {

// Dense, in the host's memory, and with no data. It points into the type.
DLTensor DlpackOf(const TensorType& type);
// The same with data, whose owner its deleter lets go of.
DLManagedTensor* ExportDlpack(TensorType type, void* data, std::shared_ptr<const void> owner);

absl::StatusOr<TensorType> TypeOfDlpack(const DLTensor& tensor);

// The elements of a tensor in the host's memory, which must outlive this.
class DlpackElements {
 public:
  static absl::StatusOr<DlpackElements> Of(const DLTensor& tensor);

  const TensorType& type() const { return type_; }
  // Null, unless they are dense and aligned.
  std::byte* dense() const;
  bool Overlaps(const DlpackElements& other) const;

  Tensor Copy() const;
  void Assign(const Tensor& source) const;

 private:
  DlpackElements(TensorType type, std::byte* first, Shape strides)
      : type_(std::move(type)), first_(first), strides_(std::move(strides)) {}
  std::pair<intptr_t, intptr_t> Span() const;
  // With each run of neighbours, in order, and its bytes.
  template <typename Visit>
  void ForEachRun(int axis, std::byte* first, const Visit& visit) const;

  TensorType type_;
  std::byte* first_;
  Shape strides_;  // In elements.
};

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_API_DLPACK_H_
