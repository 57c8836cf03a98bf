"""Checks the caller's arrays, and gives them the types and layout that the library reads."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from tumble._library import ArgumentError, choose

Array: TypeAlias = NDArray[Any]
Color: TypeAlias = str | ArrayLike

AXES = "x", "y", "z", "-x", "-y", "-z"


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


def read_only(array: Array) -> Array:
    """An edit of a copy would be lost in silence, so it is made an error."""
    array.flags.writeable = False
    return array


def point(name: str, value: ArrayLike) -> list[float]:
    coordinates = [float(number) for number in numbers(name, value, (3,))]
    if not math.isfinite(sum(coordinates)):
        raise ArgumentError(f"{name} is not finite")
    return coordinates


def up(value: str | ArrayLike) -> list[float] | None:
    """None is the model's own."""
    if isinstance(value, str):
        axis = choose("up", value, ["auto", *AXES]) - 1
        return None if axis < 0 else [float(i == axis) - (i + 3 == axis) for i in range(3)]
    if not any(point("up", value)):
        raise ArgumentError("up has no length")
    return point("up", value)


def affine_rows(name: str, value: ArrayLike, count: tuple[int, ...] = ()) -> Array:
    """The first three rows of a matrix, or of each of `count` matrices."""
    matrix = value if type(value) is np.ndarray else None
    # A link's matrix is set at every frame, and NumPy's own tests are slow on so few numbers.
    if matrix is not None and matrix.shape == (4, 4) and matrix.dtype.kind == "f" and not count:
        *rows, last = matrix.tolist()
        if last == [0, 0, 0, 1] and math.hypot(*rows[0], *rows[1], *rows[2]) <= 1e15:
            return matrix[:3]
    matrix = numbers(name, value, (*count, 4, 4), (*count, 3, 4))
    if not -1e15 <= matrix.min(initial=0) <= matrix.max(initial=0) <= 1e15:
        raise ArgumentError(f"{name} has a number that is not finite, or is past 1e15")
    last = matrix[..., 3:, :].reshape(-1, 4).T.astype(float, order="C")
    last[3] -= 1
    if abs(last).max(initial=0) > 1e-6:
        raise ArgumentError(f"{name} does not end with the row 0, 0, 0, 1; is it transposed?")
    return matrix[..., :3, :]


def indices(element: str, values: ArrayLike, corner_count: int, vertex_count: int) -> Array:
    """They are checked before they are narrowed, which would turn a wrong one into another."""
    array = numbers(f"{element}s", values, (None, corner_count))
    is_right = (array >= 0) & (array < vertex_count)
    if array.dtype.kind == "f":
        is_right &= array == np.floor(array)
    if not is_right.all():
        row, corner = np.argwhere(~is_right)[0]
        raise ArgumentError(f"{element} {row} names vertex {array[row, corner]} of {vertex_count}")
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
    """From "RRGGBB", or from three or four numbers as colors() takes them."""
    if isinstance(value, tuple) and len(value) == 3 and all(type(n) in (int, float) for n in value):
        # Such a colour may change at every frame, and this is many times quicker than NumPy.
        if min(value) >= 0 and max(value) <= 1 and not math.isnan(sum(value)):
            return 0xFF000000 | int.from_bytes(bytes(round(255 * n) for n in value), "big")
    if not isinstance(value, str):
        array = numbers(name, value, (3,), (4,))
        # One colour of (1, 0, 0) is red, and not all but black.
        is_unit = array.dtype.kind == "i" and array.max() <= 1
        return int(colors(name, (array.astype(float) if is_unit else array)[None])[0])
    digits = value.removeprefix("#")
    if len(digits) != 6 or digits.lower().strip("0123456789abcdef"):
        raise ArgumentError(f"{name} is {value!r}, and not six hexadecimal digits")
    return 0xFF000000 | int(digits, 16)
