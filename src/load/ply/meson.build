library_sources += files(
  'body.c',
  'header.c',
  'ply.c',
  'records.c',
  'splats.c',
)
