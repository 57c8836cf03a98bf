executable('window_frame', 'window_frame.c', dependencies: program)
