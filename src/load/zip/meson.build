zip = dependency('libzip', required: get_option('3mf'), include_type: 'system')
if zip.found()
  library_sources += files('archive.c', 'package.c')
  library_arguments += '-DHAVE_ZIP'
  library_dependencies += zip
endif
