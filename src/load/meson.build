library_sources += files(
  'arrays.c',
  'environment.c',
  'finder.c',
  'instances.c',
  'load.c',
  'materials.c',
  'merge.c',
  'normalize.c',
  'reader.c',
  'repair.c',
  'rigging.c',
  'skeleton.c',
  'source.c',
)

library_dependencies += dependency('libutf8proc', include_type: 'system')

subdir('text')
subdir('image')
subdir('obj')
subdir('stl')
subdir('ply')
subdir('cloud')
subdir('zip')
subdir('xml')
subdir('3mf')
subdir('assimp')
subdir('gltf')
