library_sources += files(
  'binary.c',
  'chunk.c',
  'colors.c',
  'stl.c',
  'text.c',
)
