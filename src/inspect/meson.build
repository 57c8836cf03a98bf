library_sources += files(
  'check.c',
  'compare.c',
  'names.c',
  'parts.c',
  'pick.c',
  'removed.c',
)
