find_path(WAVEKILN_DLPACK_INCLUDE dlpack/dlpack.h REQUIRED)

wavekiln_layer(api COLD
  SOURCES compute.cc dlpack.cc eager.cc fft_plan.cc image.cc
  PUBLIC_HEADERS compute.h eager.h fft_plan.h image.h)
target_link_libraries(wavekiln_api PUBLIC wavekiln_ops wavekiln_runtime)
target_include_directories(wavekiln_api SYSTEM PUBLIC $<BUILD_INTERFACE:${WAVEKILN_DLPACK_INCLUDE}>)
