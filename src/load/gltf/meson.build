library_sources += files(
  'animation.c',
  'buffers.c',
  'document.c',
  'materials.c',
  'meshes.c',
  'scene.c',
  'splats.c',
)

meshopt = cc.find_library('meshoptimizer', has_headers: 'meshoptimizer.h', required: get_option('meshopt'))
if meshopt.found()
  features += 'meshopt'
  library_arguments += '-DHAVE_MESHOPT'
  library_dependencies += meshopt
  bare_libraries += meshopt
endif

# Draco has no C interface. Its adapter is the library's only C++.
draco = dependency('draco', required: get_option('draco'), include_type: 'system')
if draco.found() and add_languages('cpp', required: get_option('draco'), native: false)
  features += 'draco'
  library_sources += files('draco.cpp')
  library_arguments += '-DHAVE_DRACO'
  cpp_runtime = meson.get_compiler('cpp').find_library(cpp_runtime_name)
  library_dependencies += [draco, cpp_runtime]
  bare_libraries += cpp_runtime
endif
