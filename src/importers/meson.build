# Each importer is a program of its own. This gives executable()'s arguments for each by its name,
# because a copy is linked beside each library that has to find it.
importers = {}

# A sanitizer needs more memory than an importer may have, and needs to open files.
unsanitized = ['b_sanitize=none']

# Each feature's sources, its dependencies, and the folder of its libraries unless the system's.
recipes = {}

assimp = dependency('assimp', required: get_option('assimp'), include_type: 'system')
if assimp.found()
  recipes += {'assimp': [files('assimp.c'), [assimp], '']}
endif

host_library = static_library(
  'tumble-importer',
  files(
    '../base/list.c',
    '../base/name_table.c',
    '../base/string_list.c',
    '../base/text.c',
    'glb.c',
    'host.c',
  ),
  os_sources,
  c_args: strict_warnings,
  include_directories: includes,
  dependencies: [cjson, math, os_dependencies],
  override_options: unsanitized,
  build_by_default: false,
)

foreach feature, recipe : recipes
  features += feature
  compiled = static_library(
    'import-' + feature,
    recipe[0],
    c_args: strict_warnings,
    include_directories: includes,
    dependencies: recipe[1] + [cjson],
    override_options: unsanitized,
  )
  importers += {
    'tumble-import-' + feature: {
      'sources': os_resources,
      'link_whole': compiled,
      'link_with': host_library,
      'install_rpath': recipe[2],
      'override_options': unsanitized,
    },
  }
endforeach
