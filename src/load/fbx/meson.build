library_sources += files(
  'curves.c',
  'deformers.c',
  'document.c',
  'fbx.c',
  'materials.c',
  'nodes.c',
  'polygons.c',
  'tree.c',
)
