#!/usr/bin/env python3
"""Checks that what each file in src/ includes keeps to the layout in docs/architecture.md, and
that only a system's own files use what differs between systems."""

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

# Meson chooses among these, so that no file has to ask which system it is on.
SYSTEM_FILE = re.compile(r"(os|window)/(linux|macos|posix|windows)[./].*")
SYSTEM_HEADER = re.compile(
    r"(sys|linux|mach|netinet|arpa|fontconfig)/.*|(dirent|dlfcn|fcntl|fnmatch|fts|ftw|glob|iconv|io"
    r"|langinfo|libgen|link|malloc|poll|pwd|semaphore|signal|spawn|termios|unistd|windows"
    r"|wordexp)\.h"
)
EVERYWHERE_IN_OS = {"pthread.h", "sched.h", "strings.h"}
SYSTEM_MACRO = re.compile(r"\b(_WIN32|_WIN64|_MSC_VER|__MINGW\w+|__APPLE__|__linux__|__unix__)\b")
# Standard headers declare these on Linux. Elsewhere they are missing, or treat paths differently.
# os/windows/libc.h has the few extensions that may be used.
SYSTEM_NAME = re.compile(
    r"\b(PATH_MAX|NAME_MAX|ssize_t|off_t)\b|(?<![\w.>])(aligned_alloc|dprintf|exp10f?|fdopen|fileno"
    r"|fmemopen|fseeko|ftello|getdelim|getline|gmtime_r|localtime_r|memrchr|mempcpy|mkdtemp|mkstemp"
    r"|nanosleep|newlocale|open_memstream|popen|qsort_r|reallocarray|realpath|rename|secure_getenv"
    r"|setenv|sincosf?|strchrnul|strerror_r|strverscmp|tmpfile|vasprintf)\("
)
OTHER_THREADS = {"threads.h", "pthread.h", "SDL_mutex.h", "SDL_thread.h"}
FONT = PurePosixPath("overlay/font.c")


class Include(NamedTuple):
    source: PurePosixPath
    line: int
    header: PurePosixPath
    is_ours: bool


def read_lines(root: Path) -> Iterator[tuple[PurePosixPath, int, str]]:
    for path in sorted(root.rglob("*")):
        if path.suffix in (".c", ".cpp", ".h"):
            for line, text in enumerate(path.read_text().splitlines(), 1):
                yield PurePosixPath(path.relative_to(root)), line, text


def read_includes(root: Path) -> Iterator[Include]:
    for source, line, text in read_lines(root):
        if match := re.match(r'\s*#\s*include\s*(["<])(.+?)[">]', text):
            yield Include(source, line, PurePosixPath(match[2]), match[1] == '"')


def is_for_one_system(source: PurePosixPath) -> bool:
    return bool(SYSTEM_FILE.fullmatch(str(source)))


def find_unportable_code(root: Path) -> Iterator[str]:
    for source, line, text in read_lines(root):
        code = re.sub(r'"(\\.|[^"\\])*"|//.*', "", text)
        if match := SYSTEM_MACRO.search(code):
            yield f"src/{source}:{line}: {match[0]}: give each system a file in os/ or window/"
        if (match := SYSTEM_NAME.search(code)) and not is_for_one_system(source):
            yield f"src/{source}:{line}: {match[0]}: is not on every system; see os/file.h"


def find_fault(include: Include) -> str | None:
    folder, used, name = include.source.parts[0], include.header.parts[0], str(include.header)
    if folder not in RANKS:
        return f"{folder}/ has no place in the order of folders"
    if not include.is_ours:
        if SYSTEM_HEADER.fullmatch(name) and not is_for_one_system(include.source):
            return "only a system's own files in os/ and window/ may include this"
        if folder != "os" and name in EVERYWHERE_IN_OS - OTHER_THREADS:
            return "only os/ may include this"
        if name.startswith("SDL") and folder != "window" and include.source != FONT:
            return "only window/ and the font use SDL"
        if folder != "os" and name in OTHER_THREADS:
            return "threads and mutexes come from os/thread.h"
    elif SYSTEM_FILE.fullmatch(name) and not SYSTEM_FILE.fullmatch(str(include.source)):
        return "only a system's own files may include this"
    elif name == "os/system.h" and folder != "os":
        return "only os/ may include this"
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
    faults += find_unportable_code(root)
    if circle := find_circle(includes):
        faults.append("modules include each other in a circle: " + " -> ".join(circle))
    for text in faults:
        print(text)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
