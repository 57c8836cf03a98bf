program_sources += files(
  'arguments.c',
  'command.c',
  'options.c',
  'parse.c',
  'settings.c',
)
