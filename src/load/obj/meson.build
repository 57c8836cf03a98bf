library_sources += files(
  'geometry.c',
  'mtl.c',
  'mtl_parse.c',
  'obj.c',
  'parse.c',
)
