wavekiln_layer(jobs NO_INSTALL COLD SOURCES descriptions.cc inputs.cc job.cc)
target_link_libraries(wavekiln_jobs PUBLIC wavekiln wavekiln_graphs wavekiln_import wavekiln_io)
target_compile_definitions(wavekiln_jobs PUBLIC WAVEKILN_VERSION="${PROJECT_VERSION}")
