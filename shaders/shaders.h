// The GLSL files of this folder, embedded as text.
#ifndef WAVEKILN_SHADERS_SHADERS_H_
#define WAVEKILN_SHADERS_SHADERS_H_

#include <string>

namespace wavekiln {

// A name that is not embedded gives an #error line, so that the mistake shows at once.
std::string ShaderFile(const std::string& name);

}  // namespace wavekiln

#endif  // WAVEKILN_SHADERS_SHADERS_H_
