cmake_minimum_required(VERSION 3.25)
project(wavekiln VERSION 0.1.0 DESCRIPTION "A signal-processing graph runtime for any GPU"
        LANGUAGES C CXX)

option(WAVEKILN_BUILD_CLI "Build the program (needs the packages in tools/setup)" ${PROJECT_IS_TOP_LEVEL})
option(WAVEKILN_BUILD_IMPORT "Build the ONNX and TensorFlow importers even without the program" OFF)
option(WAVEKILN_BUILD_TESTS "Build the tests, examples and benchmark" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# Most of a file's time goes to the same headers and templates, so several are compiled as one.
option(CMAKE_UNITY_BUILD "Compile each target's files in batches" ${PROJECT_IS_TOP_LEVEL})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 18)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Layer.cmake)
include(cmake/Embed.cmake)

add_subdirectory(graph)
add_subdirectory(ops)
add_subdirectory(shaders)
add_subdirectory(runtime)
add_subdirectory(runtime/api)
include(cmake/Package.cmake)

if(WAVEKILN_BUILD_TESTS)
  enable_testing()
endif()
add_subdirectory(tools)
if(WAVEKILN_BUILD_TESTS)
  add_subdirectory(tests)
endif()
