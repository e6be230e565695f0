wavekiln_layer(ops
  SOURCES arithmetic.cc bitwise.cc constant.cc fft.cc layout.cc matmul.cc metrics.cc
    modular.cc ntt.cc products.cc reduction.cc
          scaled.cc spectral.cc standard.cc threshold.cc window.cc
  PUBLIC_HEADERS arithmetic.h bitwise.h constant.h fft.h layout.h matmul.h metrics.h
    modular.h ntt.h products.h reduction.h
                 scaled.h spectral.h standard.h threshold.h window.h)
target_link_libraries(wavekiln_ops PUBLIC wavekiln_graph)
