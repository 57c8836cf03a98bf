"""libtumble itself: its errors, the lifetime of its objects, and what a fork does to them."""

import os
import threading
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import starmap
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
    """A fork waits until no thread is in the library, whose locks the child would find held.

    Each thread holds a lock of its own while it is in the library, and a fork takes them all.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.joining, self.local = threading.RLock(), threading.local()
        self.locks: weakref.WeakSet[threading.RLock] = weakref.WeakSet()

    def own_lock(self) -> "threading.RLock":
        if not hasattr(self.local, "lock"):
            with self.joining:
                self.locks.add(new := threading.RLock())
                self.local.lock = new
        lock: threading.RLock = self.local.lock
        return lock

    def close(self) -> None:
        self.joining.acquire()
        for lock in self.locks:
            lock.acquire()

    def open(self) -> None:
        for lock in (*self.locks, self.joining):
            with suppress(RuntimeError):  # An interrupt stopped close() before it took this lock.
                lock.release()


gate = Gate()
os.register_at_fork(before=gate.close, after_in_parent=gate.open, after_in_child=gate.reset)

# What signal handlers have raised in the main thread while it was in the library.
_interrupts: list[BaseException] = []

# Python runs its signal handlers on entering any function. If one raises, the library gets false.
_run_signal_handlers = ffi.callback(
    "_Bool(void *, double)",
    lambda context, fraction: True,
    error=False,
    onerror=lambda kind, exception, traceback: _interrupts.append(exception),
)


def is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def progress_callback() -> CData:
    """Lets Ctrl-C stop a long call. Only the main thread handles signals."""
    return _run_signal_handlers if is_main_thread() else ffi.NULL


def run(function: Callable[..., CData], *arguments: object) -> CData:
    """For a call that may be long. It releases the GIL, and raises what interrupted it."""
    lock = gate.own_lock()
    # Since Python 3.14 an interrupt can come just as `with` has taken a lock, and leave it held.
    try:
        lock.acquire()
        result = function(*arguments)
    finally:
        try:
            lock.release()
        except RuntimeError:  # An interrupt came while this thread waited for a fork.
            pass
    if _interrupts and is_main_thread():
        interrupt = _interrupts.pop()
        _interrupts.clear()
        raise interrupt
    return result


def call(function: Callable[..., CData], *arguments: object) -> CData:
    """For a function that ends with an error, and returns a status or else an object."""
    error = ffi.new("tumble_error *")
    result = run(function, *arguments, error)
    if result != lib.TUMBLE_OK if type(result) is int else not result:
        raise exception_for(error.status, text(error.message))
    return result


def create(
    function: Callable[..., CData], destroy: Callable[[CData], None], *arguments: object
) -> CData:
    """For a function that makes an object, which is destroyed with its last reference."""

    def make(*arguments: object) -> CData:
        # No Python code runs between these two calls, so an interrupt cannot leak the object.
        return next(map(ffi.gc, starmap(function, [arguments]), [destroy]))

    return call(make, *arguments)


def only_in_this_process(destroy: Callable[[CData], None]) -> Callable[[CData], None]:
    """A forked child lacks its parent's threads, so it must not wait for them to end."""
    creator, current = os.getpid(), os.getpid
    return lambda pointer: destroy(pointer) if current() == creator else None
