// Includes VkFFT, 1.2.26 or 1.3, in a form that compiles and leaves the process alone.
#ifndef WAVEKILN_RUNTIME_VULKAN_VKFFT_INCLUDE_H_
#define WAVEKILN_RUNTIME_VULKAN_VKFFT_INCLUDE_H_
#pragma GCC system_header

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>

#include <clocale>
#include <cstdio>

#if !__has_include(<vkFFT/vkFFT_Structs/vkFFT_Structs.h>)
// VkFFT 1.2 fills glslang's resource limits by position, and glslang 12 has more of them. This
// takes its initializer, and hands glslang its own defaults in its place.
struct WavekilnOldGlslangResource {
  int values[93];
  glslang_limits_t limits;
  const glslang_resource_t* operator&() const { return glslang_default_resource(); }
};
#define glslang_resource_t WavekilnOldGlslangResource
#endif

// It would reset the locale of the whole process, and print. Its callers set their thread's locale.
#define setlocale(category, locale) static_cast<char*>(nullptr)
#define printf(...) static_cast<void>(0)

#define VKFFT_BACKEND 0
#include <vkFFT.h>

#undef glslang_resource_t
#undef printf
#undef setlocale

#endif  // WAVEKILN_RUNTIME_VULKAN_VKFFT_INCLUDE_H_
