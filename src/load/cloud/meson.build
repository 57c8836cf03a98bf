library_sources += files(
  'cloud.c',
  'crs.c',
  'las.c',
  'pcd.c',
  'scalars.c',
  'xyz.c',
)
library_dependencies += dependency('liblzf', include_type: 'system')
