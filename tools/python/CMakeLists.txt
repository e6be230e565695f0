find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

pybind11_add_module(_core NO_EXTRAS blocks.cc core.cc dlpack.cc graphs.cc runs.cc)
target_link_libraries(_core PRIVATE wavekiln_jobs wavekiln_vulkan_on_demand)
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O1>)
# Other modules in the process have their own Abseil, glslang and protobuf.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  install(TARGETS _core DESTINATION wavekiln COMPONENT python)
  install(TARGETS wavekiln_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
else()
  # With build/python on PYTHONPATH, the package runs from its sources.
  set(package ${PROJECT_BINARY_DIR}/python/wavekiln)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/wavekiln wavekiln/*.py*)
  foreach(name ${sources})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/wavekiln/${name} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
