# One program for each test_NAME.c.
library_tests = [
  'arrays',
  'camera',
  'cap',
  'check',
  'normals',
  'pick',
  'ply',
  'pool',
  'section',
  'stl',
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

foreach name : ['tools'] + (has_terminal ? ['terminal_cells', 'terminal_input'] : [])
  test(
    name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [program, cmocka, test_support]),
    suite: 'unit',
    timeout: 300,
  )
endforeach
