project(
  'tumble',
  'c',
  version: '0.3.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: [
    'c_std=c11',
    'cpp_std=c++17',
    'buildtype=release',
    'b_ndebug=if-release',
    'warning_level=2',
  ],
)

cc = meson.get_compiler('c')
# The Python that runs Meson, which has the same system's packages: Debian's, conda's or pip's.
python = import('python').find_installation()

# Without contraction every instruction set rounds alike, and so covers the same pixels.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-fno-math-errno', language: 'c')

strict_warnings = cc.get_supported_arguments(
  '-Wconversion',
  '-Wformat=2',
  '-Wmissing-prototypes',
  '-Wshadow=local',
  '-Wstrict-prototypes',
  '-Wundef',
  '-Wvla',
  '-Wwrite-strings',
)

math = cc.find_library('m', required: false)
png = dependency('libpng', include_type: 'system')
cjson = dependency('libcjson', include_type: 'system')

includes = include_directories('include', 'src')

public_headers = files(
  'include/tumble/common.h',
  'include/tumble/model.h',
  'include/tumble/pose.h',
  'include/tumble/scene.h',
  'include/tumble/camera.h',
  'include/tumble/detail.h',
  'include/tumble/render.h',
  'include/tumble/inspect.h',
  'include/tumble/pick.h',
)
wants_only_library = meson.is_subproject() or get_option('wheel')

subdir('src')
importer_programs = []
foreach name, arguments : importers
  installing = {'install': not get_option('wheel'), 'install_dir': importers_folder}
  importer_programs += executable(name, kwargs: arguments + installing)
endforeach
if not meson.is_subproject()
  subdir('python')
endif
if not get_option('wheel')
  subdir('include')
endif

if wants_only_library
  subdir_done()
endif

tumble = executable(
  'tumble',
  cli_sources,
  sample,
  os_resources,
  win_subsystem: 'windows', # So a double click opens no console.
  c_args: strict_warnings + cli_arguments,
  dependencies: program,
  link_depends: importer_programs, # So that building the command builds them too.
  install: true,
)

subdir('data')

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests')
endif
