program_sources += files(
  'display.c',
  'translate.c',
  'window.c',
  'x11_scale.c',
)
