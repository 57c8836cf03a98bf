library_sources += files(
  'chunks.c',
  'number.c',
  'statement.c',
)
