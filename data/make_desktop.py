"""Prints what the desktop's files need from the table of formats: `types` or `xml`.

Usage: make_desktop.py FORMATS_C types|xml FEATURE...
"""

import re
import sys
from pathlib import Path

source, wanted, *features = sys.argv[1:]
# A row with a media type: its name, its extensions, the type, and the rest of the row.
ROW = r'\{"([^"]+)",\s+\{([^}]*)\},\s+"([^"]+)"([^}]*)\}'
rows: list[tuple[str, str, str, str]] = [
    row
    for row in re.findall(ROW, Path(source).read_text())
    if set(re.findall(r'(?:feature = "|importer = &)([^"_]+)', row[3])) <= set(features)
]
if wanted == "types":
    print(";".join(media_type for _, _, media_type, _ in rows), end="")
    sys.exit()

# The weight beats shared-mime-info's, which takes ".obj" for a drawing or for compiled code.
print('<?xml version="1.0" encoding="UTF-8"?>')
print('<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">')
for name, extensions, media_type, _ in rows:
    print(f'  <mime-type type="{media_type}">\n    <comment>{name} 3D model</comment>')
    if media_type.endswith("+xml"):
        print('    <sub-class-of type="application/xml"/>')
    for extension in re.findall(r'"([^"]+)"', extensions):
        print(f'    <glob pattern="*{extension}" weight="55"/>')
    print("  </mime-type>")
print("</mime-info>")
