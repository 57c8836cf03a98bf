# The samples seed the fuzzers. What those find is kept in findings/, and listed here.
trial_files = files(
  'findings/broken-surrogate.obj',
  'findings/broken-surrogate.ply',
  'findings/broken-surrogate.stl',
  'findings/empty-skin.gltf',
  'findings/implied-normals.obj',
  'findings/short-unknown-word.obj',
  'samples/big.ply',
  'samples/binary.stl',
  'samples/cloud.ply',
  'samples/compressed.pcd',
  'samples/everything.gltf',
  'samples/house.obj',
  'samples/little.ply',
  'samples/materials.mtl',
  'samples/named.xyz',
  'samples/records.pcd',
  'samples/scan.xyz',
  'samples/survey.las',
  'samples/tent.off',
  'samples/text.pcd',
  'samples/textured.ply',
  'samples/two-solids.stl',
  '../cases/gltf-meshopt/model.glb',
  '../cases/gltf-nearest-filter/model.glb',
  '../cases/stl-colours-header/model.stl',
)

if '3mf' in features
  trial_files += files('../cases/3mf-texture/model.3mf', 'samples/project.model', 'samples/house.zip')
endif

trial = declare_dependency(sources: ['package.c', 'trial.c'], dependencies: [core, test_support])

test(
  'properties',
  executable(
    'test_properties',
    'test_properties.c',
    dependencies: [trial, cmocka],
    link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign',
  ),
  args: trial_files,
  suite: 'unit',
  timeout: 600,
)

test(
  'threads',
  executable('test_threads', 'test_threads.c', dependencies: [trial, cmocka]),
  suite: 'unit',
  timeout: 600,
)

# Only `./dev fuzz` builds these.
foreach format : ['obj', 'mtl', 'stl', 'ply', 'gltf', '3mf', 'model', 'off', 'xyz', 'pcd', 'las', 'zip']
  executable(
    'fuzz_' + format,
    'fuzz.c',
    c_args: '-DFUZZ_FILE_NAME="fuzzed.' + format + '"',
    link_args: '-fsanitize=fuzzer',
    dependencies: trial,
    build_by_default: false,
  )
endforeach
