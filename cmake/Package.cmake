# wavekiln::wavekiln, and the package that find_package(wavekiln) finds.

set(umbrella ${PROJECT_BINARY_DIR}/include/wavekiln)
file(MAKE_DIRECTORY ${umbrella}/wavekiln)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/wavekiln.h ${umbrella}/wavekiln/wavekiln.h SYMBOLIC)

add_library(wavekiln INTERFACE)
add_library(wavekiln::wavekiln ALIAS wavekiln)
target_link_libraries(wavekiln INTERFACE wavekiln_api)
target_include_directories(wavekiln INTERFACE $<BUILD_INTERFACE:${umbrella}>)

include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/wavekiln)
write_basic_package_version_file(wavekiln-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS wavekiln EXPORT wavekiln INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT wavekiln NAMESPACE wavekiln:: FILE wavekiln-targets.cmake DESTINATION ${package})
install(FILES wavekiln.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/wavekiln)
install(FILES cmake/wavekiln-config.cmake cmake/Dependencies.cmake
              ${PROJECT_BINARY_DIR}/wavekiln-config-version.cmake DESTINATION ${package})
install(FILES docs/graph.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/wavekiln)

if(PROJECT_IS_TOP_LEVEL)
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
  install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
  install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The wavekiln project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libdlpack-dev, fonts-dejavu-core")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libvulkan1, ffmpeg")
  # For C++ programs, which link the static libraries.
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS
      "libabsl-dev, libvulkan-dev, glslang-dev, spirv-tools, libhwy-dev, libsleef-dev, libonnx-dev")
  include(CPack)
endif()
