library_sources += files(
  'chunk.c',
  'element.c',
  'finish.c',
  'geometry.c',
  'library_set.c',
  'mtl.c',
  'mtl_names.c',
  'mtl_parse.c',
  'obj.c',
  'parse.c',
  'state.c',
)
