library_sources += files(
  'cap.c',
  'frame.c',
  'kernels.c',
  'refinement.c',
  'renderer.c',
  'view.c',
)

kernel_sources = files(
  'kernels/assemble.c',
  'kernels/bin.c',
  'kernels/clip.c',
  'kernels/cull.c',
  'kernels/cutout.c',
  'kernels/draw_strokes.c',
  'kernels/fill.c',
  'kernels/interpolate.c',
  'kernels/light.c',
  'kernels/list_strokes.c',
  'kernels/occlude.c',
  'kernels/paint.c',
  'kernels/refine.c',
  'kernels/shade.c',
  'kernels/tile.c',
  'kernels/transform.c',
  'kernels/translucent.c',
  'kernels/write.c',
)

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mbmi', '-mbmi2', '-mpopcnt']
  avx512 = ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl']
  instruction_sets += {
    'avx2': avx2 + '-DKERNELS_AVX2',
    'avx512': avx2 + avx512 + '-DKERNELS_AVX512',
  }
endif

foreach name, flags : instruction_sets
  kernel_libraries += static_library(
    'tumble-' + name,
    kernel_sources,
    c_args: strict_warnings + flags,
    include_directories: includes,
    gnu_symbol_visibility: 'hidden',
  )
endforeach
