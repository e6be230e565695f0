# The README's program is one of them.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md)
file(READ ${PROJECT_SOURCE_DIR}/README.md readme)
string(REGEX MATCH "```cpp\n([^`]*)```" block "${readme}")
set(program "${CMAKE_MATCH_1}")
file(CONFIGURE OUTPUT readme.cc CONTENT "@program@" @ONLY)

# Each example checks its own result, and runs as a test. The gallery runs the last, on its picture.
foreach(file from_c.c from_clfft.cc from_npp.cc own_vulkan.cc power_spectrum.cc saved_graph.cc
             ${CMAKE_CURRENT_BINARY_DIR}/readme.cc phase_retrieval.cc)
  cmake_path(GET file STEM name)
  add_executable(example_${name} ${file})
  target_link_libraries(example_${name} PRIVATE $<IF:$<STREQUAL:${name},from_c>,wavekiln::c,wavekiln::wavekiln> m)
  target_compile_options(example_${name} PRIVATE -O0)
  set_target_properties(example_${name} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF UNITY_BUILD OFF)
  if(name STREQUAL phase_retrieval)
    break()
  endif()
  add_test(NAME examples/${name} COMMAND example_${name})
  set_tests_properties(examples/${name} PROPERTIES ENVIRONMENT
    "WAVEKILN_DEVICE=vulkan;WAVEKILN_VALIDATE=1;XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}")
  if(NOT name STREQUAL own_vulkan)
    add_test(NAME cpu/examples/${name} COMMAND example_${name})
    set_tests_properties(cpu/examples/${name} PROPERTIES ENVIRONMENT
                         "WAVEKILN_DEVICE=cpu;WAVEKILN_VALIDATE=1")
  endif()
endforeach()
target_compile_options(example_own_vulkan PRIVATE -Wno-missing-field-initializers)
set_target_properties(example_phase_retrieval PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
