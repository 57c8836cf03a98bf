library_sources += files(
  'camera.c',
  'framing.c',
  'subject.c',
  'vantage.c',
  'viewpoint.c',
)
