library_sources += files(
  'memory.c',
  'path.c',
  'pool.c',
)
library_dependencies += dependency('threads')
