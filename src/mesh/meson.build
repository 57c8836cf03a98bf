library_sources += files(
  'edges.c',
  'corners.c',
  'fan.c',
  'loops.c',
  'mesh.c',
  'normals.c',
  'topology.c',
  'weld.c',
  'partition.c',
)
