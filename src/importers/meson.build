# Each importer is a program of its own. This gives executable()'s arguments for each by its name,
# because a copy is built beside each library that has to find it.
importers = {}

assimp = dependency('assimp', required: get_option('assimp'), include_type: 'system')
if assimp.found()
  features += 'assimp'
  importers += {
    'tumble-import-assimp': {
      'sources': files(
        '../base/list.c',
        '../base/name_table.c',
        '../base/string_list.c',
        '../base/text.c',
        '../os/memory.c',
        '../os/path.c',
        'assimp.c',
        'glb.c',
        'host.c',
      ),
      'c_args': strict_warnings,
      'include_directories': includes,
      'dependencies': [assimp, cjson, math],
      # A sanitizer needs more memory than an importer may have, and needs to open files.
      'override_options': ['b_sanitize=none'],
    },
  }
endif
