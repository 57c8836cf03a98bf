library_sources += files(
  'arrays.c',
  'finder.c',
  'fold.c',
  'instances.c',
  'load.c',
  'merge.c',
  'reader.c',
  'repair.c',
  'source.c',
)

subdir('text')
subdir('image')
subdir('obj')
subdir('stl')
subdir('ply')
subdir('3mf')
subdir('assimp')
subdir('gltf')
