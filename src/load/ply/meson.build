library_sources += files(
  'binary.c',
  'header.c',
  'ply.c',
  'records.c',
  'text.c',
)
