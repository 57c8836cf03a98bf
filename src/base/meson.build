library_sources += files(
  'array.c',
  'error.c',
  'list.c',
  'name_table.c',
  'sort.c',
  'string_list.c',
  'text.c',
  'version.c',
)
