program_sources += files(
  'analysis.c',
  'annotations.c',
  'compose.c',
  'stage.c',
  'units.c',
  'walker.c',
)
