library_sources += files(
  'cloud.c',
  'las.c',
  'pcd.c',
  'xyz.c',
)

lzf = dependency('liblzf', required: get_option('lzf'), include_type: 'system')
if lzf.found()
  features += 'lzf'
  library_arguments += '-DHAVE_LZF'
  library_dependencies += lzf
endif
