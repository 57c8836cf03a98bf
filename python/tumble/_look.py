"""Turns the keywords that are the command's flags into the library's look."""

import os
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tumble import _arrays
from tumble._library import ArgumentError, CData, PathLike, c_string, create, ffi, lib
from tumble._model import Model

# In the order of the library's enums.
SHADINGS = "studio", "headlight", "unlit", "normals"
STYLES = "solid", "wireframe", "edges", "points", "outline"
CHANNELS = (
    "none metallic roughness occlusion emission uv facing parts height intensity class"
).split()
CULLINGS = "auto", "none", "back"
PRESETS = "studio", "daylight", "sunset", "overcast"
LIGHTS = "auto", "on", "only", "off"


class Environment:
    """The light of the studio shading. Making one is slow, so keep it for every frame."""

    def __init__(self, source: PathLike | ArrayLike) -> None:
        """From an .hdr or .exr file, or an equirectangular array of linear red, green and blue."""
        destroy = lib.tumble_environment_destroy
        if isinstance(source, (str, os.PathLike)):
            pointer = create(lib.tumble_environment_load, destroy, c_string(source))
            source = os.path.abspath(source)
        else:
            source = pixels = _arrays.packed("environment", source, np.float32, (None, None, 3))
            height, width, _ = pixels.shape
            floats = ffi.from_buffer("float[]", pixels)
            pointer = create(lib.tumble_environment_create, destroy, floats, width, height)
        self._pointer, self._source = pointer, source

    def __reduce__(self) -> tuple[Any, ...]:
        return Environment, (self._source,)


Parts = str | int | Iterable[str | int]


def _matches(model: Model, patterns: Parts) -> set[int]:
    found = set()
    for pattern in [patterns] if isinstance(patterns, (str, int, np.integer)) else patterns:
        if isinstance(pattern, str):
            glob, is_match = c_string(pattern), lib.tumble_model_part_matches
            parts = {i for i in range(len(model.parts)) if is_match(model._pointer, i, glob)}
            if not parts:
                warnings.warn(f"{pattern!r} matches no part; model.parts lists them", stacklevel=4)
            found |= parts
        elif 0 <= pattern < len(model.parts):
            found.add(int(pattern))
        else:
            raise ArgumentError(f"there is no part {pattern} among the model's {len(model.parts)}")
    return found


def hidden_parts(model: Model, hide: Parts | None, only: Parts | None) -> CData:
    if hide is None and only is None:
        return ffi.NULL
    everything = set(range(len(model.parts)))
    shown = everything if only is None else _matches(model, only)
    shown -= _matches(model, () if hide is None else hide)
    return ffi.new("_Bool[]", [i not in shown for i in range(len(model.parts))])


def hidden_classes(shown: int | Iterable[int] | None) -> CData:
    if shown is None:
        return ffi.NULL
    numbers = {shown} if isinstance(shown, (int, np.integer)) else set(shown)
    every = range(lib.TUMBLE_CLASS_COUNT)
    if not numbers <= set(every):
        raise ArgumentError("classes must be whole numbers from 0 to 255, such as (2, 6)")
    return ffi.new("_Bool[]", [number not in numbers for number in every])
