program_sources += files(
  'display.c',
  'window.c',
)

# SDL is never linked, but loaded when a window opens.
program_dependencies += sdl.partial_dependency(compile_args: true, includes: true)
program_arguments += '-DSDL_SONAME="libSDL2-2.0.so.0"'
