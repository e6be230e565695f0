pkg_check_modules(WAVEKILN_MEDIA REQUIRED IMPORTED_TARGET sndfile cairo libpng libtiff-4>=4.5)

wavekiln_layer(io NO_INSTALL
  SOURCES audio.cc canvas.cc csv.cc integer_text.cc pixels.cc plot.cc png.cc tiff.cc wav.cc)
target_link_libraries(wavekiln_io PUBLIC wavekiln_graph
  PRIVATE PkgConfig::WAVEKILN_MEDIA PkgConfig::WAVEKILN_GMP)
