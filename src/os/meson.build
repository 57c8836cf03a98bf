library_sources += files(
  'crash_probe.c',
  'memory.c',
  'path.c',
  'pool.c',
)
library_dependencies += dependency('threads')
