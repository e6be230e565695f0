find_path(WAVEKILN_VKFFT_INCLUDE vkFFT.h PATH_SUFFIXES vkFFT VkFFT REQUIRED)
find_path(WAVEKILN_GLSLANG_INCLUDE glslang_c_interface.h PATH_SUFFIXES glslang/Include REQUIRED)

set(front
  arguments.cc backend/backend.cc backends.cc device.cc device_tensor.cc executable.cc
  executable_cache.cc interop.cc placement.cc plan.cc stream.cc tune.cc
  fuse/bluestein.cc fuse/choices.cc fuse/code.cc fuse/fft_rewrites.cc fuse/fusion.cc
  fuse/interior.cc fuse/loop_code.cc fuse/memory.cc fuse/ports.cc fuse/pull.cc fuse/roots.cc fuse/schedule.cc
  fuse/spectrum.cc fuse/strides.cc)
set(stream
  stream/block.cc stream/block_runner.cc stream/blockwise.cc stream/driver.cc stream/folds.cc
  stream/motion.cc stream/sway.cc stream/needs.cc stream/partition.cc stream/passes.cc stream/patches.cc stream/pattern.cc
  stream/spool.cc stream/sweep.cc stream/cutter.cc stream/cutter_states.cc stream/cutter_ends.cc
  stream/crew.cc stream/fetch.cc stream/itinerary.cc stream/keeper.cc stream/long_axes.cc
  stream/long_sorts.cc stream/long_transforms.cc stream/spills.cc stream/store.cc
  stream/controls.cc stream/endless.cc stream/feeds.cc stream/lane.cc stream/live.cc
  stream/live_plan.cc)
set(vulkan
  vulkan/barriers.cc vulkan/cascades.cc vulkan/target.cc vulkan/vkfft/routing.cc
  vulkan/vkfft/sizes.cc vulkan/geometry/access.cc vulkan/geometry/cascade_geometry.cc
  vulkan/geometry/geometry.cc vulkan/geometry/loop_geometry.cc
  vulkan/geometry/row_geometry.cc vulkan/geometry/tile_geometry.cc
  vulkan/glsl/butterfly.cc vulkan/glsl/cascade_kernel.cc vulkan/glsl/fold_kernels.cc
  vulkan/glsl/functions.cc vulkan/glsl/kernels.cc vulkan/glsl/loop_kernel.cc vulkan/glsl/printer.cc
  vulkan/glsl/row_functions.cc vulkan/glsl/row_kernel.cc vulkan/glsl/shader.cc
  vulkan/glsl/shuffle_kernels.cc vulkan/glsl/spelling.cc vulkan/glsl/tile_kernel.cc vulkan/glsl/words.cc
  vulkan/device.cc vulkan/enqueuer.cc vulkan/host_runner.cc vulkan/plan_objects.cc
  vulkan/work_queue.cc vulkan/vkfft/capture.cc
  vulkan/driver/adapter.cc vulkan/driver/buffer.cc vulkan/driver/commands.cc
  vulkan/driver/context.cc vulkan/driver/disk_cache.cc vulkan/driver/glslang.cc
  vulkan/driver/handle.cc vulkan/driver/instance.cc vulkan/driver/launch.cc
  vulkan/driver/pipeline.cc vulkan/driver/pipeline_store.cc vulkan/driver/profiles.cc)
set(cpu
  cpu/cascade_kernel.cc cpu/device.cc cpu/dots.cc cpu/folds.cc cpu/loaded_plan.cc
  cpu/loop_kernel.cc cpu/machine.cc cpu/map_kernel.cc cpu/patterns.cc cpu/reduce_kernel.cc cpu/routing.cc
  cpu/row_code.cc cpu/row_fft.cc cpu/row_kernel.cc cpu/scan_kernel.cc cpu/scratch.cc cpu/steps.cc
  cpu/step_code.cc cpu/target.cc cpu/threads.cc cpu/tile_code.cc cpu/tile_passes.cc cpu/tiling.cc)
set(vector
  cpu/vector/arithmetic.cc cpu/vector/loops.cc cpu/vector/moves.cc cpu/vector/products.cc
  cpu/vector/transforms.cc cpu/step_loops.cc
  cpu/scatter_kernel.cc cpu/sort_kernel.cc)

wavekiln_layer(runtime
  SOURCES ${front} ${stream} ${vulkan} vulkan/vkfft/vkfft.cc ${cpu} ${vector}
  PUBLIC_HEADERS
    device.h device_info.h device_limits.h device_tensor.h executable.h interop.h placement.h plan.h
    stream.h tune.h)
install(FILES stream/blockwise.h stream/live.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/wavekiln/runtime/stream)
set_target_properties(wavekiln_runtime PROPERTIES UNITY_BUILD_MODE GROUP)
list(APPEND front ${stream})
foreach(group front vulkan cpu)
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()
target_link_libraries(wavekiln_runtime
  PUBLIC wavekiln_graph Vulkan::Vulkan
  PRIVATE wavekiln_shaders PkgConfig::WAVEKILN_GLSLANG ${WAVEKILN_GLSLANG_LIMITS}
          PkgConfig::WAVEKILN_VECTORS Threads::Threads)
# Vulkan's structures are meant to be named by their first member and otherwise left zero.
target_compile_options(wavekiln_runtime PRIVATE -Wno-missing-field-initializers)

# Registers hold any type, and nobody reads errno or the floating-point flags.
set_source_files_properties(${vector} PROPERTIES COMPILE_OPTIONS
  "$<$<NOT:$<CONFIG:Debug>>:-O3>;-fno-strict-aliasing;-fno-math-errno;-fno-trapping-math")
# Highway's NEON counts on the instructions for AES, which we never use. GCC does not apply its
# pragma for those to implicit constructors, so they must be on from the start.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set_property(SOURCE ${vector} APPEND PROPERTY COMPILE_OPTIONS -march=armv8-a+crypto)
endif()

if(WAVEKILN_QUICK)
  set_property(SOURCE ${vector} APPEND PROPERTY COMPILE_OPTIONS -O2 -DHWY_COMPILE_ONLY_STATIC
               $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-march=native>)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/wavekiln_runtime.dir/Unity/unity_cpu_cxx.cxx
                              PROPERTIES COMPILE_OPTIONS -O1)
endif()

# VkFFT is one very large header, which only writes shaders: optimizing it gains nothing.
add_library(wavekiln_vkfft_headers INTERFACE)
target_include_directories(wavekiln_vkfft_headers SYSTEM INTERFACE ${WAVEKILN_VKFFT_INCLUDE}
                           ${WAVEKILN_GLSLANG_INCLUDE})
target_link_libraries(wavekiln_runtime PRIVATE $<BUILD_INTERFACE:wavekiln_vkfft_headers>)
set_source_files_properties(vulkan/vkfft/vkfft.cc PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all")

# A program that links this too opens Vulkan's loader only when it runs, and starts without it.
add_library(wavekiln_vulkan_on_demand OBJECT vulkan/driver/on_demand.cc)
target_link_libraries(wavekiln_vulkan_on_demand PRIVATE Vulkan::Headers wavekiln_graph)
target_link_options(wavekiln_vulkan_on_demand INTERFACE LINKER:--as-needed)
