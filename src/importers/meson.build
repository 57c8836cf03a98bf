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

if get_option('step').enabled() or get_option('usd').enabled() or get_option('laz').enabled()
  add_languages('cpp', native: false)
  cpp = meson.get_compiler('cpp')
endif

# None of these three libraries has a pkg-config file. The linker alone is told each prefix, and
# only for that importer, so a prefix's other libraries shadow nothing in the rest of the build.
if get_option('step').enabled()
  occt = [declare_dependency(include_directories: include_directories('/usr/include/opencascade', is_system: true))]
  foreach name : ['BRep', 'CAF', 'G3d', 'IGES', 'LCAF', 'Math', 'Mesh', 'STEP', 'STEPBase', 'ShHealing', 'TopAlgo', 'XCAF', 'XDEIGES', 'XDESTEP', 'XSBase', 'ernel']
    occt += cpp.find_library('TK' + name)
  endforeach
  recipes += {'step': [files('step.cpp'), occt, '']}
endif

if get_option('usd').enabled()
  prefix = get_option('usd_prefix')
  # OpenUSD's headers and libraries refer to Python's, though no Python is ever run.
  embedded = run_command('sh', '-c', 'cd "$0" && echo python3.*', prefix / 'include', check: true).stdout().strip()
  usd = [
    declare_dependency(
      compile_args: ['-isystem' + prefix / 'include', '-isystem' + prefix / 'include' / embedded, '-Wno-deprecated'],
      link_args: '-Wl,--allow-shlib-undefined',
    ),
  ]
  # The dynamic linker searches in this order, so those with the most symbols come first.
  foreach name : ['sdf', 'usd', 'tf', 'vt', 'gf', 'usdGeom', 'usdShade', 'usdSkel', 'pcp', 'python', 'ar', 'arch', 'plug', 'work']
    usd += cpp.find_library('usd_' + name, dirs: prefix / 'lib')
  endforeach
  foreach name : ['tbb', embedded]
    usd += cpp.find_library(name, dirs: prefix / 'lib')
  endforeach
  sources = files('usd/materials.cpp', 'usd/scene.cpp', 'usd/shapes.cpp', 'usd/stage.cpp')
  recipes += {'usd': [sources, usd, prefix / 'lib']}
endif

if get_option('laz').enabled()
  prefix = get_option('laz_prefix')
  laszip = [
    declare_dependency(compile_args: '-isystem' + prefix / 'include'),
    cpp.find_library('laszip', dirs: prefix / 'lib'),
  ]
  recipes += {'laz': [files('laz.cpp'), laszip, prefix / 'lib']}
endif

host_library = static_library(
  'tumble-importer',
  files(
    '../base/arena.c',
    '../base/key_table.c',
    '../base/list.c',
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
    # The libraries' headers take most of the time, so an importer's files are compiled as one.
    override_options: unsanitized + (recipe[0].length() > 1 ? ['unity=on'] : []),
  )
  importers += {
    'tumble-import-' + feature: {
      'sources': os_resources,
      'link_whole': compiled,
      'link_with': host_library,
      'build_rpath': recipe[2],
      'install_rpath': recipe[2],
      'override_options': unsanitized,
    },
  }
endforeach
