#include "wavekiln/runtime/vulkan/glsl/shader.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "wavekiln/graph/status.h"
#include "wavekiln/runtime/vulkan/glsl/spelling.h"
#include "wavekiln/shaders/shaders.h"

namespace wavekiln::vulkan {

size_t ShaderWriter::SlotOf(const DraftStep::Buffer& buffer) const {
  return std::ranges::find(buffers_, buffer.contents, &DraftStep::Buffer::contents) -
         buffers_.begin();
}

std::string ShaderWriter::BindAs(const DraftStep::Buffer& buffer, const std::string& element) {
  const size_t slot = SlotOf(buffer);
  if (slot == buffers_.size()) {
    buffers_.push_back(buffer);
    arrays_.push_back({element, false});
  }
  (buffer.is_written ? buffers_[slot].is_written : arrays_[slot].is_read) = true;
  return absl::StrCat("b", slot);
}

std::string ShaderWriter::Bind(const DraftStep::Buffer& buffer, DType dtype) {
  status_.Update(CheckStorage(dtype, limits_));
  const int bits = 8 * SizeOf(PartOf(dtype));
  if (bits < 32) extensions_.insert(absl::StrCat("GL_EXT_shader_", bits, "bit_storage"));
  Use(dtype);
  return BindAs(buffer, StorageType(dtype));
}

std::string ShaderWriter::BindWide(const DraftStep::Buffer& buffer, DType dtype) {
  const std::string name = Bind(buffer, dtype);
  arrays_[SlotOf(buffer)].is_wide = true;
  return "w" + name;
}

void ShaderWriter::UseShuffles() {
  extensions_.insert("GL_KHR_shader_subgroup_shuffle");
  shuffles_ = true;
}

std::string ShaderWriter::BindPartials(const DraftStep::Partials& partials, bool is_written,
                                       const std::string& element) {
  return BindAs({partials, is_written}, element);
}

std::string ShaderWriter::BindCoherent(const DraftStep::Partials& partials) {
  BindPartials(partials, false);
  arrays_[SlotOf({partials, true})].is_coherent = true;
  return BindPartials(partials, true);
}

std::string ShaderWriter::Use(DType dtype) {
  status_.Update(CheckArithmetic(dtype, limits_));
  if (SizeOf(PartOf(dtype)) == 8 && !IsFloating(dtype)) {
    extensions_.insert("GL_EXT_shader_explicit_arithmetic_types_int64");
  }
  if (IsFloating(dtype)) float_bits_.insert(8 * SizeOf(PartOf(dtype)));
  return RegisterType(dtype);
}

std::string ShaderWriter::Text(const Index& index) {
  if (index.Magnitude() > std::numeric_limits<int32_t>::max()) {
    status_.Update(PastLimit("it indexes ", index.Magnitude(), " elements; the limit is 2^31 - 1"));
  }
  return GlslIndex(index);
}

void ShaderWriter::Define(absl::string_view name, int64_t value) {
  Define(name, absl::StrCat(value));
}

void ShaderWriter::Define(absl::string_view name, absl::string_view value) {
  absl::StrAppend(&declarations_, "#define ", name, " ", value, "\n");
}

void ShaderWriter::Declare(absl::string_view text) { absl::StrAppend(&declarations_, text); }

void ShaderWriter::Append(absl::string_view code) { absl::StrAppend(&code_, "\n", code); }

// Without these, a driver may assume that no value is NaN or infinite.
std::string ShaderWriter::ExecutionModes() const {
  std::string text;
  for (const int bits : float_bits_) {
    if (!(bits == 32 ? limits_.keeps_nan32 : limits_.keeps_nan64)) continue;
    // The capability and the mode SignedZeroInfNanPreserve.
    absl::StrAppend(&text, "spirv_execution_mode(extensions = [\"SPV_KHR_float_controls\"], ",
                    "capabilities = [4466], 4461, ", bits, ");\n");
  }
  return text.empty() ? "" : "#extension GL_EXT_spirv_intrinsics : require\n" + text;
}

std::string ShaderWriter::Preamble() const {
  std::string text = "#version 450\n";
  for (const std::string& extension : extensions_)
    absl::StrAppend(&text, "#extension ", extension, " : require\n");
  absl::StrAppend(&text, ExecutionModes(), "\n", declarations_, "\n");
  for (size_t slot = 0; slot < buffers_.size(); ++slot) {
    const char* access = !buffers_[slot].is_written  ? "readonly "
                         : arrays_[slot].is_coherent ? "coherent "
                         : arrays_[slot].is_read     ? ""
                                                     : "writeonly ";
    absl::SubstituteAndAppend(&text,
                              "layout(binding = $0, std430) restrict $1buffer B$0 { $2 b$0[]; };\n",
                              slot, access, arrays_[slot].element);
    if (arrays_[slot].is_wide) {
      absl::SubstituteAndAppend(
          &text, "layout(binding = $0, std430) restrict $1buffer W$0 { uvec4 wb$0[]; };\n", slot,
          access);
    }
  }
  absl::StrAppend(&text, "\n", ShaderFile("common.glsl"));
  if (math_types_.empty()) return text;

  text += ShaderFile("turns.glsl");
  for (const auto& [type, dtype] : math_types_) {
    if (IsFloating(dtype)) {
      text += ShaderFile(type + ".glsl") +
              absl::StrReplaceAll(ShaderFile("math.glsl"), {{"$real", type}});
    } else {
      text += absl::StrReplaceAll(ShaderFile("integer.glsl"),
                                  {{"$int", type}, {"$bits", SizeOf(dtype) == 8 ? "64" : "32"}});
    }
  }
  return text;
}

absl::StatusOr<DraftStep> ShaderWriter::Finish(std::string kind, std::string detail,
                                               Plan::Dispatch dispatch, int64_t groups) && {
  WK_RETURN_IF_ERROR(status_);
  dispatch.groups_y = std::clamp(CeilDiv(dispatch.work, limits_.max_work),
                                 CeilDiv(groups, limits_.max_groups), groups);
  dispatch.groups_x = CeilDiv(groups, dispatch.groups_y);
  const auto check = [](absl::string_view what, int64_t needed, int64_t limit) {
    if (needed <= limit) return absl::OkStatus();
    return PastLimit("its kernel needs ", needed, " ", what, ", but the limit of this device is ",
                     limit);
  };
  WK_RETURN_IF_ERROR(check("storage buffers", std::ssize(buffers_), limits_.max_bindings));
  WK_RETURN_IF_ERROR(check("bytes of shared memory", dispatch.shared_bytes, limits_.shared_bytes));
  WK_RETURN_IF_ERROR(
      check("loop iterations", dispatch.loop_iterations, limits_.max_loop_iterations));
  Define("THREADS", dispatch.threads);
  Define("SHUFFLES", shuffles_ ? 1 : 0);
  dispatch.needs_full_subgroups = shuffles_;
  dispatch.glsl = Preamble() + code_;
  return DraftStep{{std::move(kind), std::move(detail), {}, std::move(dispatch)},
                   std::move(buffers_)};
}

}  // namespace wavekiln::vulkan
