#include "wavekiln/shaders/shaders.h"

#include <initializer_list>
#include <utility>

namespace wavekiln {

std::string ShaderFile(const std::string& name) {
  for (const auto& [file, text] : std::initializer_list<std::pair<const char*, const char*>>{
#include "shader_files.inc"
       }) {
    if (name == file) return text;
  }
  return "#error " + name + " is not embedded\n";
}

}  // namespace wavekiln
