library_sources += files(
  'containers.c',
  'decode.c',
  'etc1s.c',
  'jpeg.c',
  'libraries.c',
  'png.c',
  'simple.c',
  'sources.c',
  'texels.c',
  'textures.c',
)

library_dependencies += [
  png,
  dependency('libdeflate', include_type: 'system'),
  dependency('libturbojpeg', include_type: 'system'),
  dependency('stb', include_type: 'system'),
]

# These libraries are never linked. The build takes their headers, and the matching soname.
foreach feature, package : {
  'avif': ['libavif', '>= 0.11'],
  'exr': ['OpenEXR', '>= 3.1'],
  'tiff': ['libtiff-4', '>= 4.5'],
  'webp': ['libwebp', '>= 1'],
  'zstd': ['libzstd', '>= 1'],
}
  found = dependency(package[0], version: package[1], required: get_option(feature), include_type: 'system')
  if not found.found()
    continue
  endif
  headers = found.partial_dependency(compile_args: true, includes: true)
  version = found.version().split('.')
  if feature == 'avif'
    soname = version[0] == '0' ? 'libavif.so.15' : 'libavif.so.16'
  elif feature == 'exr'
    abi = cc.get_define('OPENEXR_LIB_VERSION_STRING', prefix: '#include <OpenEXRConfig.h>', dependencies: headers)
    soname = 'libOpenEXRCore-@0@_@1@.so.@2@'.format(version[0], version[1], abi.strip('"').split('.')[0])
  else
    soname = {'tiff': 'libtiff.so.6', 'webp': 'libwebp.so.7', 'zstd': 'libzstd.so.1'}[feature]
  endif
  features += feature
  library_arguments += '-D@0@_SONAME="@1@"'.format(feature.to_upper(), soname)
  loaded_libraries += headers
endforeach
