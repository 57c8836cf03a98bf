library_sources += files(
  'framing.c',
  'motion.c',
  'orientation.c',
  'pinhole.c',
  'projection.c',
  'subject.c',
)
