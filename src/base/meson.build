library_sources += files(
  'arena.c',
  'error.c',
  'key_table.c',
  'list.c',
  'sort.c',
  'string_list.c',
  'text.c',
  'version.c',
)
