library_sources += files(
  '../mesh_builder.c',
  'chunks.c',
  'json.c',
  'number.c',
  'number_array.c',
  'statement.c',
)
