# What the library links. The installed package includes this file too.

find_package(absl REQUIRED)
find_package(Threads REQUIRED)
find_package(Vulkan REQUIRED)
find_package(PkgConfig REQUIRED)

pkg_check_modules(WAVEKILN_VECTORS REQUIRED IMPORTED_TARGET libhwy libhwy-contrib sleef)

# Debian 12's CMake package for glslang names files that it does not ship, so use pkg-config.
pkg_check_modules(WAVEKILN_GLSLANG REQUIRED IMPORTED_TARGET spirv glslang)
find_library(WAVEKILN_GLSLANG_LIMITS glslang-default-resource-limits REQUIRED
             HINTS ${WAVEKILN_GLSLANG_LIBRARY_DIRS})
