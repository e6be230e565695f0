find_package(Protobuf REQUIRED)
find_library(WAVEKILN_ONNX_PROTO onnx_proto REQUIRED)
protobuf_generate_cpp(graphdef_sources graphdef_headers graphdef.proto)

wavekiln_layer(import COLD
  SOURCES
    arrays.cc call.cc gather.cc graphdef_reader.cc model.cc network.cc onnx_activations.cc
    onnx_layers.cc onnx_ops.cc onnx_reader.cc onnx_recurrent.cc onnx_signal.cc
    pairs.cc sketch.cc tensorflow_ops.cc translate.cc ${graphdef_sources}
  PUBLIC_HEADERS model.h)
add_library(wavekiln::import ALIAS wavekiln_import)
target_include_directories(wavekiln_import SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(wavekiln_import PRIVATE ONNX_NAMESPACE=onnx ONNX_ML=1)
target_link_libraries(wavekiln_import
  PUBLIC wavekiln_ops PRIVATE ${WAVEKILN_ONNX_PROTO} ${Protobuf_LIBRARIES})
target_include_directories(wavekiln_import INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_source_files_properties(${graphdef_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
