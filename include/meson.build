# libtumble as others see it: the headers, and libraries that export only what those declare.

install_subdir('tumble', install_dir: get_option('includedir'))

shared_tumble = shared_library(
  'tumble',
  link_whole: core_library,
  soversion: 1, # It rises whenever a struct's layout or a function's signature changes.
  install: true,
  kwargs: exporting,
)

foreach name, arguments : importers
  executable(name, kwargs: arguments)
endforeach

static_tumble = shared_tumble
if has_static_library
  # In an archive even hidden names would clash with the caller's own. So its objects are first
  # joined into one, in which those names can be made local. That goes for the C++ templates in the
  # Draco adapter too, which a linker would otherwise try to share with the caller's.
  joined = custom_target(
    input: core_library,
    output: 'joined.o',
    command: [
      [cc.cmd_array(), '-r', '-nostdlib', '-Wl,--force-group-allocation', '-o', '@OUTPUT@'],
      ['-Wl,--whole-archive', '@INPUT@'],
    ],
  )
  sealed = custom_target(
    input: joined,
    output: 'tumble.o',
    command: [find_program('objcopy'), '-w', '--keep-global-symbol=tumble_*', '@INPUT@', '@OUTPUT@'],
  )
  static_tumble = static_library('tumble', sealed, dependencies: library_dependencies, install: true)
endif

import('pkgconfig').generate(
  shared_tumble,
  description: 'Draws 3D models without a GPU',
  libraries: bare_libraries,
  libraries_private: library_dependencies,
)

meson.override_dependency(
  'tumble',
  declare_dependency(
    link_with: get_option('default_library') == 'static' ? static_tumble : shared_tumble,
    include_directories: '.',
  ),
)
