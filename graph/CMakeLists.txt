find_package(nlohmann_json 3.11 REQUIRED)

wavekiln_layer(graph
  SOURCES
    attr.cc binder.cc compose.cc dtype.cc evaluator.cc expr.cc files.cc graph.cc graph_load.cc
    graph_save.cc halves.cc host.cc host_fft.cc host_memory.cc index.cc json_text.cc loop_op.cc loops.cc
    lower.cc modular.cc
    npy.cc op.cc op_call.cc opcode.cc open_file.cc program.cc region.cc rewrites.cc residues.cc
    scalar.cc scatters.cc shape.cc signature.cc spelling.cc step.cc system.cc tensor.cc term_math.cc timeline.cc value.cc
    verify.cc views.cc wide.cc
  PUBLIC_HEADERS
    attr.h compose.h dtype.h graph.h graph_file.h host.h modular.h npy.h op.h region.h shape.h
    signature.h tensor.h)
target_link_libraries(wavekiln_graph
  PUBLIC absl::statusor absl::strings absl::str_format absl::flat_hash_map absl::flat_hash_set
  PRIVATE Threads::Threads ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
