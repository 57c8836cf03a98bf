if zip.found() and expat.found()
  features += '3mf'
  library_sources += files(
    '3mf.c',
    'document.c',
    'painting.c',
    'properties.c',
    'slicer.c',
  )
  library_arguments += '-DHAVE_3MF'
endif
