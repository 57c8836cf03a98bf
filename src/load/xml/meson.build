# The features that need expat each ask for it.
expat = dependency('expat', required: get_option('3mf'), include_type: 'system')
if not expat.found()
  expat = dependency('expat', required: get_option('collada'), include_type: 'system')
endif
if expat.found()
  library_sources += files('xml.c')
  library_dependencies += expat
endif
