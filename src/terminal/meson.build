ncurses = dependency('ncursesw', include_type: 'system', required: get_option('terminal'))
chafa = dependency(
  'chafa',
  version: '>= 1.8',
  include_type: 'system',
  required: get_option('terminal'),
)
glib = dependency('glib-2.0', include_type: 'system', required: get_option('terminal'))
has_terminal = ncurses.found() and chafa.found() and glib.found()
if has_terminal
  features += 'terminal'
  program_sources += files(
    'ascii.c',
    'backdrop.c',
    'blocks.c',
    'canvas.c',
    'capabilities.c',
    'cells.c',
    'curses_screen.c',
    'decoder.c',
    'encode.c',
    'events.c',
    'footprint.c',
    'graphics.c',
    'ink.c',
    'presenter.c',
    'print.c',
    'session.c',
    'signals.c',
    'status.c',
    'tty.c',
  )
  program_dependencies += [ncurses, chafa, glib]
else
  program_sources += files('terminal_absent.c')
endif
