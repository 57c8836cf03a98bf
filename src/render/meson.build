library_sources += files(
  'cap.c',
  'channels.c',
  'cull.c',
  'draw_list.c',
  'frame.c',
  'kernels.c',
  'levels.c',
  'look.c',
  'maps.c',
  'materials.c',
  'refinement.c',
  'renderer.c',
  'residency.c',
  'still.c',
  'view.c',
  'lighting/environment.c',
  'lighting/ground.c',
  'lighting/lighting.c',
  'lighting/microfacets.c',
  'lighting/shadow_map.c',
  'lighting/shadows.c',
  'lighting/softboxes.c',
  'lighting/sphere_map.c',
)

kernel_sources = files(
  'passes/cull.c',
  'passes/eye_dome.c',
  'passes/refine.c',
  'passes/tile.c',
  'passes/translucent.c',
  'passes/write.c',
  'shading/channels.c',
  'shading/interpolate.c',
  'shading/light.c',
  'shading/lookups.c',
  'shading/paint.c',
  'shading/plane_setup.c',
  'shading/reflect.c',
  'shading/shade.c',
  'shading/shadows.c',
  'shading/studio.c',
  'shading/visible.c',
  'visibility/assemble.c',
  'visibility/bin.c',
  'visibility/clip.c',
  'visibility/cutout.c',
  'visibility/depth_test.c',
  'visibility/draw_points.c',
  'visibility/draw_strokes.c',
  'visibility/fill.c',
  'visibility/list_strokes.c',
  'visibility/occlude.c',
  'visibility/setup.c',
  'visibility/transform.c',
  'visibility/visibility.c',
  'visibility/walk.c',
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
