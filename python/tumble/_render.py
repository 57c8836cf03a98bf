"""Draws a model straight into new NumPy arrays."""

import math
import multiprocessing
import operator
import os
import threading
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble import _arrays, _look
from tumble._camera import Camera
from tumble._frame import Frame, Frames
from tumble._library import ArgumentError, CData, PathLike, call, choose, create, exception_for, ffi
from tumble._library import is_main_thread, lib, only_in_this_process, progress_callback, run, text
from tumble._look import Environment, Parts
from tumble._model import Model
from tumble._scene import Subject, model_of, own_subject

# Each output's field of the image, its dtype, and the shape of one pixel.
OUTPUTS = {
    "color": ("pixels", "u1", (4,)),
    "depth": ("depth", "f4", ()),
    "normals": ("normals", "f4", (3,)),
    "ids": ("parts", "i4", ()),
    "faces": ("faces", "i4", ()),
    "objects": ("objects", "i4", ()),
}

_local = threading.local()

# glibc keeps freed memory up to twice its largest freed block of under 32 MB. Without this block,
# it would give each frame's arrays back to the system, and fresh pages cost more than drawing.
np.empty(30 << 20, np.uint8)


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


def _checked_size(size: tuple[int, int]) -> tuple[int, int]:
    if len(size) != 2 or not all(1 <= side <= lib.TUMBLE_MAX_IMAGE_SIZE for side in size):
        raise ArgumentError(f"size is {size}; each side must be 1 to {lib.TUMBLE_MAX_IMAGE_SIZE}")
    return operator.index(size[0]), operator.index(size[1])


def _point_at(images: CData, field: str, array: _arrays.Array, step: int) -> None:
    """Each image's picture is `step` bytes after the one before."""
    start = ffi.cast("char *", ffi.from_buffer(array))
    for index, image in enumerate(images):
        setattr(image, field, ffi.cast("void *", start + index * step))


def _aligned(shape: tuple[int, ...], dtype: str) -> _arrays.Array:
    """The renderer fills an array twice as fast when the array starts on a cache line."""
    block = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(shape, dtype, block, -int(ffi.cast("size_t", ffi.from_buffer(block))) % 64)


def _images(
    count: int | None, size: tuple[int, int], outputs: list[str]
) -> tuple[CData, dict[str, _arrays.Array]]:
    """With None there is one image, and the arrays have no axis of views."""
    fields = {"width": size[0], "height": size[1], "format": lib.TUMBLE_PIXELS_RGBA8}
    images = ffi.new("tumble_image[]", [fields] * (1 if count is None else count))
    arrays, views = {}, () if count is None else (count,)
    for name in outputs:
        choose("an output", name, OUTPUTS)
        field, dtype, pixel = OUTPUTS[name]
        array = arrays[name] = _aligned((*views, size[1], size[0], *pixel), dtype)
        _point_at(images, field, array, array.strides[0])
    return images, arrays


def _background_pictures(value: ArrayLike, count: int, size: tuple[int, int]) -> _arrays.Array:
    """One picture, or one for each camera, as bytes of red, green, blue and alpha."""
    shapes = [(*views, size[1], size[0], depth) for views in ((), (count,)) for depth in (3, 4)]
    array = _arrays.numbers("background", value, *shapes)
    if array.dtype != np.uint8:
        array = _arrays.colors("background", array)[..., None] >> np.array([16, 8, 0, 24]) & 255
    pictures = np.full((*array.shape[:-1], 4), 255, np.uint8)
    pictures[..., : array.shape[-1]] = array
    return pictures


