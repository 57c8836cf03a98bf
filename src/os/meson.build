library_sources += files(
  'clock.c',
  'cores.c',
  'crash_probe.c',
  'file.c',
  'library.c',
  'memory.c',
  'path.c',
  'pool.c',
  'thread.c',
)
library_dependencies += [dependency('threads'), dependency('dl')]
