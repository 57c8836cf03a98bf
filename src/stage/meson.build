program_sources += files(
  'analysis.c',
  'annotations.c',
  'compose.c',
  'picture.c',
  'stage.c',
  'units.c',
  'walker.c',
)
