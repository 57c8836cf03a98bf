library_sources += files(
  'camera.c',
  'framing.c',
  'subject.c',
  'viewpoint.c',
)
