library_sources += files(
  'check.c',
  'locate.c',
  'pick.c',
  'pick_public.c',
)
