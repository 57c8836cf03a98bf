sample = custom_target(
  input: files(
    '../../assets/die.obj',
    '../../assets/die.mtl',
    '../../assets/die.png',
    '../../assets/die-normals.png',
  ),
  output: 'sample.c',
  command: [python, files('embed.py'), '@OUTPUT@', '@INPUT@'],
)

cli_sources = files(
  'cameras.c',
  'export.c',
  'main.c',
  'messages.c',
  'outputs.c',
  'report.c',
  'walk.c',
)
cli_arguments = [
  '-DVERSION="@0@"'.format(meson.project_version()),
  '-DFEATURES="@0@"'.format(features.length() > 0 ? ' '.join(features) : 'none'),
]
