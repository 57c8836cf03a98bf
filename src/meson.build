# A folder uses only the folders above it.

library_sources = []
library_arguments = []
library_dependencies = [math]
# Those of them that have no pkg-config file for tumble's own to name.
bare_libraries = []
# The headers of the libraries that are loaded when needed, and never linked.
loaded_libraries = []
# Static libraries that are compiled with other flags, and joined to the library whole.
parts_built_apart = []
# The names of the optional features that this build has.
features = []

subdir('os')
subdir('base')
subdir('math')
subdir('mesh')
subdir('model')
subdir('load')
subdir('camera')
subdir('render')
subdir('inspect')
subdir('importers')

core_library = static_library(
  'tumble-core',
  library_sources,
  c_args: strict_warnings + library_arguments,
  include_directories: includes,
  dependencies: library_dependencies + loaded_libraries,
  link_whole: parts_built_apart,
  gnu_symbol_visibility: 'hidden',
)
core = declare_dependency(
  link_with: core_library,
  compile_args: library_arguments,
  include_directories: includes,
  dependencies: library_dependencies,
)

if wants_only_library
  subdir_done()
endif

sdl = dependency('sdl2', include_type: 'system')

# The command but for its main(), as a library that tests can link.
program_sources = []
program_arguments = []
program_dependencies = [core]

subdir('write')
subdir('options')
subdir('overlay')
subdir('stage')
subdir('viewer')
subdir('window')
subdir('terminal')

program_library = static_library(
  'tumble-program',
  program_sources,
  c_args: strict_warnings + program_arguments,
  dependencies: program_dependencies,
)
program = declare_dependency(
  link_with: program_library,
  compile_args: program_arguments,
  dependencies: program_dependencies,
)

subdir('cli')
