library_sources += files(
  'check.c',
  'compare.c',
  'locate.c',
  'paint_defects.c',
  'pick.c',
  'pick_public.c',
  'stand_in.c',
)
