library_sources += files(
  'check.c',
  'compare.c',
  'describe.c',
  'locate.c',
  'names.c',
  'outline.c',
  'pick.c',
)
