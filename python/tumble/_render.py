"""Draws a model straight into new NumPy arrays."""

import multiprocessing
import operator
import os
import threading
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from tumble import _arrays
from tumble._camera import Camera
from tumble._frame import Frame
from tumble._library import ArgumentError, CData, PathLike, choose, create, exception_for, ffi
from tumble._library import is_main_thread, lib, only_in_this_process, progress_callback, run, text
from tumble._look import (
    CHANNELS,
    CULLINGS,
    LIGHTS,
    PRESETS,
    SHADINGS,
    STYLES,
    Environment,
    Parts,
    hidden_classes,
    hidden_parts,
)
from tumble._model import Model

# Each output's field of the image, its dtype, and the shape of one pixel.
OUTPUTS = {
    "color": ("pixels", "u1", (4,)),
    "depth": ("depth", "f4", ()),
    "normals": ("normals", "f4", (3,)),
    "ids": ("parts", "i4", ()),
    "faces": ("faces", "i4", ()),
}

_local = threading.local()


def _renderer(threads: int | None, cpu: str) -> CData:
    """Each thread keeps its last one. A worker is one of several, and so takes one core."""
    if threads is None:
        threads = 0 if is_main_thread() and multiprocessing.parent_process() is None else 1
    key = os.getpid(), threads, cpu
    if getattr(_local, "key", None) != key:
        number = choose("cpu", cpu, ("best", "baseline", "avx2", "avx512"))
        options = ffi.new("tumble_renderer_options *", {"threads": threads, "cpu": number})
        options.progress = progress_callback()
        destroy = only_in_this_process(lib.tumble_renderer_destroy)
        _local.renderer, _local.key = create(lib.tumble_renderer_create, destroy, options), key
    return _local.renderer


def _switch(keyword: str, value: bool | str) -> bool:
    return choose(keyword, value, ("off", "on")) == 1 if isinstance(value, str) else bool(value)


def _image(
    size: tuple[int, int], outputs: str | Iterable[str]
) -> tuple[CData, dict[str, _arrays.Array]]:
    if len(size) != 2 or not all(1 <= side <= lib.TUMBLE_MAX_IMAGE_SIZE for side in size):
        raise ArgumentError(f"size is {size}; each side must be 1 to {lib.TUMBLE_MAX_IMAGE_SIZE}")
    width, height = map(operator.index, size)
    image = ffi.new("tumble_image *", {"width": width, "height": height})
    image.format = lib.TUMBLE_PIXELS_RGBA8
    arrays = {}
    for name in [outputs] if isinstance(outputs, str) else outputs:
        choose("an output", name, OUTPUTS)
        field, dtype, pixel = OUTPUTS[name]
        arrays[name] = np.empty((height, width, *pixel), dtype)
        setattr(image, field, ffi.cast("void *", ffi.from_buffer(arrays[name])))
    return image, arrays


def render(
    model: Model,
    camera: Camera | None = None,
    size: tuple[int, int] = (640, 480),
    outputs: str | Iterable[str] = ("color", "depth"),
    *,
    shading: str = "studio",
    style: str = "solid",
    channel: str = "none",
    aa: bool | str = True,
    cull: str = "auto",
    background: _arrays.Color | None = None,
    environment: Environment | PathLike | None = None,
    backdrop: float | None = None,
    exposure: float = 0,
    light_angle: float = 0,
    lights: str = "auto",
    shadows: bool | str = True,
    ground: bool | str = False,
    point_size: float = 0,
    hide: Parts | None = None,
    only: Parts | None = None,
    classes: int | Iterable[int] | None = None,
    section: ArrayLike | None = None,
    animation: str | int | None = None,
    time: float | None = None,
    threads: int | None = None,
    cpu: str = "best",
) -> Frame:
    """Draws `outputs`, of color, depth, normals, ids and faces, at `size`: width and height.

    The keywords are the command's flags, but the default background is transparent. `hide` and
    `only` take globs or parts' places. Without a camera the model is framed. It releases the GIL.
    """
    if not isinstance(model, Model) or not isinstance(camera, (Camera, type(None))):
        raise TypeError("render() takes a tumble.Model, and then a tumble.Camera")
    if animation is not None or time is not None:
        model = model.pose(animation or 0, time or 0)
    image, arrays = _image(size, outputs)
    view = (camera or Camera.framing(model))._place(model, (image.width, image.height))

    look = ffi.new("tumble_look *")
    look.shading, look.style = choose("shading", shading, SHADINGS), choose("style", style, STYLES)
    look.channel = choose("channel", channel, CHANNELS)
    look.lights = choose("lights", lights, LIGHTS)
    look.cull = choose("cull", cull, CULLINGS)
    look.draft, look.no_shadows = not _switch("aa", aa), not _switch("shadows", shadows)
    look.ground_shadow = _switch("ground", ground)
    look.exposure, look.light_angle, look.point_size = exposure, light_angle, point_size
    look.hidden_parts = hidden = hidden_parts(model, hide, only)
    look.hidden_classes = class_flags = hidden_classes(classes)
    if background is not None and not (isinstance(background, str) and background == "none"):
        look.background = _arrays.color("background", background)
    if section is not None:
        look.section = _arrays.numbers("section", section, (4,)).astype(float).tolist()
    if backdrop is not None:
        look.backdrop, look.backdrop_blur = True, backdrop
    if isinstance(environment, str) and environment in PRESETS:
        look.preset = PRESETS.index(environment)
    elif environment is not None:
        light = environment if isinstance(environment, Environment) else Environment(environment)
        look.environment = light._pointer

    renderer = _renderer(threads, cpu)
    status = run(lib.tumble_render, renderer, model._pointer, view, look, image)
    del hidden, class_flags  # They had to last until now.
    if status != lib.TUMBLE_OK:
        raise exception_for(status, text(lib.tumble_renderer_error(renderer).message))
    pinhole = lib.tumble_camera_to_pinhole(view, image.width, image.height)
    K, pose = (np.array([list(row) for row in m]) for m in (pinhole.k, pinhole.world_to_camera))
    return Frame(arrays, K, pose)
