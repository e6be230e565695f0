# An outside project, which knows wavekiln only as an installed package.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(wavekiln 0.1 REQUIRED)
add_executable(consumer ../../tools/examples/power_spectrum.cc)
target_link_libraries(consumer PRIVATE wavekiln::wavekiln)
