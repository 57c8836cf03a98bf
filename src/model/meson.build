library_sources += files(
  'build.c',
  'file_frame.c',
  'flatten.c',
  'geometry.c',
  'geometry_build.c',
  'mipmap.c',
  'model.c',
  'pack.c',
  'pose.c',
  'scene.c',
  'section.c',
  'texture.c',
)
