library_sources += files(
  'stl.c',
  'text.c',
)
