library_sources += files(
  'mtl.c',
  'obj.c',
  'parse.c',
)
