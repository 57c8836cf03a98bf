library_sources += files(
  'mesh.c',
)
