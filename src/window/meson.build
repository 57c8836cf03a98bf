program_sources += files(
  'display.c',
  'translate.c',
  'window.c',
)
