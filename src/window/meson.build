program_sources += files(
  desktop + '.c',
  'display.c',
  'window.c',
)

# SDL is never linked, but loaded when a window opens.
program_dependencies += sdl.partial_dependency(compile_args: true, includes: true)
soname = run_command(loaded_name, 'SDL2', sdl.get_variable('libdir'), cc.cmd_array(), check: true).stdout()
program_arguments += '-DSDL_SONAME="@0@"'.format(soname)
