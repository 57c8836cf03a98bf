library_sources += files(
  'image.c',
  'png.c',
  'sdl.c',
  'set.c',
  'textures.c',
)

tiff = dependency('libtiff-4', required: false, include_type: 'system')
if tiff.found()
  library_arguments += '-DHAVE_TIFF'
  library_dependencies += tiff
endif
