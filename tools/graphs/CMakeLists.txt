wavekiln_layer(graphs NO_INSTALL SOURCES builtin.cc)
wavekiln_embed(wavekiln_graphs graph_files.inc logmel.json spectrogram.json)
target_link_libraries(wavekiln_graphs PUBLIC wavekiln_ops)
