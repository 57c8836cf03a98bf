expat = dependency('expat', required: get_option('3mf'), include_type: 'system')
if zip.found() and expat.found()
  features += '3mf'
  library_sources += files(
    '3mf.c',
    'document.c',
    'painting.c',
    'properties.c',
    'slicer.c',
    'xml.c',
  )
  library_arguments += '-DHAVE_3MF'
  library_dependencies += expat
endif
