expat = dependency('expat', required: get_option('3mf'), include_type: 'system')
if expat.found()
  library_sources += files('xml.c')
  library_dependencies += expat
endif
