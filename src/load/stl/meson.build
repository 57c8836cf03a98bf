library_sources += files(
  'binary.c',
  'chunk.c',
  'stl.c',
  'text.c',
)
