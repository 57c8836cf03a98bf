test(
  'render',
  executable(
    'test_render',
    'main.c',
    'oracle.c',
    'test_coverage.c',
    'test_looks.c',
    'test_oracle.c',
    'test_sameness.c',
    'world.c',
    link_args: '-Wl,--wrap=posix_memalign,--wrap=realloc,--wrap=malloc',
    dependencies: [core, test_support],
  ),
  suite: 'render',
  timeout: 900,
  verbose: true,
)
