"""Prints a compilation database for clang-tidy, with each file of some builds in it once.

Usage: choose_commands.py BUILD... A kernel is compiled for each instruction set, but only the
headers of simd/ differ, and the files that ask which set it is. Those files keep every command.
"""

import json
import sys
from pathlib import Path

COVERS_SIMD_HEADERS = "triangles.c"

chosen: dict[tuple[Path, object], object] = {}
for build in sys.argv[1:]:
    for entry in json.loads(Path(build, "compile_commands.json").read_text()):
        path = Path(entry["directory"], entry["file"]).resolve()
        is_generated = path.is_relative_to(entry["directory"]) and "unity" not in path.name
        if is_generated:
            continue
        varies = path.name == COVERS_SIMD_HEADERS or "KERNELS_" in path.read_text()
        chosen.setdefault((path, varies and entry["output"]), entry)
json.dump(list(chosen.values()), sys.stdout)
