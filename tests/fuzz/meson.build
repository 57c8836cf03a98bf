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
  'samples/degrees.las',
  'samples/everything.gltf',
  'samples/gzip.spz',
  'samples/house.obj',
  'samples/imported.gltf',
  'samples/little.ply',
  'samples/materials.mtl',
  'samples/named.xyz',
  'samples/records.pcd',
  'samples/rig.fbx',
  'samples/rig-binary.fbx',
  'samples/take.fbx',
  'samples/take-binary.fbx',
  'samples/scan.xyz',
  'samples/sheet.xyz',
  'samples/rows.splat',
  'samples/splats.gltf',
  'samples/splats.ply',
  'samples/splats-compressed.ply',
  'samples/splats-text.ply',
  'samples/lod-meta.json',
  'samples/survey.las',
  'samples/tent.off',
  'samples/text.pcd',
  'samples/textured.ply',
  'samples/two-solids.stl',
  'samples/wrapped.off',
  '../cases/gltf-meshopt/model.glb',
  '../cases/gltf-nearest-filter/model.glb',
  '../cases/stl-colours-header/model.stl',
)

if 'collada' in features
  trial_files += files('samples/everything.dae')
endif
if 'e57' in features
  trial_files += files('samples/scans.e57')
endif
if '3mf' in features
  trial_files += files('../cases/3mf-texture/model.3mf', 'samples/project.model', 'samples/house.zip')
  trial_files += files('samples/zipped.sog')
endif
if 'zstd' in features
  trial_files += files('samples/zstd.spz')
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
  priority: 1, # It takes longest, so it starts first.
  suite: 'unit',
  timeout: 600,
)

image_files = files(
  'samples/images/bc1.dds',
  'samples/images/bc7.dds',
  'samples/images/etc1s.ktx2',
  'samples/images/float.tiff',
  'samples/images/packed.bmp',
  'samples/images/packed.psd',
  'samples/images/packed.tga',
  'samples/images/packed.tiff',
  'samples/images/palette.png',
  'samples/images/plain.bmp',
  'samples/images/plain.dds',
  'samples/images/plain.png',
  'samples/images/small.exr',
  'samples/images/small.gif',
  'samples/images/small.hdr',
  'samples/images/small.jpg',
  'samples/images/small.qoi',
  'samples/images/small.webp',
  'samples/images/text.ppm',
  'samples/images/uastc.ktx2',
  'samples/images/zstd.ktx2',
  '../cases/gltf-avif/card.avif',
)

test(
  'images',
  executable(
    'test_images',
    'test_images.c',
    dependencies: [core, test_support, cmocka],
    link_args: '-Wl,--wrap=malloc,--wrap=realloc,--wrap=posix_memalign',
  ),
  args: image_files,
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
foreach format : ['obj', 'mtl', 'stl', 'ply', 'gltf', 'fbx', 'dae', '3mf', 'model', 'off', 'xyz', 'pcd', 'las', 'e57', 'splat', 'spz', 'sog', 'json', 'zip']
  executable(
    'fuzz_' + format,
    'fuzz.c',
    c_args: '-DFUZZ_FILE_NAME="' + (format == 'json' ? 'lod-meta.' : 'fuzzed.') + format + '"',
    link_args: '-fsanitize=fuzzer',
    dependencies: trial,
    build_by_default: false,
  )
endforeach
executable(
  'fuzz_image',
  'fuzz_image.c',
  link_args: '-fsanitize=fuzzer',
  dependencies: [core, test_support],
  build_by_default: false,
)
