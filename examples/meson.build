# A project of its own. It uses an installed libtumble, or else one in subprojects/tumble.
project('tumble-examples', 'c', default_options: ['c_std=c11', 'warning_level=2'])

tumble = dependency('tumble', fallback: 'tumble')

executable('picture', 'picture.c', dependencies: tumble)
executable('window', 'window.c', dependencies: [tumble, dependency('sdl2')])
