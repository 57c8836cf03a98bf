library_sources += files(
  'decode.c',
  'encoded.c',
  'header.c',
  'image.c',
  'masking.c',
  'png.c',
  'prepare.c',
  'sdl.c',
  'set.c',
  'textures.c',
  'tga.c',
)

tiff = dependency('libtiff-4', required: false, include_type: 'system')
if tiff.found()
  library_arguments += '-DHAVE_TIFF'
  library_dependencies += tiff
endif

turbojpeg = dependency('libturbojpeg', required: get_option('jpeg'), include_type: 'system')
if turbojpeg.found()
  features += 'jpeg'
  library_sources += files('jpeg.c')
  library_arguments += '-DHAVE_JPEG'
  library_dependencies += turbojpeg
endif

deflate = dependency('libdeflate', required: get_option('deflate'), include_type: 'system')
if deflate.found()
  features += 'deflate'
  library_sources += files('png_fast.c')
  library_arguments += '-DHAVE_DEFLATE'
  library_dependencies += deflate
endif
