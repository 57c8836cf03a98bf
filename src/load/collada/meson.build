if expat.found() and not get_option('collada').disabled()
  features += 'collada'
  library_sources += files('animation.c', 'collada.c', 'document.c', 'effects.c', 'meshes.c')
  library_arguments += '-DHAVE_COLLADA'
endif
