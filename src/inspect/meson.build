library_sources += files(
  'check.c',
  'pick.c',
)
