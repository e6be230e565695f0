set(include ${PROJECT_BINARY_DIR}/include/c)
file(MAKE_DIRECTORY ${include}/wavekiln)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/c.h ${include}/wavekiln/c.h SYMBOLIC)

add_library(wavekiln_c SHARED c.cc job.cc)
add_library(wavekiln::c ALIAS wavekiln_c)
target_include_directories(wavekiln_c PUBLIC $<BUILD_INTERFACE:${include}>)
target_compile_definitions(wavekiln_c PRIVATE WAVEKILN_VERSION="${PROJECT_VERSION}")
target_compile_options(wavekiln_c PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(wavekiln_c PRIVATE wavekiln wavekiln_graphs wavekiln_vulkan_on_demand)
target_link_options(wavekiln_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# The CPU's workers never end, so their code must stay.
target_link_options(wavekiln_c PRIVATE LINKER:-z,nodelete)
set_target_properties(wavekiln_c PROPERTIES OUTPUT_NAME wavekiln EXPORT_NAME c
  VERSION ${PROJECT_VERSION} SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

file(RELATIVE_PATH prefix_from_pc /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(wavekiln.pc.in wavekiln.pc @ONLY)
install(TARGETS wavekiln_c EXPORT wavekiln INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES c.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/wavekiln)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/wavekiln.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
