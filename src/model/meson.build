library_sources += files(
  'build.c',
  'model.c',
  'pack.c',
  'scene.c',
  'section.c',
  'texture.c',
)
