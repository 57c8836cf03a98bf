executable('window_frame', 'window_frame.c', dependencies: [program, sdl])
executable('library', 'library.c', dependencies: program)

# The command on simulated cores, for cores.py.
executable(
  'tumble-simulated',
  'simulated_pool.c',
  cli_sources,
  sample,
  c_args: cli_arguments,
  link_args: '-Wl,--wrap=clock_seconds',
  dependencies: program,
  build_by_default: false,
)

# Each importer's library on its own, for importers.py.
foreach feature : ['laz', 'step', 'usd']
  if feature in recipes
    executable(
      feature + '_alone',
      feature + '_alone.cpp',
      dependencies: recipes[feature][1],
      build_rpath: recipes[feature][2],
      build_by_default: false,
    )
  endif
endforeach

# The program that ./dev bench compares tumble with.
if add_languages('cpp', required: false, native: false)
  llvmpipe_dependencies = [
    dependency('cglm', required: false),
    dependency('egl', required: false),
    dependency('opengl', required: false),
    dependency('SDL2_image', required: false),
    dependency('tinyobjloader', required: false),
    meson.get_compiler('cpp').find_library('meshoptimizer', required: false),
  ]
  has_llvmpipe = true
  foreach needed : llvmpipe_dependencies
    has_llvmpipe = has_llvmpipe and needed.found()
  endforeach
  if has_llvmpipe
    executable(
      'llvmpipe',
      'llvmpipe.cpp',
      dependencies: [sdl, llvmpipe_dependencies],
      override_options: ['cpp_std=c++17'],
      build_by_default: false,
    )
  endif
endif
