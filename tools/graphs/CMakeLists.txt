wavekiln_layer(graphs NO_INSTALL SOURCES builtin.cc)
wavekiln_embed(wavekiln_graphs graph_files.inc
  channelize.json deconvolve.json fbank.json fm.json fm_stereo.json gps.json logmel.json mfcc.json psd.json
  qpsk.json range_doppler.json register.json register3d.json spectrogram.json waterfall.json)
target_link_libraries(wavekiln_graphs PUBLIC wavekiln_ops)
