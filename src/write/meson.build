program_sources += files(
  'animation.c',
  'decimal.c',
  'formats.c',
  'json.c',
  'mp4.c',
  'npy.c',
  'output.c',
  'png.c',
)
program_dependencies += [cjson, loaded_libraries]

giflib = cc.find_library('gif', has_headers: 'gif_lib.h', required: get_option('gif'))
if giflib.found()
  features += 'gif'
  program_sources += files('gif.c')
  program_dependencies += giflib
else
  program_sources += files('gif_absent.c')
endif
