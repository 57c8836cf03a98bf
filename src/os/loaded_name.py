"""Prints the name by which library_open() finds the library that the build has the headers of.

Usage: loaded_name.py SYSTEM NAME FOLDER COMPILER..., where -lNAME -LFOLDER would link the library.
The name has the version of the library's binary interface in it, which differs between
distributions.
"""

import re
import subprocess
import sys
from pathlib import Path

system, name, folder, *compiler = sys.argv[1:]


def output(*command: str) -> str:
    return subprocess.check_output(command, text=True).strip()


def soname() -> str:
    library = output(*compiler, "-B", folder, f"-print-file-name=lib{name}.so")
    return str(re.findall(r"SONAME\s+(\S+)", output("objdump", "-p", library))[0])


def dylib_path() -> str:
    """macOS does not search Homebrew's folder, so this is a whole path."""
    link = Path(folder, f"lib{name}.dylib")
    return str(link.parent / link.readlink() if link.is_symlink() else link)


def dll_name() -> str:
    """An import library, of mingw-w64's kind or Microsoft's, names its DLL."""
    files = [Path(folder, file) for file in (f"lib{name}.dll.a", f"lib{name}.lib", f"{name}.lib")]
    content = next(file for file in files if file.exists()).read_bytes()
    return str(re.findall(rb"\0([\w.+-]+\.dll)\0", content)[0].decode())


print({"darwin": dylib_path, "windows": dll_name}.get(system, soname)(), end="")
