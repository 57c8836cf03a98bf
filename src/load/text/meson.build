library_sources += files(
  'base64.c',
  'chunks.c',
  'json.c',
  'number.c',
  'number_array.c',
  'statement.c',
)
