find_package(nlohmann_json 3.11 REQUIRED)
pkg_check_modules(WAVEKILN_MEDIA REQUIRED IMPORTED_TARGET sndfile cairo libarchive libpng libtiff-4>=4.5
                  pugixml hdf5 matio mseed<=2.99)
find_library(WAVEKILN_CSV csv REQUIRED)
# Only its headers: the library is loaded when a radio is named.
find_path(WAVEKILN_SOAPY_INCLUDE SoapySDR/Device.h REQUIRED)

wavekiln_layer(io NO_INSTALL
  SOURCES
    archive.cc audio.cc byte_source.cc canvas.cc cells.cc child.cc csv.cc ffmpeg.cc hdf5_file.cc
    integer_text.cc mat.cc miniseed.cc npz.cc pixels.cc plot.cc png.cc radio.cc
    riff.cc sample_file.cc samples.cc
    sigmf.cc sigmf_notes.cc sound_library.cc stack_text.cc table.cc thumbnail.cc tiff.cc tiff_file.cc
    tiff_pages.cc tiff_writer.cc wav.cc)
target_link_libraries(wavekiln_io PUBLIC wavekiln_graph
  PRIVATE PkgConfig::WAVEKILN_MEDIA PkgConfig::WAVEKILN_GMP ${WAVEKILN_CSV} absl::time
          nlohmann_json::nlohmann_json Threads::Threads)
target_include_directories(wavekiln_io SYSTEM PRIVATE ${WAVEKILN_SOAPY_INCLUDE})
# Decoding keeps pace with the kernels only if its loops are vectorized.
set_source_files_properties(samples.cc PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3> SKIP_UNITY_BUILD_INCLUSION ON)
