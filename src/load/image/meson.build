library_sources += files(
  'containers.c',
  'decode.c',
  'etc1s.c',
  'jpeg.c',
  'libraries.c',
  'png.c',
  'radiance.c',
  'simple.c',
  'sources.c',
  'texels.c',
  'textures.c',
)

library_dependencies += [
  png,
  dependency('libdeflate', include_type: 'system'),
  dependency('libturbojpeg', include_type: 'system'),
]

if cc.has_header('stb/stb_image.h', required: get_option('stb'))
  features += 'stb'
  library_arguments += '-DHAVE_STB'
  # stb_image is not this project's code, so it is built as a distribution would build it.
  parts_built_apart += static_library(
    'stb',
    'stb.c',
    gnu_symbol_visibility: 'hidden',
    override_options: ['b_ndebug=true', 'b_sanitize=none', 'warning_level=0', 'werror=false'],
  )
endif

# These libraries are never linked. The build takes their headers, and the matching soname.
foreach feature, package : {
  'avif': ['libavif', '>= 0.11', 'avif'],
  'exr': ['OpenEXR', '>= 3.1', 'OpenEXRCore'],
  'tiff': ['libtiff-4', '>= 4.5', 'tiff'],
  'webp': ['libwebp', '>= 1', 'webp'],
  'zstd': ['libzstd', '>= 1', 'zstd'],
}
  found = dependency(package[0], version: package[1], required: get_option(feature), include_type: 'system')
  if found.found()
    features += feature
    soname = run_command(loaded_name, package[2], found.get_variable('libdir'), cc.cmd_array(), check: true).stdout()
    library_arguments += '-D@0@_SONAME="@1@"'.format(feature.to_upper(), soname)
    loaded_libraries += found.partial_dependency(compile_args: true, includes: true)
  endif
endforeach
