library_sources += files(
  '../mesh_builder.c',
  'chunks.c',
  'number.c',
  'number_array.c',
  'statement.c',
)
