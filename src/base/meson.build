library_sources += files(
  'error.c',
  'memory.c',
  'pool.c',
  'string_list.c',
)
