find_package(nlohmann_json 3.11 REQUIRED)
pkg_check_modules(WAVEKILN_MEDIA REQUIRED IMPORTED_TARGET sndfile cairo libarchive libpng libtiff-4>=4.5)

wavekiln_layer(io NO_INSTALL
  SOURCES audio.cc canvas.cc csv.cc integer_text.cc pixels.cc plot.cc png.cc samples.cc sigmf.cc
          thumbnail.cc tiff.cc wav.cc)
target_link_libraries(wavekiln_io PUBLIC wavekiln_graph
  PRIVATE PkgConfig::WAVEKILN_MEDIA PkgConfig::WAVEKILN_GMP nlohmann_json::nlohmann_json)
# Decoding keeps pace with the kernels only if its loops are vectorized.
set_source_files_properties(samples.cc PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3> SKIP_UNITY_BUILD_INCLUSION ON)
