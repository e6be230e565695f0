set(families
  arithmetic bitwise constant convolution detection einsum estimation feedback fft filter_design
  gradient iir image layout linalg matmul mel metrics modular multirate ntt nufft order products recurrent
  reduction registration rounding scaled selection sequence smoothing special spectral splines
  standard threshold tiles transforms wavelet window)
list(TRANSFORM families APPEND .cc OUTPUT_VARIABLE sources)
list(TRANSFORM families APPEND .h OUTPUT_VARIABLE headers)
set(adjoints
  adjoint_copies.cc adjoint_folds.cc adjoint_inverse.cc adjoint_lines.cc adjoint_sweep.cc
  adjoint_terms.cc adjoint_views.cc)
set(parts
  algebra.cc array_parts.cc extension.cc image_parts.cc interpolation.cc prototypes.cc signal_parts.cc
  slepian.cc timelines.cc walks.cc)
wavekiln_layer(ops COLD SOURCES ${sources} ${parts} ${adjoints} PUBLIC_HEADERS ${headers})
target_link_libraries(wavekiln_ops PUBLIC wavekiln_graph)
