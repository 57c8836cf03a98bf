# The files here are for every system. The rest are chosen below, and nothing else asks which it is.
system = host_machine.system()
os_sources = files('clock.c', 'file.c', 'memory.c', 'path.c', 'pool.c', 'process.c', 'thread.c')
os_sources += files('posix/file.c', 'posix/process.c', 'posix/program.c', 'posix/system.c')
os_sources += files(system == 'darwin' ? 'macos.c' : 'linux.c')
os_dependencies = [dependency('threads'), dependency('dl')]

library_sources += os_sources
library_dependencies += os_dependencies

loaded_name = [python, files('loaded_name.py')]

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
