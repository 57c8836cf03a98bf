assimp = dependency('assimp', required: get_option('assimp'), include_type: 'system')
if assimp.found()
  features += 'assimp'
  library_sources += files(
    'assimp.c',
    'clips.c',
    'fbx.c',
    'files.c',
    'geometry.c',
    'material.c',
    'rig.c',
  )
  library_arguments += '-DHAVE_ASSIMP'
  library_dependencies += assimp
endif
