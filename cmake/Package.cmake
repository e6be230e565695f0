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
