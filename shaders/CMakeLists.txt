wavekiln_layer(shaders SOURCES shaders.cc)
wavekiln_embed(wavekiln_shaders shader_files.inc
  cascade.comp cascade_carries.comp common.glsl complex.glsl double.glsl float.glsl integer.glsl
  lanes.glsl loop.comp map.comp math.glsl partials.glsl reduce.comp row.comp row_accumulate.comp row_ends.glsl
  row_kept.glsl row_means.glsl row_stage.glsl row_tile.glsl scan.comp tile.comp tile_staging.glsl
  each_of_line.comp merge.comp scatter.comp transpose.comp turns.glsl)
