"""Checks the caller's arrays, and gives them the types and layout that the library reads."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from tumble._library import ArgumentError

Array: TypeAlias = NDArray[Any]
Color: TypeAlias = str | ArrayLike


def numbers(name: str, values: ArrayLike, *shapes: tuple[int | None, ...]) -> Array:
    """In a shape, None is any length."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ArgumentError(f"{name}: {error}") from None
    if array.dtype.kind not in "buif":
        raise ArgumentError(f"{name} has the dtype {array.dtype}, and not real numbers")
    for shape in shapes:
        if len(shape) == array.ndim and all(a in (None, b) for a, b in zip(shape, array.shape)):
            return array
    wanted = " or ".join(str(shape).replace("None", "n") for shape in shapes)
    raise ArgumentError(f"{name} has the shape {array.shape}, and not {wanted}")


def packed(
    name: str, values: ArrayLike, dtype: DTypeLike, *shapes: tuple[int | None, ...]
) -> Array:
    """Always a copy, so that what a pickle holds does not follow the caller's later edits."""
    return np.array(numbers(name, values, *shapes), dtype, order="C")


def indices(faces: ArrayLike, vertex_count: int) -> Array:
    """They are checked before they are narrowed, which would turn a wrong one into another."""
    array = numbers("faces", faces, (None, 3))
    is_right = (array >= 0) & (array < vertex_count)
    if array.dtype.kind == "f":
        is_right &= array == np.floor(array)
    if not is_right.all():
        face, corner = np.argwhere(~is_right)[0]
        raise ArgumentError(f"face {face} names vertex {array[face, corner]} of {vertex_count}")
    return np.array(array, np.uint32, order="C")


def colors(name: str, array: Array) -> Array:
    """Gives 0xAARRGGBB. Floats are from 0 to 1, uint16 is to 65535, and other integers to 255."""
    is_wide = array.dtype.kind == "u" and array.dtype.itemsize == 2
    most = 1 if array.dtype.kind in "fb" else 65535 if is_wide else 255
    if not ((array >= -0.01 * most) & (array <= 1.01 * most)).all():
        raise ArgumentError(f"{name} of the dtype {array.dtype} must be from 0 to {most}")
    channels = np.rint(np.clip(array.astype(np.float32) / most, 0, 1) * 255).astype(np.uint32)
    alpha = channels[..., 3] if array.shape[-1] == 4 else np.uint32(255)
    words = (channels[..., :3] << np.array([16, 8, 0], np.uint32)).sum(-1, np.uint32)
    return np.require(words | np.left_shift(alpha, 24, dtype=np.uint32), np.uint32, ["C"])


def surface_colors(words: ArrayLike) -> Array:
    """The library takes colours without any alpha to be opaque, so clear ones get the least."""
    array = np.asarray(words, np.uint32)
    return np.asarray(array | (array < 1 << 24) << 24, np.uint32)


def color(name: str, value: Color) -> int:
    """From "RRGGBB", or from three or four numbers."""
    if not isinstance(value, str):
        return int(colors(name, numbers(name, value, (3,), (4,))[None])[0])
    digits = value.removeprefix("#")
    if len(digits) != 6 or digits.lower().strip("0123456789abcdef"):
        raise ArgumentError(f"{name} is {value!r}, and not six hexadecimal digits")
    return 0xFF000000 | int(digits, 16)
