library_sources += files(
  'fan.c',
  'mesh.c',
  'normals.c',
  'weld.c',
  'partition.c',
)
