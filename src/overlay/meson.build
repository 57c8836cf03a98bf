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
  soname = run_command(loaded_name, 'SDL2_ttf', sdl_ttf.get_variable('libdir'), cc.cmd_array(), check: true).stdout()
  program_arguments += '-DSDL_TTF_SONAME="@0@"'.format(soname)
else
  program_sources += files('font_absent.c')
endif
