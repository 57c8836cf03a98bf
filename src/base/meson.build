library_sources += files(
  'error.c',
  'list.c',
  'name_table.c',
  'sort.c',
  'string_list.c',
  'text.c',
  'version.c',
)
