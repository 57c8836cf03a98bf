test_support = declare_dependency(
  include_directories: include_directories('..'),
  # cmocka 2 deprecates assert_in_range(), and cmocka 1 lacks its successors. The spelling is cmocka's.
  compile_args: '-DCMOCKA_DISABLE_DEPRECTATION_WARNINGS',
)
