python = import('python').find_installation(
  get_option('wheel') ? 'python3' : find_program('/usr/bin/python3', 'python3').full_path(),
  modules: ['cffi'],
  required: get_option('wheel') ? true : get_option('python'),
)
if not python.found()
  subdir_done()
endif

make_ffi = files('make_ffi.py')
subdir('tumble')
