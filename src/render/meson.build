library_sources += files(
  'behind.c',
  'cap.c',
  'channels.c',
  'cull.c',
  'frame.c',
  'image.c',
  'materials.c',
  'outline.c',
  'pipeline.c',
  'renderer.c',
  'residency.c',
  'schedule.c',
  'specks.c',
  'still.c',
  'view.c',
  'lighting/environment.c',
  'lighting/ground.c',
  'lighting/lamps.c',
  'lighting/microfacets.c',
  'lighting/presets.c',
  'lighting/shadows.c',
  'splats/splats.c',
)

kernel_sources = files(
  'passes/backdrop.c',
  'passes/cull.c',
  'passes/develop.c',
  'passes/maps.c',
  'passes/sums.c',
  'passes/survey.c',
  'passes/tile.c',
  'passes/translucent.c',
  'shading/barycentrics.c',
  'shading/channels.c',
  'shading/lamps.c',
  'shading/reflect.c',
  'shading/refract.c',
  'shading/shade.c',
  'shading/simple.c',
  'shading/studio.c',
  'shading/texture.c',
  'shading/varyings.c',
  'splats/blend.c',
  'splats/project.c',
  'visibility/clusters.c',
  'visibility/depth_test.c',
  'visibility/layers.c',
  'visibility/strokes.c',
  'visibility/triangles.c',
)

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  # PREFETCHW needs no test: the one processor with AVX2 that lacks it, Haswell, ignores it.
  avx2 = ['-mavx2', '-mfma', '-mbmi', '-mbmi2', '-mpopcnt', '-mprfchw']
  avx512 = ['-mavx512f', '-mavx512cd', '-mavx512bw', '-mavx512dq', '-mavx512vl']
  instruction_sets += {
    'avx2': avx2 + '-DKERNELS_AVX2',
    'avx512': avx2 + avx512 + '-DKERNELS_AVX512',
  }
endif

foreach name, flags : instruction_sets
  parts_built_apart += static_library(
    'tumble-' + name,
    kernel_sources,
    c_args: strict_warnings + flags,
    include_directories: includes,
    gnu_symbol_visibility: 'hidden',
  )
endforeach
