# An outside project, which knows wavekiln only as an installed package.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(wavekiln 0.1 REQUIRED)
add_executable(consumer ../../tools/examples/power_spectrum.cc)
target_link_libraries(consumer PRIVATE wavekiln::wavekiln)

# No installed header may need one that is not, and each has a program in tests/compat.
cmake_path(SET include NORMALIZE ${CMAKE_PREFIX_PATH}/include)
file(GLOB_RECURSE headers RELATIVE ${include}/wavekiln ${include}/*.h)
foreach(header ${headers})
  target_compile_options(consumer PRIVATE --include=wavekiln/${header})
  string(REGEX REPLACE "h$" cc program ${header})
  if(NOT EXISTS ${PROJECT_SOURCE_DIR}/../compat/${program})
    message(SEND_ERROR "${header} is public, so it needs tests/compat/${program}")
  endif()
endforeach()
if(TARGET wavekiln::import)
  target_link_libraries(consumer PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,wavekiln::import>)
endif()
