program_sources += files(
  'actions.c',
  'arguments.c',
  'axes.c',
  'command.c',
  'defects_tool.c',
  'disk.c',
  'files.c',
  'frame.c',
  'grid.c',
  'loader.c',
  'measure_tool.c',
  'motion.c',
  'option_rules.c',
  'option_text.c',
  'option_types.c',
  'options.c',
  'overlay.c',
  'pane.c',
  'panels.c',
  'part_glob.c',
  'parts_tool.c',
  'picture.c',
  'pointer.c',
  'section_tool.c',
  'segment.c',
  'settings.c',
  'settings_camera.c',
  'share.c',
  'shell.c',
  'snap.c',
  'stage.c',
  'tools.c',
  'viewer.c',
)

sdl_ttf = dependency('SDL2_ttf', include_type: 'system', required: get_option('text'))
fontconfig = dependency('fontconfig', include_type: 'system', required: get_option('text'))
has_text = sdl_ttf.found() and fontconfig.found()
if has_text
  features += 'text'
  program_sources += files('font.c')
  program_dependencies += [sdl_ttf, fontconfig]
else
  program_sources += files('font_absent.c')
endif
