needs_python = get_option('wheel') ? true : get_option('python')
if not import('python').find_installation(modules: ['cffi'], required: needs_python).found()
  subdir_done()
endif

make_ffi = files('make_ffi.py')
subdir('tumble')
