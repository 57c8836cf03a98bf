program_sources += files(
  'arguments.c',
  'command.c',
  'look_rules.c',
  'option_rules.c',
  'option_text.c',
  'option_types.c',
  'options.c',
  'parse.c',
  'part_glob.c',
  'settings.c',
  'settings_camera.c',
  'shell.c',
)
