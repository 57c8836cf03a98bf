"""Writes the C file that defines sample.h's array: embed.py OUTPUT FILE..."""

import sys
from pathlib import Path


def main(output: Path, *files: Path) -> None:
    lines = ['#include "cli/sample.h"']
    for index, file in enumerate(files):
        content = ",".join(map(str, file.read_bytes()))
        lines.append(f"static const uint8_t bytes_{index}[] = {{{content}}};")
    lines.append("const tumble_memory_file SAMPLE_FILES[] = {")
    lines += [f'{{"{file.name}", bytes_{i}, sizeof bytes_{i}}},' for i, file in enumerate(files)]
    lines += ["};", f"const size_t SAMPLE_FILE_COUNT = {len(files)};", ""]
    output.write_text("\n".join(lines))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
