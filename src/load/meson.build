library_sources += files(
  'arrays.c',
  'chunks.c',
  'column.c',
  'finder.c',
  'fold.c',
  'image.c',
  'image_png.c',
  'image_sdl.c',
  'image_set.c',
  'library_set.c',
  'load.c',
  'merge.c',
  'mtl.c',
  'mtl_parse.c',
  'name_table.c',
  'number.c',
  'obj.c',
  'obj_chunk.c',
  'obj_element.c',
  'obj_finish.c',
  'obj_geometry.c',
  'obj_state.c',
  'ply.c',
  'ply_binary.c',
  'ply_header.c',
  'ply_records.c',
  'ply_text.c',
  'reader.c',
  'repair.c',
  'source.c',
  'statement.c',
  'stl.c',
  'stl_binary.c',
  'stl_chunk.c',
  'stl_text.c',
  'textures.c',
)

library_dependencies += dependency('threads')

tiff = dependency('libtiff-4', required: false, include_type: 'system')
if tiff.found()
  library_arguments += '-DHAVE_TIFF'
  library_dependencies += tiff
endif

assimp = dependency('assimp', required: get_option('assimp'), include_type: 'system')
if assimp.found()
  features += 'assimp'
  library_sources += files(
    'assimp.c',
    'assimp_files.c',
    'assimp_geometry.c',
    'assimp_material.c',
    'gltf_mend.c',
    'rehearsal.c',
  )
  library_arguments += '-DHAVE_ASSIMP'
  library_dependencies += [assimp, cjson]
endif
