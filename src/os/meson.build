# The files here are for every system. The rest are chosen below, and no other build file asks which it is.
system = host_machine.system()
os_sources = files('clock.c', 'file.c', 'memory.c', 'path.c', 'pool.c', 'process.c', 'thread.c')
os_dependencies = [dependency('threads')]
# What every program is linked with, and the keywords by which a shared library exports only the API.
os_resources = []
exporting = {}
if system == 'windows'
  assert(cc.get_id() == 'clang', 'Windows needs clang: gcc cannot align AVX vectors on its stack')
  desktop = 'windows'
  os_dependencies += cc.find_library('winpthread')
  os_sources += files(
    'windows/file.c',
    'windows/heap.c',
    'windows/libc.c',
    'windows/process.c',
    'windows/program.c',
    'windows/pthread.c',
    'windows/system.c',
  )
  console_sources = files('windows/console.c')
  font_sources = files('windows/fonts.c')
  font_dependency = declare_dependency()
  add_project_arguments(
    ['-D_WIN32_WINNT=0x0a00', '-D_USE_MATH_DEFINES', '-DSDL_MAIN_HANDLED'],
    ['-I' + meson.current_source_dir() / 'windows', '-include', 'libc.h'],
    language: 'c',
  )
  # The main thread gets the stack that it has elsewhere.
  add_project_link_arguments('-Wl,--stack,8388608', language: ['c', 'cpp'])
  os_resources += import('windows').compile_resources(
    'windows/program.rc',
    depend_files: 'windows/program.manifest',
  )
  exports = custom_target(
    input: public_headers,
    output: 'tumble.def',
    command: [python, files('windows/make_exports.py'), '@INPUT@'],
    capture: true,
  )
  exporting = {'vs_module_defs': exports}
else
  os_sources += files('posix/file.c', 'posix/process.c', 'posix/program.c', 'posix/system.c')
  console_sources = files('posix/console.c')
  font_sources = files('posix/fonts.c')
  font_dependency = dependency(
    'fontconfig',
    include_type: 'system',
    required: wants_only_library ? false : get_option('text'),
  )
  if system == 'darwin'
    desktop = 'macos'
    # These give the functions that glibc gives with _GNU_SOURCE.
    add_project_arguments('-D_DARWIN_C_SOURCE', '-include', 'xlocale.h', language: 'c')
    os_sources += files('macos.c')
    exporting = {'link_args': '-Wl,-exported_symbol,_tumble_*'}
  else
    desktop = 'linux'
    os_sources += files('linux.c')
    os_dependencies += dependency('dl')
    exports = meson.project_source_root() / 'include/exports.map'
    exporting = {'link_args': '-Wl,--version-script=' + exports, 'link_depends': exports}
  endif
endif
cpp_runtime_name = system == 'darwin' ? 'c++' : 'stdc++'
# Hiding the names in a static library takes ELF's tools.
has_static_library = desktop == 'linux'

library_sources += os_sources
library_dependencies += os_dependencies

loaded_name = [python, files('loaded_name.py'), system]

# Where process.c looks for an importer. A relative path starts at the program or shared library.
importers_folder = get_option('libexecdir') / 'tumble'
helper_folders = ['.']
foreach start : [get_option('bindir'), get_option('libdir')]
  folder = importers_folder
  foreach level : start.split('/')
    folder = '..' / folder
  endforeach
  helper_folders += folder
endforeach
helper_folders += get_option('prefix') / importers_folder
if meson.is_subproject()
  helper_folders += meson.project_build_root()
endif
configure_file(
  output: 'helper_folders.h',
  configuration: {'HELPER_FOLDERS': '"' + '", "'.join(helper_folders) + '"'},
)
