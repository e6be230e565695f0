find_path(WAVEKILN_VKFFT_INCLUDE vkFFT.h PATH_SUFFIXES vkFFT VkFFT REQUIRED)
find_path(WAVEKILN_GLSLANG_INCLUDE glslang_c_interface.h PATH_SUFFIXES glslang/Include REQUIRED)

wavekiln_layer(runtime
  SOURCES
    device.cc device_tensor.cc enqueuer.cc executable.cc executable_cache.cc host_runner.cc interop.cc
    loaded_plan.cc placement.cc plan.cc stream.cc work_queue.cc
    schedule/access.cc schedule/barriers.cc schedule/fft_routing.cc schedule/fusion.cc
    schedule/geometry.cc schedule/memory.cc schedule/ntt_passes.cc schedule/ports.cc
    schedule/row_geometry.cc schedule/schedule.cc schedule/spectrum.cc
    stream/block.cc stream/block_runner.cc stream/blockwise.cc stream/driver.cc stream/folds.cc
    stream/live.cc stream/needs.cc stream/partition.cc stream/passes.cc stream/spool.cc
    stream/sweep.cc
    codegen/butterfly.cc codegen/emitter.cc codegen/fold_kernels.cc codegen/functions.cc
    codegen/glsl.cc codegen/kernels.cc codegen/row_kernel.cc codegen/shader.cc
    vulkan/adapter.cc vulkan/buffer.cc vulkan/capture.cc vulkan/commands.cc vulkan/context.cc
    vulkan/disk_cache.cc vulkan/glslang.cc vulkan/handle.cc vulkan/instance.cc vulkan/launch.cc
    vulkan/pipeline.cc vulkan/pipeline_store.cc vulkan/vkfft.cc
  PUBLIC_HEADERS
    device.h device_limits.h device_tensor.h executable.h interop.h placement.h plan.h stream.h)
install(FILES stream/blockwise.h stream/live.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/wavekiln/runtime/stream)
target_link_libraries(wavekiln_runtime
  PUBLIC wavekiln_graph Vulkan::Vulkan
  PRIVATE wavekiln_shaders PkgConfig::WAVEKILN_GLSLANG ${WAVEKILN_GLSLANG_LIMITS} Threads::Threads)
# Vulkan's structures are meant to be named by their first member and otherwise left zero.
target_compile_options(wavekiln_runtime PRIVATE -Wno-missing-field-initializers)

# VkFFT is one very large header, which only writes shaders: optimizing it gains nothing.
add_library(wavekiln_vkfft_headers INTERFACE)
target_include_directories(wavekiln_vkfft_headers SYSTEM INTERFACE ${WAVEKILN_VKFFT_INCLUDE}
                           ${WAVEKILN_GLSLANG_INCLUDE})
target_link_libraries(wavekiln_runtime PRIVATE $<BUILD_INTERFACE:wavekiln_vkfft_headers>)
set_source_files_properties(vulkan/vkfft.cc PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all")
