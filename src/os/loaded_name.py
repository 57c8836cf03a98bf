"""Prints the name by which library_open() finds the library that the build has the headers of.

Usage: loaded_name.py NAME FOLDER COMPILER..., where -lNAME -LFOLDER would link the library. The
name has the version of the library's binary interface in it, which differs between distributions.
"""

import re
import subprocess
import sys

name, folder, *compiler = sys.argv[1:]


def output(*command: str) -> str:
    return subprocess.check_output(command, text=True).strip()


def find(file: str) -> str:
    return output(*compiler, "-B", folder, f"-print-file-name={file}")


print(re.findall(r"SONAME\s+(\S+)", output("objdump", "-p", find(f"lib{name}.so")))[0], end="")
