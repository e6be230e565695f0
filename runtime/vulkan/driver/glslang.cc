#include "wavekiln/runtime/vulkan/driver/glslang.h"

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>
#include <glslang/build_info.h>

#include <memory>
#include <mutex>

#include "wavekiln/graph/status.h"

namespace wavekiln::vulkan {

void StartGlslang() {
  static std::once_flag started;
  std::call_once(started, glslang_initialize_process);
}

std::string GlslangVersion() {
  return absl::StrCat(GLSLANG_VERSION_MAJOR, ".", GLSLANG_VERSION_MINOR, ".",
                      GLSLANG_VERSION_PATCH);
}

absl::StatusOr<std::string> CompileGlsl(const std::string& source) {
  StartGlslang();
  glslang_input_t input{};
  input.language = GLSLANG_SOURCE_GLSL;
  input.stage = GLSLANG_STAGE_COMPUTE;
  input.client = GLSLANG_CLIENT_VULKAN;
  input.client_version = GLSLANG_TARGET_VULKAN_1_1;
  input.target_language = GLSLANG_TARGET_SPV;
  input.target_language_version = GLSLANG_TARGET_SPV_1_3;
  input.code = source.c_str();
  input.default_version = 450;
  input.default_profile = GLSLANG_NO_PROFILE;
  input.resource = glslang_default_resource();

  const std::unique_ptr<glslang_shader_t, void (*)(glslang_shader_t*)> shader(
      glslang_shader_create(&input), glslang_shader_delete);
  if (glslang_shader_preprocess(shader.get(), &input) == 0 ||
      glslang_shader_parse(shader.get(), &input) == 0) {
    return Bug("a generated shader does not compile: ", glslang_shader_get_info_log(shader.get()));
  }
  const std::unique_ptr<glslang_program_t, void (*)(glslang_program_t*)> program(
      glslang_program_create(), glslang_program_delete);
  glslang_program_add_shader(program.get(), shader.get());
  if (glslang_program_link(program.get(),
                           GLSLANG_MSG_SPV_RULES_BIT | GLSLANG_MSG_VULKAN_RULES_BIT) == 0) {
    return Bug("a generated shader does not link: ", glslang_program_get_info_log(program.get()));
  }
  glslang_program_SPIRV_generate(program.get(), input.stage);
  return std::string(reinterpret_cast<const char*>(glslang_program_SPIRV_get_ptr(program.get())),
                     glslang_program_SPIRV_get_size(program.get()) * sizeof(uint32_t));
}

}  // namespace wavekiln::vulkan
