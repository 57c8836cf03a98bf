# The features that need expat each ask for it.
expat = dependency('', required: false)
foreach feature : ['3mf', 'collada', 'e57']
  if not expat.found()
    expat = dependency('expat', required: get_option(feature), include_type: 'system')
  endif
endforeach
if expat.found()
  library_sources += files('xml.c')
  library_dependencies += expat
endif
