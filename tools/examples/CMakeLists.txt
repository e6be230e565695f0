# Each example checks its own result, and runs as a test.
foreach(name from_clfft from_npp own_vulkan power_spectrum saved_graph)
  add_executable(example_${name} ${name}.cc)
  target_link_libraries(example_${name} PRIVATE wavekiln::wavekiln)
  target_compile_options(example_${name} PRIVATE -O0)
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

# The gallery runs this one, on its picture.
add_executable(example_phase_retrieval phase_retrieval.cc)
target_link_libraries(example_phase_retrieval PRIVATE wavekiln::wavekiln)
target_compile_options(example_phase_retrieval PRIVATE -O0)
set_target_properties(example_phase_retrieval PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
