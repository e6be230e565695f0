// Any ops, at once, on device tensors.

#ifndef WAVEKILN_RUNTIME_API_COMPUTE_H_
#define WAVEKILN_RUNTIME_API_COMPUTE_H_

#include <complex>
#include <concepts>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "wavekiln/graph/graph.h"
#include "wavekiln/runtime/stream.h"

namespace wavekiln {

// An operand of an eager call. Values from the host are passed at run time, so a new one compiles
// nothing.
class Source {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  // A DeviceTensor or an Image.
  template <std::convertible_to<DeviceTensor> T>
  Source(const T& tensor) : value_(static_cast<const DeviceTensor&>(tensor)) {}
  // Of up to 64 KiB, such as a value for each channel.
  Source(Tensor small) : value_(std::move(small)) {}
  // A number takes the element type of the call's first tensor, or its real part, if it fits.
  template <typename T>
  requires std::is_arithmetic_v<T> Source(T number) : value_(Attr(number)) {}
  template <typename T>
  Source(std::complex<T> z) : value_(Attr(std::vector<T>{z.real(), z.imag()})) {}
  template <typename T>
  Source(ComplexInteger<T> z) : value_(*Tensor::From(std::vector{z}, {})) {}
  // NOLINTEND(google-explicit-constructor)

  // Each is null unless the source is of that kind.
  const DeviceTensor* on_device() const { return std::get_if<DeviceTensor>(&value_); }
  const Tensor* on_host() const { return std::get_if<Tensor>(&value_); }
  const Attr* number() const { return std::get_if<Attr>(&value_); }

 private:
  std::variant<DeviceTensor, Tensor, Attr> value_;
};

// An operand of the graph that a call builds, with its type.
struct Typed : Operand {
  TensorType type;
};

using Recipe =
    absl::FunctionRef<std::vector<Operand>(Graph& graph, const std::vector<Typed>& sources)>;

// Puts on the stream the fused graph that `recipe` builds, from the sources to the targets. Each
// result must have its target's type. Targets may have strides, and may be or overlap sources.
//
// The device keeps the executables of the latest 256 graphs, with their scratch. So a call compiles
// and allocates nothing if one before it built the same graph for tensors that lie alike.
absl::Status Compute(Stream& stream, const std::vector<Source>& sources,
                     const std::vector<DeviceTensor>& targets, Recipe recipe);

// The same for one source and one target.
absl::Status Compute(Stream& stream, const DeviceTensor& source, const DeviceTensor& target,
                     absl::FunctionRef<Operand(Operand)> recipe);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_API_COMPUTE_H_
