find_package(GTest REQUIRED)
pkg_check_modules(WAVEKILN_FFTW REQUIRED IMPORTED_TARGET fftw3)
include(GoogleTest)

wavekiln_layer(test_support NO_INSTALL COLD SOURCES support.cc oracle.cc)
target_link_libraries(wavekiln_test_support
  PUBLIC wavekiln wavekiln_graphs GTest::gmock_main PRIVATE PkgConfig::WAVEKILN_FFTW)

add_executable(wavekiln_tests
  graph/compose_test.cc graph/files_test.cc graph/graph_file_test.cc graph/graph_test.cc
  graph/index_test.cc graph/modular_test.cc graph/rewrites_test.cc
  ops/builders_test.cc ops/fft_test.cc ops/products_test.cc
  runtime/api/eager_test.cc runtime/api/fft_plan_test.cc runtime/api/image_test.cc
  runtime/interop_test.cc runtime/placement_test.cc runtime/stream_test.cc
  runtime/cache_test.cc runtime/executable_test.cc runtime/random_graph_test.cc
  runtime/random_rows_test.cc runtime/row_kernel_test.cc runtime/schedule_test.cc
  runtime/loop_test.cc runtime/stream/blocks_test.cc runtime/stream/live_test.cc
  runtime/vkfft_traps_test.cc
  runtime/endurance_test.cc runtime/faults_test.cc runtime/faulty_vulkan.cc
  runtime/kernels_test.cc runtime/vulkan/driver_test.cc runtime/vulkan/tune_test.cc
  runtime/cpu/device_test.cc runtime/cpu/loops_test.cc runtime/cpu/shapes_test.cc)
target_link_libraries(wavekiln_tests PRIVATE wavekiln_test_support PkgConfig::WAVEKILN_GMP)
target_compile_options(wavekiln_tests PRIVATE -O0)  # They build faster than they run.
gtest_discover_tests(wavekiln_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_FILTER "-Cpu*"
                     PROPERTIES ENVIRONMENT WAVEKILN_DEVICE=vulkan)

add_test(NAME least_limits COMMAND wavekiln_tests --gtest_filter=BlockwiseTest.ACascade*)
set_tests_properties(least_limits PROPERTIES ENVIRONMENT "WAVEKILN_DEVICE=vulkan;WAVEKILN_LIMITS=minimum")

# A discrete GPU gets other plans than lavapipe's own, and its data is staged.
add_test(NAME gpu_limits COMMAND wavekiln_tests
         --gtest_filter=KernelsTest.*:*RandomRowsTest*:StreamTest.*:*Placement*:ExecutableTest.*:FaultsTest.*:LiveTest.TwoFilters*:LoopTest.*)
set_tests_properties(gpu_limits PROPERTIES COST 60 ENVIRONMENT
                     "WAVEKILN_DEVICE=vulkan;WAVEKILN_LIMITS=amd;GALLIVM_PERF=nopt")

# The suites run again on the CPU, with more seeds, but for those that are about Vulkan itself.
add_executable(wavekiln_each_cpu each_cpu.cc)
target_link_libraries(wavekiln_each_cpu PRIVATE wavekiln_runtime)
set(about_vulkan CacheTest.* DeviceTest.* FaultsTest.* InteropTest.* RandomRowsReachTest.*
    ValidationTest.* VkFftCodeTest.* Vulkan*)
list(JOIN about_vulkan ":" about_vulkan)
set(on_cpu --gtest_brief=1 --gtest_filter=-CpuForkTest.*:${about_vulkan})
if(CMAKE_CROSSCOMPILING)
  # An emulator is slow, so these have the usual seeds, and run side by side.
  foreach(shard RANGE 7)
    add_test(NAME cpu/library/${shard} COMMAND wavekiln_tests ${on_cpu})
    set_tests_properties(cpu/library/${shard} PROPERTIES ENVIRONMENT
                         "WAVEKILN_DEVICE=cpu;GTEST_TOTAL_SHARDS=8;GTEST_SHARD_INDEX=${shard}")
  endforeach()
else()
  # One instruction set is enough for those that are about planning.
  set(planning "Blockwise*:*LiveTest.*:FusionTest.*:GraphFileTest.*:LimitsTest.*")
  add_test(NAME cpu/library COMMAND wavekiln_each_cpu $<TARGET_FILE:wavekiln_tests> ${on_cpu}:${planning})
  add_test(NAME cpu/library/planning COMMAND wavekiln_tests --gtest_brief=1 --gtest_filter=${planning})
  set_tests_properties(cpu/library cpu/library/planning PROPERTIES COST 60 ENVIRONMENT
                       "WAVEKILN_DEVICE=cpu;WAVEKILN_TEST_ROUNDS=3")
endif()
add_test(NAME cpu/fork COMMAND wavekiln_tests --gtest_filter=CpuForkTest.*)

add_executable(wavekiln_sweep sweep.cc)
target_link_libraries(wavekiln_sweep PRIVATE wavekiln_test_support)
target_compile_options(wavekiln_sweep PRIVATE -O0)
add_test(NAME cpu/sweep COMMAND wavekiln_sweep /dev/null)
set_tests_properties(cpu/sweep PROPERTIES COST 60 ENVIRONMENT "WAVEKILN_DEVICE=cpu;WAVEKILN_TEST_LONGEST=524288")

# A locale with a decimal comma, made here so that the system's locales need not change.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
add_custom_command(OUTPUT ${locales}/de_DE/LC_NUMERIC
  COMMAND ${CMAKE_COMMAND} -E make_directory ${locales}
  COMMAND localedef -i de_DE -f ISO-8859-1 ${locales}/de_DE)
