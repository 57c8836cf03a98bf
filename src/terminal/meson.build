program_sources += console_sources
program_sources += files('canvas.c', 'capabilities.c', 'cells.c', 'characters.c', 'print.c')

ncurses = dependency('ncursesw', include_type: 'system', required: get_option('terminal'))
chafa = dependency(
  'chafa',
  version: '>= 1.8',
  include_type: 'system',
  required: get_option('terminal'),
)
glib = dependency('glib-2.0', include_type: 'system', required: get_option('terminal'))
has_terminal = desktop != 'windows' and ncurses.found() and chafa.found() and glib.found()
if has_terminal
  features += 'terminal'
  program_sources += files('decoder.c', 'graphics.c', 'session.c', 'tty.c')
  program_dependencies += [ncurses, chafa, glib]
else
  program_sources += files('terminal_absent.c')
endif
