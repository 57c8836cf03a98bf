"""libtumble itself: its errors, the lifetime of its objects, and what a fork does to them."""

import os
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeAlias

from tumble._ffi import ffi as ffi

CData: TypeAlias = Any
PathLike: TypeAlias = str | os.PathLike[str]

lib = ffi.dlopen(str(Path(__file__).with_name("libtumble.so")))


class Error(Exception):
    """Any failure. The message is the library's own."""


class FileError(Error, OSError):
    """A file could not be read."""


class ArgumentError(Error, ValueError):
    """An argument means nothing."""


class OutOfMemoryError(Error, MemoryError):
    """Memory ran out."""


def version() -> str:
    number = lib.tumble_version()
    return f"{number // 10000}.{number // 100 % 100}.{number % 100}"


def text(pointer: CData) -> str:
    """A name from a file, which need not be UTF-8."""
    return bytes(ffi.string(pointer)).decode(errors="backslashreplace")


def c_string(value: PathLike) -> CData:
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ArgumentError(f"{value!r} has a zero byte")
    return ffi.new("char[]", encoded)


def exception_for(status: int, message: str) -> Error:
    kinds: dict[int, type[Error]] = {
        lib.TUMBLE_ERROR_FILE: FileError,
        lib.TUMBLE_ERROR_ARGUMENT: ArgumentError,
        lib.TUMBLE_ERROR_MEMORY: OutOfMemoryError,
    }
    return kinds.get(status, Error)(message)


def choose(keyword: str, value: object, names: Iterable[str]) -> int:
    """Gives the place of a name among those of one of the library's enums."""
    known = list(names)
    if not isinstance(value, str) or value not in known:
        raise ArgumentError(f"{keyword} is {value!r}, and not one of: {', '.join(known)}")
    return known.index(value)


class Gate:
    """A fork waits until no thread is in the library, whose locks the child would find held."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.condition = threading.Condition()
        self.inside = self.forking = 0

    def __enter__(self) -> None:
        with self.condition:
            self.condition.wait_for(lambda: not self.forking)
            self.inside += 1

    def __exit__(self, *exception: object) -> None:
        with self.condition:
            self.inside -= 1
            self.condition.notify_all()

    def close(self) -> None:
        with self.condition:
            self.forking += 1
            self.condition.wait_for(lambda: not self.inside)

    def open(self) -> None:
        with self.condition:
            self.forking -= 1
            self.condition.notify_all()


gate = Gate()
os.register_at_fork(before=gate.close, after_in_parent=gate.open, after_in_child=gate.reset)


def call(function: Callable[..., CData], *arguments: object) -> CData:
    """For a function that ends with an error and fails with NULL or false. It releases the GIL."""
    error = ffi.new("tumble_error *")
    with gate:
        result = function(*arguments, error)
    if not result:
        raise exception_for(error.status, text(error.message))
    return result


def owned(pointer: CData, destroy: Callable[[CData], None]) -> CData:
    """A forked child lacks its parent's threads, so it must not wait for them to end."""
    creator, current = os.getpid(), os.getpid
    return ffi.gc(pointer, lambda own: destroy(own) if current() == creator else None)
