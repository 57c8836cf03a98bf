library_sources += files(
  'affine.c',
  'quaternion.c',
)
