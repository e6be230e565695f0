wavekiln_layer(ops
  SOURCES arithmetic.cc constant.cc fft.cc layout.cc matmul.cc reduction.cc spectral.cc standard.cc
          window.cc
  PUBLIC_HEADERS arithmetic.h constant.h fft.h layout.h matmul.h reduction.h spectral.h standard.h
                 window.h)
target_link_libraries(wavekiln_ops PUBLIC wavekiln_graph)
