library_sources += files(
  'framing.c',
  'motion.c',
  'orientation.c',
  'projection.c',
  'subject.c',
)
