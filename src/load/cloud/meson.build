library_sources += files(
  'cloud.c',
  'las.c',
  'pcd.c',
  'xyz.c',
)
library_dependencies += dependency('liblzf', include_type: 'system')
