set(families
  arithmetic bitwise constant convolution estimation feedback fft iir layout matmul mel metrics modular
  multirate ntt products reduction rounding scaled selection sequence spectral standard threshold
  transforms window)
list(TRANSFORM families APPEND .cc OUTPUT_VARIABLE sources)
list(TRANSFORM families APPEND .h OUTPUT_VARIABLE headers)
wavekiln_layer(ops COLD SOURCES ${sources} interpolation.cc signal_parts.cc timelines.cc
               PUBLIC_HEADERS ${headers})
target_link_libraries(wavekiln_ops PUBLIC wavekiln_graph)
