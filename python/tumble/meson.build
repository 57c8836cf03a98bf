# The build's own folder becomes the package, so that the tests can import it without installing.
installing = {
  'install': get_option('wheel'),
  'install_dir': python.get_install_dir(pure: false) / 'tumble',
}

python_package = [
  shared_module(
    'tumble',
    link_whole: core_library,
    name_prefix: 'lib',
    name_suffix: 'so', # On every system, since _library.py looks for it by that name.
    kwargs: installing + exporting,
  ),
  custom_target(
    input: public_headers,
    output: '_ffi.py',
    command: [python, make_ffi, '@OUTPUT@', '@INPUT@'],
    build_by_default: true,
    kwargs: installing,
  ),
]

sources = [
  '__init__.py',
  '_arrays.py',
  '_camera.py',
  '_frame.py',
  '_library.py',
  '_look.py',
  '_model.py',
  '_render.py',
  '_scene.py',
  '_trimesh.py',
  'py.typed',
]
foreach name : sources
  python_package += import('fs').copyfile(name, kwargs: installing)
endforeach

foreach name, arguments : importers
  python_package += executable(name, kwargs: arguments + installing)
endforeach
