library_sources += files(
  'arrays.c',
  'assemble.c',
  'bake.c',
  'environment.c',
  'finder.c',
  'finish.c',
  'formats.c',
  'importer.c',
  'load.c',
  'materials.c',
  'mesh_builder.c',
  'reader.c',
  'rigging.c',
  'source.c',
  'spread.c',
)

library_dependencies += dependency('libutf8proc', include_type: 'system')

subdir('text')
subdir('image')
subdir('obj')
subdir('stl')
subdir('ply')
subdir('xml')
subdir('cloud')
subdir('splats')
subdir('zip')
subdir('3mf')
subdir('fbx')
subdir('collada')
subdir('gltf')
