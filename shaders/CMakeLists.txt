wavekiln_layer(shaders SOURCES shaders.cc)
wavekiln_embed(wavekiln_shaders shader_files.inc
  common.glsl complex.glsl double.glsl float.glsl integer.glsl lanes.glsl map.comp math.glsl
  partials.glsl reduce.comp row.comp row_ends.glsl row_stage.glsl row_tile.glsl scan.comp
  turns.glsl)
