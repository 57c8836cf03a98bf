program_sources += files(
  'guides.c',
  'icon.c',
  'overlay.c',
  'pane.c',
  'segment.c',
)

sdl_ttf = dependency('SDL2_ttf', include_type: 'system', required: get_option('text'))
has_text = sdl_ttf.found() and font_dependency.found()
if has_text
  features += 'text'
  program_sources += files('font.c') + font_sources
  program_dependencies += [sdl_ttf.partial_dependency(compile_args: true, includes: true), font_dependency]
  soname = run_command(loaded_name, 'SDL2_ttf', sdl_ttf.get_variable('libdir'), cc.cmd_array(), check: true).stdout()
  program_arguments += '-DSDL_TTF_SONAME="@0@"'.format(soname)
else
  program_sources += files('font_absent.c')
endif
