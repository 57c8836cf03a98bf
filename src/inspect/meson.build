library_sources += files(
  'check.c',
  'compare.c',
  'describe.c',
  'locate.c',
  'names.c',
  'outline.c',
  'paint_defects.c',
  'pick.c',
  'stand_in.c',
)
