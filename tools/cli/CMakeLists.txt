find_package(nlohmann_json 3.11 REQUIRED)

wavekiln_layer(commands NO_INSTALL COLD
  SOURCES
    axes.cc bench.cc convert.cc devices.cc explain.cc guard.cc listings.cc multiply.cc outputs.cc
    pipe.cc placed_outputs.cc reference.cc run.cc run_many.cc sample_outputs.cc terminal.cc
    selftest.cc selftest_cases.cc timeline.cc tune.cc verify.cc)
target_link_libraries(wavekiln_commands PUBLIC wavekiln_jobs PRIVATE nlohmann_json::nlohmann_json)

add_executable(wavekiln_cli main.cc)
target_link_libraries(wavekiln_cli PRIVATE wavekiln_commands wavekiln_vulkan_on_demand CLI11::CLI11)
target_compile_options(wavekiln_cli PRIVATE -O0)  # It only parses the command line.
set_target_properties(wavekiln_cli PROPERTIES OUTPUT_NAME wavekiln
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS wavekiln_cli)
