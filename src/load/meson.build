library_sources += files(
  'chunks.c',
  'column.c',
  'number.c',
  'reader.c',
  'source.c',
)
