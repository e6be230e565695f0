# wavekiln_embed(TARGET OUTPUT FILE...) writes OUTPUT for TARGET's sources to include. It holds
# {"name", "text"}, for each FILE, and is rewritten when one changes.
function(wavekiln_embed target output)
  set(entries "")
  foreach(name IN LISTS ARGN)
    file(READ ${CMAKE_CURRENT_SOURCE_DIR}/${name} text)
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name})
  endforeach()
  file(CONFIGURE OUTPUT ${output} CONTENT "@entries@" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
