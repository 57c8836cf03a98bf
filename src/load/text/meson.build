library_sources += files(
  '../mesh_builder.c',
  'base64.c',
  'chunks.c',
  'json.c',
  'number.c',
  'number_array.c',
  'statement.c',
)
