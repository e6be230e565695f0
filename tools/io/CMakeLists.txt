pkg_check_modules(WAVEKILN_MEDIA REQUIRED IMPORTED_TARGET sndfile cairo)

wavekiln_layer(io NO_INSTALL SOURCES audio.cc canvas.cc integer_text.cc plot.cc)
target_link_libraries(wavekiln_io PUBLIC wavekiln_graph
  PRIVATE PkgConfig::WAVEKILN_MEDIA PkgConfig::WAVEKILN_GMP)
