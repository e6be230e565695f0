// How dtypes, constants, opcodes and indices are spelt in GLSL.
#ifndef WAVEKILN_RUNTIME_VULKAN_GLSL_SPELLING_H_
#define WAVEKILN_RUNTIME_VULKAN_GLSL_SPELLING_H_

#include <string>

#include "absl/status/status.h"
#include "wavekiln/graph/index.h"
#include "wavekiln/graph/opcode.h"
#include "wavekiln/runtime/device_limits.h"

namespace wavekiln::vulkan {

// In a register, types of 8 and 16 bits are widened to 32.
std::string RegisterType(DType dtype);
std::string StorageType(DType dtype);

// Floats are written as bit patterns, so that no digit is lost and no locale matters.
std::string GlslLiteral(Scalar value, DType dtype);

// For any but a leaf or a cast. $0 to $2 are the operands and $3 is the result's type. Functions
// named wk_* are in math.glsl.
absl::string_view GlslPattern(Opcode opcode);

// It calls quot() and rem() of common.glsl, and reads a variable "v<id>" for each id.
std::string GlslIndex(const Index& index);

// `value` wrapped to the range of a real dtype that is narrower than its register.
std::string Narrowed(const std::string& value, DType dtype);

// A real value as another real dtype, before it is narrowed.
std::string Converted(const std::string& value, DType from, DType to);

// Between a register and an element of a buffer.
std::string FromStorage(const std::string& element, DType dtype);
std::string ToStorage(const std::string& value, DType dtype);

// These name the feature that the device lacks.
absl::Status CheckArithmetic(DType dtype, const DeviceLimits& limits);
absl::Status CheckStorage(DType dtype, const DeviceLimits& limits);

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_GLSL_SPELLING_H_
