library_sources += files(
  'quaternion.c',
)
