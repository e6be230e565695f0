// One compute shader, and what it binds.
#ifndef WAVEKILN_RUNTIME_VULKAN_GLSL_SHADER_H_
#define WAVEKILN_RUNTIME_VULKAN_GLSL_SHADER_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "wavekiln/runtime/fuse/target.h"

namespace wavekiln::vulkan {

// Collects a shader's text, and notes what it needs of the device.
class ShaderWriter {
 public:
  explicit ShaderWriter(const DeviceLimits& limits) : limits_(limits) {}

  const DeviceLimits& limits() const { return limits_; }

  // Each gives the name of an array.
  std::string Bind(const DraftStep::Buffer& buffer, DType dtype);
  // The same buffer as an array of uvec4.
  std::string BindWide(const DraftStep::Buffer& buffer, DType dtype);
  std::string BindPartials(const DraftStep::Partials& partials, bool is_written,
                           const std::string& element = "Totals");
  // The same to read and write, where the threads of a workgroup see each other's writes.
  std::string BindCoherent(const DraftStep::Partials& partials);

  // The register type.
  std::string Use(DType dtype);
  void UseMathLibrary(DType dtype) { math_types_.emplace(Use(dtype), dtype); }
  // The workgroup's size must be a multiple of the device's shuffle width.
  void UseShuffles();
  // Checks that the index fits an int, and gives its text.
  std::string Text(const Index& index);

  void Define(absl::string_view name, int64_t value);
  void Define(absl::string_view name, absl::string_view value);
  // Declarations come before the buffers, and code after them.
  void Declare(absl::string_view text);
  void Append(absl::string_view code);

  // `dispatch` has all but its text and its grid, which is made to hold `groups`.
  absl::StatusOr<DraftStep> Finish(std::string kind, std::string detail, Plan::Dispatch dispatch,
                                   int64_t groups) &&;

 private:
  size_t SlotOf(const DraftStep::Buffer& buffer) const;
  std::string BindAs(const DraftStep::Buffer& buffer, const std::string& element);
  std::string ExecutionModes() const;
  std::string Preamble() const;

  const DeviceLimits& limits_;
  struct Declaration {
    std::string element;
    bool is_read;
    bool is_wide = false;
    bool is_coherent = false;
  };
  std::vector<DraftStep::Buffer> buffers_;
  std::vector<Declaration> arrays_;  // One for each buffer.
  std::set<std::string> extensions_ = {"GL_EXT_control_flow_attributes"};
  std::map<std::string, DType> math_types_;  // By register type.
  std::set<int> float_bits_;
  bool shuffles_ = false;
  std::string declarations_;
  std::string code_;
  absl::Status status_;
};

}  // namespace wavekiln::vulkan

#endif  // WAVEKILN_RUNTIME_VULKAN_GLSL_SHADER_H_
