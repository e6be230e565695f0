// Where a call's device tensors lie, and whether they suit its plan.

#ifndef WAVEKILN_RUNTIME_ARGUMENTS_H_
#define WAVEKILN_RUNTIME_ARGUMENTS_H_

#include "wavekiln/runtime/backend/backend.h"
#include "wavekiln/runtime/device_tensor.h"

namespace wavekiln {

// These two take a tensor that is not empty.
// Its layout, counted from where its binding starts.
Layout LayoutOf(const DeviceTensor& tensor);
// Refuses a tensor of another device.
absl::Status CheckOn(const backend::Device& device, const DeviceTensor& tensor);

Placement PlacementOf(const DeviceTensorMap& inputs, const DeviceTensorMap& outputs);

// Executable::Enqueue describes the arguments.
absl::StatusOr<backend::DevicePorts> CheckedPorts(const backend::LoadedPlan& loaded,
                                                  const DeviceTensorMap& inputs,
                                                  const DeviceTensorMap& outputs,
                                                  const TensorMap& small_inputs);

}  // namespace wavekiln

#endif  // WAVEKILN_RUNTIME_ARGUMENTS_H_