def _matrices(views: CData, size: tuple[int, int]) -> tuple[_arrays.Array, _arrays.Array]:
    """Each view's K, and its world_to_camera."""
    pinholes = [lib.tumble_camera_to_pinhole(views + i, *size) for i in range(len(views))]
    numbers = np.frombuffer(ffi.buffer(ffi.new("tumble_pinhole[]", pinholes)))
    numbers = numbers.reshape(-1, ffi.sizeof("tumble_pinhole") // 8)
    return numbers[:, :9].reshape(-1, 3, 3).copy(), numbers[:, 9:25].reshape(-1, 4, 4).copy()


def _map_deviation(model: Model, reference: Model, limit: float, threads: int) -> list[CData]:
    """The maps over the model and over the reference. The second may be NULL."""
    options = ffi.new("tumble_compare_options *", {"threads": threads, "tolerance": limit})
    removed, destroy = ffi.new("tumble_attribute **"), lib.tumble_attribute_destroy
    arguments = model._pointer, reference._pointer, options, ffi.NULL, removed
    changed = create(lib.tumble_model_map_deviation, destroy, *arguments)
    return [changed, ffi.gc(removed[0], destroy)]


def _hidden_alike(model: Model, hidden: CData, reference: Model, hides_others: bool) -> CData:
    """A reference's part is hidden with the model's part of the same name."""
    flags = {part.name: hidden[i] for i, part in enumerate(model.parts)} if hidden else {}
    return ffi.new("_Bool[]", [flags.get(part.name, hides_others) for part in reference.parts])


@overload
def render(model: Subject, camera: Sequence[Camera], *arguments: Any, **keywords: Any) -> Frames:
    ...


@overload
def render(model: Subject, camera: Camera | None = None, *arguments: Any, **keywords: Any) -> Frame:
    ...


def render(  # type: ignore[misc]
    model: Subject,
    camera: Camera | Sequence[Camera] | None = None,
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
    compare: Subject | None = None,
    max_deviation: float = 0,
    animation: str | int | None = None,
    time: float | None = None,
    threads: int | None = None,
    cpu: str = "best",
) -> Frame:
    """Draws `outputs`, of color, depth, normals, ids, faces and objects, at a width and a height.

    A list of cameras gives Frames, drawn on every core. Without a camera the model is framed.
    The keywords are the command's flags, but the default background is transparent, and may be a
    picture of the same size. `hide` and `only` take globs or parts' places. It releases the GIL.
    """
    subject = own_subject(model)
    if animation is not None or time is not None:
        if not isinstance(subject, Model):
            raise ArgumentError("a scene has no clips; set an object's model to a pose")
        subject = subject.pose(animation or 0, time or 0)
    camera = Camera.framing(subject) if camera is None else camera
    cameras = [camera] if isinstance(camera, Camera) else list(camera)
    if not all(isinstance(item, Camera) for item in cameras):
        raise TypeError("render() takes a model or a scene, and then a tumble.Camera or a list")
    model, size = model_of(subject), _checked_size(size)
    names = [outputs] if isinstance(outputs, str) else list(outputs)
    needed = names if compare is None or "depth" in names else [*names, "depth"]
    images, arrays = _images(None if isinstance(camera, Camera) else len(cameras), size, needed)
    placed = [item._place(model, size) for item in cameras]
    views = ffi.new("tumble_camera[]", [view[0] for view in placed])

    look = ffi.new("tumble_look *")
    look.shading = choose("shading", shading, _look.SHADINGS)
    look.style = choose("style", style, _look.STYLES)
    look.channel = choose("channel", channel, _look.CHANNELS)
    look.lights = choose("lights", lights, _look.LIGHTS)
    look.cull = choose("cull", cull, _look.CULLINGS)
    look.draft, look.no_shadows = not _switch("aa", aa), not _switch("shadows", shadows)
    look.ground_shadow = _switch("ground", ground)
    look.exposure, look.light_angle, look.point_size = exposure, light_angle, point_size
    look.hidden_parts = hidden = _look.hidden_parts(model, hide, only)
    look.hidden_classes = class_flags = _look.hidden_classes(classes)
    if background is not None and np.ndim(background) > 1:
        background = _background_pictures(background, len(cameras), size)
        _point_at(images, "background", background, background.strides[0] * (background.ndim == 4))
    elif background is not None and not (isinstance(background, str) and background == "none"):
        look.background = _arrays.color("background", background)
    if section is not None:
        look.section = _arrays.numbers("section", section, (4,)).astype(float).tolist()
    if backdrop is not None:
        look.backdrop, look.backdrop_blur = True, backdrop
    if isinstance(environment, str) and environment in _look.PRESETS:
        look.preset = _look.PRESETS.index(environment)
    elif environment is not None:
        light = environment if isinstance(environment, Environment) else Environment(environment)
        look.environment = light._pointer

    if compare is not None:
        reference = model_of(own_subject(compare))
        changed, removed = _map_deviation(model, reference, max_deviation, threads or 0)
        look.attribute, look.channel = changed, lib.TUMBLE_CHANNEL_DEVIATION

    renderer = _renderer(threads, cpu)
    status = run(lib.tumble_render_views, renderer, model._pointer, views, look, images, len(views))
    if status != lib.TUMBLE_OK:
        raise exception_for(status, text(lib.tumble_renderer_error(renderer).message))
    if compare is not None and "color" in names:
        look.hidden_parts = hidden = _hidden_alike(model, hidden, reference, only is not None)
        look.attribute, both = removed, (model._pointer, reference._pointer)
        for index in range(len(views)):
            call(lib.tumble_render_removed, renderer, *both, views + index, look, images + index)
    del hidden, class_flags  # They had to last until now.
    arrays = {name: arrays[name] for name in names}
    K, poses = _matrices(views, size)
    return Frame(arrays, K[0], poses[0]) if isinstance(camera, Camera) else Frames(arrays, K, poses)


class Hit(NamedTuple):
    point: NDArray[np.float64]
    distance: float  # From the eye, along the ray.
    part: int  # As in a frame's `ids`.
    object: int  # As in a frame's `objects`.


def pick(
    model: Subject, camera: Camera, size: tuple[int, int], pixel: tuple[float, float]
) -> Hit | None:
    """What the centre of a pixel shows, by its column and row. Nothing is drawn."""
    model, size = model_of(model), _checked_size(size)
    view, hit = camera._place(model, size), ffi.new("tumble_hit *")
    ray = lib.tumble_camera_ray(view, *size, pixel[0] + 0.5, pixel[1] + 0.5, 1)
    status = run(lib.tumble_model_pick, model._pointer, ffi.NULL, ffi.addressof(ray), hit)
    if status != lib.TUMBLE_OK:
        raise exception_for(status, f"the pixel {pixel} could not be picked")
    return (
        Hit(np.array(list(hit.point)), hit.distance, hit.part, hit.object) if hit.is_hit else None
    )