target_sources(wavekiln_tests PRIVATE ${locales}/de_DE/LC_NUMERIC)
set_source_files_properties(runtime/vkfft_traps_test.cc
  PROPERTIES COMPILE_DEFINITIONS WAVEKILN_TEST_LOCALES="${locales}")

add_subdirectory(compat)
target_link_libraries(wavekiln_compat PRIVATE wavekiln::c)
add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check ${PROJECT_BINARY_DIR})
set_tests_properties(package PROPERTIES ENVIRONMENT
  "CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=$<$<CONFIG:Debug>:${CMAKE_CXX_FLAGS_DEBUG}>")

# These drive the program, and compare its files with NumPy and SciPy.
if(WAVEKILN_BUILD_CLI)
  pkg_check_modules(WAVEKILN_SOAPY REQUIRED IMPORTED_TARGET SoapySDR)
  add_library(wavekiln_replay MODULE tools/replay_radio.cc)
  target_link_libraries(wavekiln_replay PRIVATE PkgConfig::WAVEKILN_SOAPY)
  target_compile_options(wavekiln_replay PRIVATE -O0)
  set_target_properties(wavekiln_replay PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/radios)

  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
  list(TRANSFORM files REPLACE "\\.py$" "")
  if(CMAKE_CXX_FLAGS_DEBUG MATCHES "-fsanitize=address")
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libasan.so
                    OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
  foreach(file ${files})
    set(pytest ${WAVEKILN_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider tests/${file}.py)
    set(each "")
    if(file MATCHES "^ops/|selftest")
      set(each wavekiln_each_cpu)
    endif()
    set(on_cpu cpu/${file})
    add_test(NAME ${on_cpu} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND ${each} ${pytest} -m "not vulkan")
    file(STRINGS ${file}.py is_for_cpu REGEX "^pytestmark = pytest.mark.cpu")
    set(on_vulkan "")
    if(NOT is_for_cpu)
      set(on_vulkan ${file})
      add_test(NAME ${on_vulkan} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND ${pytest} -m "not cpu")
    endif()
    set_tests_properties(${on_vulkan} ${on_cpu} PROPERTIES COST 30 ENVIRONMENT
      "WAVEKILN_PROGRAM=$<TARGET_FILE:wavekiln_cli>;PYTHONPATH=${PROJECT_BINARY_DIR}/python")
    set_property(TEST ${on_vulkan} APPEND PROPERTY ENVIRONMENT WAVEKILN_DEVICE=vulkan)
    set_property(TEST ${on_cpu} APPEND PROPERTY ENVIRONMENT WAVEKILN_DEVICE=cpu)
    # These have many shaders and little data, so lavapipe's optimizer would take most of their time.
    if(file MATCHES "^(ops|compat|import)/|selftest|multiply")
      set_property(TEST ${on_vulkan} APPEND PROPERTY ENVIRONMENT GALLIVM_PERF=nopt)
    endif()
    # Python is not built with ASan, and does not free all that it holds when it ends.
    if(asan AND file MATCHES "^(python|compat|ops)/|test_c$|manual")
      set_property(TEST ${on_vulkan} ${on_cpu} APPEND PROPERTY ENVIRONMENT
                   "LD_PRELOAD=${asan}:libstdc++.so.6" ASAN_OPTIONS=detect_leaks=0)
    endif()
  endforeach()

  # Only the preset "fuzz" can link it. It takes just these of the jobs, since the runtime is very slow to build with that.
  set(openers arrangement.cc fitting.cc inputs.cc)
  list(TRANSFORM openers PREPEND ${PROJECT_SOURCE_DIR}/tools/jobs/)
  add_executable(wavekiln_fuzz EXCLUDE_FROM_ALL fuzz/readers.cc ${openers})
  target_include_directories(wavekiln_fuzz PRIVATE ${PROJECT_BINARY_DIR}/include/jobs)
  target_link_libraries(wavekiln_fuzz PRIVATE wavekiln_import wavekiln_io -fsanitize=fuzzer)

  # This checks that the comparison runs and agrees. It judges no time.
  set(compare ${WAVEKILN_TEST_PYTHON} -B ${PROJECT_SOURCE_DIR}/tools/bench/compare.py
      ${PROJECT_BINARY_DIR} --runs 1 --points 8192)
  add_test(NAME bench/peers COMMAND ${compare} --device vulkan --only whole)
  add_test(NAME cpu/bench/peers COMMAND ${compare} --device cpu)
  if(asan)
    set_tests_properties(cpu/bench/peers PROPERTIES ENVIRONMENT
                         "LD_PRELOAD=${asan}:libstdc++.so.6;ASAN_OPTIONS=detect_leaks=0")
  endif()
  set_tests_properties(bench/peers PROPERTIES COST 30 ENVIRONMENT
    "XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR};GALLIVM_PERF=nopt")

  set(bundled wavekiln_cli wavekiln_bench wavekiln_tests)
  list(TRANSFORM bundled REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE programs)
  add_custom_target(bundle VERBATIM DEPENDS ${bundled}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_BINARY_DIR}/bundle "-DPROGRAMS=${programs}"
            "-DLIBRARY_FOLDERS=${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES}" -DLOCALES=${locales}
            -DBENCH=${PROJECT_SOURCE_DIR}/tools/bench -DSTRIP=${CMAKE_STRIP}
            -P ${PROJECT_SOURCE_DIR}/cmake/Bundle.cmake)
endif()
