wavekiln_layer(jobs NO_INSTALL COLD SOURCES arrangement.cc descriptions.cc fitting.cc inputs.cc job.cc
               quantities.cc)
target_link_libraries(wavekiln_jobs PUBLIC wavekiln wavekiln_graphs wavekiln_import wavekiln_io)
target_compile_definitions(wavekiln_jobs PUBLIC WAVEKILN_VERSION="${PROJECT_VERSION}")
