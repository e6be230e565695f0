set(families
  arithmetic bitwise constant convolution detection einsum estimation feedback fft filter_design iir
  image layout linalg matmul mel metrics modular multirate ntt nufft order products recurrent
  reduction registration rounding scaled selection sequence smoothing special spectral splines
  standard threshold tiles transforms wavelet window)
list(TRANSFORM families APPEND .cc OUTPUT_VARIABLE sources)
list(TRANSFORM families APPEND .h OUTPUT_VARIABLE headers)
set(parts
  algebra.cc array_parts.cc extension.cc image_parts.cc interpolation.cc prototypes.cc signal_parts.cc
  slepian.cc timelines.cc walks.cc)
wavekiln_layer(ops COLD SOURCES ${sources} ${parts} PUBLIC_HEADERS ${headers})
target_link_libraries(wavekiln_ops PUBLIC wavekiln_graph)
