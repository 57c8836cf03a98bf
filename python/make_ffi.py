"""Writes the module from which cffi knows the library's types, so that they cannot drift."""

import re
import sys
from pathlib import Path

from cffi import FFI


def declarations(header: Path) -> str:
    text = header.read_text().replace("\\\n", "")
    return re.sub(r"^#.*|TUMBLE_API", "", text, flags=re.MULTILINE)


def main() -> None:
    ffi = FFI()
    ffi.cdef("".join(declarations(Path(name)) for name in sys.argv[2:]))
    ffi.set_source("tumble._ffi", None)
    ffi.emit_python_code(sys.argv[1])


if __name__ == "__main__":
    main()
