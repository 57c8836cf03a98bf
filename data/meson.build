# What the desktop, man and the shells need to know about the command.

share = get_option('datadir')
paths = {'tumble': get_option('prefix') / get_option('bindir') / 'tumble'}

# The media types come from the table of formats.
from_table = [python, files('make_desktop.py', '../src/load/formats.c')]
mime_types = run_command(from_table, 'types', features, check: true).stdout()

foreach name, folder : {'tumble.desktop': 'applications', 'tumble.thumbnailer': 'thumbnailers'}
  configure_file(
    input: name + '.in',
    output: name,
    configuration: paths + {'mime_types': mime_types},
    install_dir: share / folder,
  )
endforeach

install_data('tumble.svg', install_dir: share / 'icons/hicolor/scalable/apps')
configure_file(
  output: 'tumble.xml',
  command: [from_table, 'xml', features],
  capture: true,
  install_dir: share / 'mime/packages',
)

# These are made from the program's own --help, so they cannot fall behind it.
manuals = []
if meson.can_run_host_binaries()
  manuals = custom_target(
    input: ['make_manuals.py', 'tumble.1.in'],
    output: ['tumble.1', 'tumble', '_tumble'],
    command: [python, '@INPUT@', tumble, '@OUTPUT@'],
    install: true,
    install_dir: [
      get_option('mandir') / 'man1',
      share / 'bash-completion/completions',
      share / 'zsh/site-functions',
    ],
  )
endif

# Meson leaves the caches alone when it installs into a DESTDIR, as packagers want.
import('gnome').post_install(
  update_desktop_database: find_program('update-desktop-database', required: false).found(),
  update_mime_database: find_program('update-mime-database', required: false).found(),
)
