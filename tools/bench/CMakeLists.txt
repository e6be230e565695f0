wavekiln_layer(bench_jobs NO_INSTALL COLD SOURCES bare_vkfft.cc fft_jobs.cc fusion_jobs.cc
  ntt_jobs.cc overhead_jobs.cc signal_jobs.cc timing.cc)
target_link_libraries(wavekiln_bench_jobs
  PUBLIC wavekiln PRIVATE wavekiln_graphs wavekiln_vkfft_headers Vulkan::Vulkan
  PkgConfig::WAVEKILN_GMP)
set_source_files_properties(bare_vkfft.cc PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all")

add_executable(wavekiln_bench main.cc)
target_link_libraries(wavekiln_bench PRIVATE wavekiln_bench_jobs CLI11::CLI11)
target_compile_options(wavekiln_bench PRIVATE -O0)  # It has no work of its own.
set_target_properties(wavekiln_bench PROPERTIES OUTPUT_NAME wavekiln-bench
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_package(nlohmann_json 3.11 REQUIRED)
add_executable(wavekiln_compiled compiled.cc)
# It asks the loader itself for functions, since a preloaded layer exports some of the same names.
target_link_libraries(wavekiln_compiled PRIVATE wavekiln wavekiln_vulkan_on_demand nlohmann_json::nlohmann_json)
target_compile_options(wavekiln_compiled PRIVATE -O0 -Wno-missing-field-initializers)
set_target_properties(wavekiln_compiled PROPERTIES OUTPUT_NAME wavekiln-compiled
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# This checks that the jobs run and agree. It judges no time.
add_test(NAME bench/quick COMMAND wavekiln_bench --quick vulkan)
add_test(NAME cpu/bench/quick COMMAND wavekiln_bench --quick cpu)
set_tests_properties(bench/quick cpu/bench/quick PROPERTIES ENVIRONMENT
                     "WAVEKILN_VALIDATE=1;XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}")

pkg_check_modules(WAVEKILN_VOLK IMPORTED_TARGET volk)
if(WAVEKILN_VOLK_FOUND)
  add_library(wavekiln_volk_fir MODULE volk_fir.cc)
  target_link_libraries(wavekiln_volk_fir PRIVATE PkgConfig::WAVEKILN_VOLK)
  set_target_properties(wavekiln_volk_fir PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
