library_sources += files('sog.c', 'splats.c', 'spz.c')
