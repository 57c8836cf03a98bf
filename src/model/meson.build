library_sources += files(
  'build.c',
  'mipmap.c',
  'model.c',
  'pack.c',
  'scene.c',
  'section.c',
  'texture.c',
)
