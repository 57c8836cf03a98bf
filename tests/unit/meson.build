# One program for each test_NAME.c.
library_tests = [
  'arrays',
  'camera',
  'cap',
  'check',
  'cores',
  'instances',
  'json',
  'library',
  'list',
  'load',
  'mesh_builder',
  'mtl',
  'normals',
  'number',
  'number_array',
  'obj',
  'obj_fast_path',
  'pick',
  'ply',
  'pool',
  'printability',
  'scene',
  'section',
  'sort',
  'stl',
  'text',
  'triangulate',
  'weld',
]

foreach name : library_tests
  test(
    name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [core, cmocka, test_support]),
    suite: 'unit',
    timeout: 300,
  )
endforeach

program_tests = [
  'command',
  'overlay',
  'png',
  'thumbnails',
  'tools',
  'viewer_camera',
  'viewer_files',
  'viewer_frames',
  'viewer_review',
]
if has_terminal
  program_tests += ['terminal_cells', 'terminal_input']
endif

foreach name : program_tests
  test(
    name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      dependencies: [program, cmocka, test_support],
      link_args: name == 'command' ? ['-Wl,--wrap=model_part_object'] : [],
    ),
    suite: 'unit',
    timeout: 300,
  )
endforeach

test(
  'lazy_textures',
  executable(
    'test_lazy_textures',
    'test_lazy_textures.c',
    dependencies: [core, cmocka, test_support],
    link_args: '-Wl,--wrap=malloc,--wrap=posix_memalign',
  ),
  suite: 'unit',
  timeout: 300,
)
