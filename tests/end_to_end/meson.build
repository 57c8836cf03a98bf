# One for each test_NAME.py.
end_to_end_tests = [
  'cases',
  'textures',
  '3mf',
  'bulk',
  'cad',
  'channels',
  'clouds',
  'collada',
  'command_line',
  'datasets',
  'dev',
  'examples',
  'fbx',
  'fixtures',
  'formats',
  'gallery',
  'framing',
  'gltf',
  'image_formats',
  'importers',
  'inspect',
  'install',
  'instances',
  'motion',
  'mouse',
  'moving',
  'outputs',
  'print',
  'scans',
  'solids',
  'splats',
  'strangers',
  'studio',
  'terminal',
  'terminal_link',
  'units',
  'usd',
  'window',
]

meshopt_version = meshopt.found() ? cc.get_define('MESHOPTIMIZER_VERSION', prefix: '#include <meshoptimizer.h>') : '0'

foreach name : end_to_end_tests
  test(
    name,
    python,
    args: ['-B', '-m', 'unittest', '-v', 'test_' + name],
    workdir: meson.current_source_dir(),
    env: {
      'TUMBLE': tumble.full_path(),
      'TUMBLE_FEATURES': ' '.join(features),
      'TUMBLE_LASZIP': get_option('laz_prefix') / 'lib/liblaszip.so',
      'TUMBLE_MESHOPT_VERSION': meshopt_version,
      'TUMBLE_SANITIZE': get_option('b_sanitize'),
    },
    depends: name in ['install', 'examples'] ? [tumble, shared_tumble, static_tumble, manuals] : tumble,
    suite: 'end_to_end',
    timeout: 900,
  )
endforeach

# A library with a sanitizer cannot be loaded into an ordinary Python.
if is_variable('python_package') and get_option('b_sanitize') == 'none'
  test(
    'python',
    python,
    args: ['-B', '-m', 'unittest', '-v', 'test_python', 'test_scenes'],
    workdir: meson.current_source_dir(),
    env: {'TUMBLE': tumble.full_path(), 'PYTHONPATH': meson.project_build_root() / 'python'},
    depends: [tumble, python_package],
    suite: 'end_to_end',
    timeout: 900,
  )
endif
