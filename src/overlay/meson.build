program_sources += files(
  'guides.c',
  'icon.c',
  'overlay.c',
  'pane.c',
  'segment.c',
)

sdl_ttf = dependency('SDL2_ttf', include_type: 'system', required: get_option('text'))
fontconfig = dependency('fontconfig', include_type: 'system', required: get_option('text'))
has_text = sdl_ttf.found() and fontconfig.found()
if has_text
  features += 'text'
  program_sources += files('font.c')
  program_dependencies += [sdl_ttf.partial_dependency(compile_args: true, includes: true), fontconfig]
  program_arguments += '-DSDL_TTF_SONAME="libSDL2_ttf-2.0.so.0"'
else
  program_sources += files('font_absent.c')
endif
