program_sources += files(
  'analysis.c',
  'annotations.c',
  'compose.c',
  'findings.c',
  'legend.c',
  'picture.c',
  'ruler.c',
  'stage.c',
  'units.c',
)
