library_sources += files(
  'binary.c',
  'header.c',
  'off.c',
  'ply.c',
  'records.c',
  'text.c',
)
