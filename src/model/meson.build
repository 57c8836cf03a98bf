library_sources += files(
  'scene.c',
)
