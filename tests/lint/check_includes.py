#!/usr/bin/env python3
"""Checks that what each file in src/ includes keeps to the layout in docs/architecture.md."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

# A folder may use those in earlier groups. Folders in one group do not use each other.
LIBRARY = ["os", "base", "math", "mesh", "model", "load", "camera", "render", "inspect"]
PROGRAM = ["importers", "write", "options", "overlay", "stage", "viewer", "window terminal", "cli"]
RANKS = {name: rank for rank, group in enumerate(LIBRARY + PROGRAM) for name in group.split()}

# The program sees a model only through the public headers, inspect/ and these.
MODEL_FOLDERS = {"mesh", "model", "load", "render"}
OPEN_HEADERS = {"model/info.h", "load/formats.h", "render/image.h", "render/workers.h"}

POSIX = re.compile(
    r"(sys|linux|netinet|arpa)/.*|(dirent|dlfcn|fcntl|fnmatch|fts|ftw|glob|iconv|langinfo|libgen"
    r"|poll|pthread|pwd|sched|semaphore|spawn|strings|termios|unistd|wordexp)\.h"
)
OTHER_THREADS = {"threads.h", "pthread.h", "SDL_mutex.h", "SDL_thread.h"}
FONT = PurePosixPath("overlay/font.c")


class Include(NamedTuple):
    source: PurePosixPath
    line: int
    header: PurePosixPath
    is_ours: bool


def read_includes(root: Path) -> Iterator[Include]:
    for path in sorted(root.rglob("*")):
        if path.suffix not in (".c", ".cpp", ".h"):
            continue
        source = PurePosixPath(path.relative_to(root))
        for line, text in enumerate(path.read_text().splitlines(), 1):
            if match := re.match(r'\s*#\s*include\s*(["<])(.+?)[">]', text):
                yield Include(source, line, PurePosixPath(match[2]), match[1] == '"')


def find_fault(include: Include) -> str | None:
    folder, used, name = include.source.parts[0], include.header.parts[0], str(include.header)
    if folder not in RANKS:
        return f"{folder}/ has no place in the order of folders"
    if not include.is_ours:
        if folder in LIBRARY and folder != "os" and POSIX.fullmatch(name):
            return "the library uses POSIX only in os/"
        if name.startswith("SDL") and folder != "window" and include.source != FONT:
            return "only window/ and the font use SDL"
        if folder != "os" and name in OTHER_THREADS:
            return "threads and mutexes come from os/thread.h"
    elif used not in RANKS:
        return "a header is named by its path from src/"
    elif used != folder and RANKS[used] >= RANKS[folder]:
        return f"{folder}/ may not use {used}/"
    elif folder not in LIBRARY and used in MODEL_FOLDERS and name not in OPEN_HEADERS:
        return "the model's insides are hidden from the program"
    return None


def find_circle(includes: list[Include]) -> list[str]:
    """A module is x.c with x.h. Gives some that include each other in a circle, or none."""
    users = graphlib.TopologicalSorter[str]()
    for include in includes:
        user, used = str(include.source.with_suffix("")), str(include.header.with_suffix(""))
        if include.is_ours and user != used:
            users.add(used, user)
    try:
        users.prepare()
    except graphlib.CycleError as error:
        return list(error.args[1])
    return []


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[2] / "src"
    includes = list(read_includes(root))
    faults = [
        f"src/{include.source}:{include.line}: {include.header}: {fault}"
        for include in includes
        if (fault := find_fault(include))
    ]
    if circle := find_circle(includes):
        faults.append("modules include each other in a circle: " + " -> ".join(circle))
    for text in faults:
        print(text)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
