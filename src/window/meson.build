program_sources += files(
  'display.c',
  'window.c',
)
