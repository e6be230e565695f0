# wavekiln_layer(NAME SOURCES ... [PUBLIC_HEADERS ...]) makes the static library wavekiln_NAME of
# the current folder. Its headers appear as "wavekiln/FOLDER/..." only to targets that link it, so a
# layer cannot include one that it may not. PUBLIC_HEADERS are installed; the others are internal.
# A COLD layer has no inner loops, and is optimized less so that it builds sooner.
function(wavekiln_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_INSTALL;COLD" "" "SOURCES;PUBLIC_HEADERS")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(root ${PROJECT_BINARY_DIR}/include/${name})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/wavekiln/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/wavekiln/${folder} SYMBOLIC)

  add_library(wavekiln_${name} STATIC ${arg_SOURCES})
  target_include_directories(wavekiln_${name} PUBLIC $<BUILD_INTERFACE:${root}>)
  target_compile_features(wavekiln_${name} PUBLIC cxx_std_20)
  if(WAVEKILN_QUICK)
    target_compile_options(wavekiln_${name} PRIVATE -O0 -w
      "$<$<CXX_COMPILER_ID:GNU>:-ffold-simple-inlines;--param=ggc-min-heapsize=1048576>")
    if(name STREQUAL graph)
      target_precompile_headers(wavekiln_graph PRIVATE <algorithm> <chrono> <cmath> <complex>
        <filesystem> <functional> <map> <memory> <mutex> <set> <span> <thread> <variant> <vector>
        <absl/container/flat_hash_map.h> <absl/status/statusor.h> <absl/strings/str_format.h>
        graph.h op_call.h program.h)
    else()
      target_precompile_headers(wavekiln_${name} REUSE_FROM wavekiln_graph)
    endif()
  elseif(arg_COLD)
    target_compile_options(wavekiln_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  if(NOT arg_NO_INSTALL)
    set_target_properties(wavekiln_${name} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS wavekiln_${name} EXPORT wavekiln)
    install(FILES ${arg_PUBLIC_HEADERS} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/wavekiln/${folder})
  endif()
endfunction()
