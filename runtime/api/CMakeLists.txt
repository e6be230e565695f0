wavekiln_layer(api COLD
  SOURCES compute.cc eager.cc fft_plan.cc image.cc
  PUBLIC_HEADERS compute.h eager.h fft_plan.h image.h)
target_link_libraries(wavekiln_api PUBLIC wavekiln_ops wavekiln_runtime)
