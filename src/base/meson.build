library_sources += files(
  'error.c',
  'memory.c',
  'path.c',
  'pool.c',
  'sort.c',
  'string_list.c',
  'text.c',
)
