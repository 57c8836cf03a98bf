library_sources += files(
  'cloud.c',
  'las.c',
  'lzf.c',
  'pcd.c',
  'records.c',
  'rows.c',
  'scalars.c',
  'xyz.c',
)
