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

if expat.found() and not get_option('e57').disabled()
  features += 'e57'
  library_sources += files('e57.c')
  library_arguments += '-DHAVE_E57'
endif
