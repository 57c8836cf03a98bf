"""Cameras. Each is a recipe that the library works out once the picture's size is known."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from tumble import _arrays
from tumble._library import ArgumentError, CData, c_string, call, choose, ffi, lib
from tumble._model import Model

AXES = {
    "x": (1, 0, 0),
    "y": (0, 1, 0),
    "z": (0, 0, 1),
    "-x": (-1, 0, 0),
    "-y": (0, -1, 0),
    "-z": (0, 0, -1),
}


def _point(name: str, value: ArrayLike) -> list[float]:
    point = _arrays.numbers(name, value, (3,))
    if not np.isfinite(point).all():
        raise ArgumentError(f"{name} is not finite")
    return [float(number) for number in point]


def _up(value: str | ArrayLike) -> list[float] | None:
    """None is the model's own."""
    if isinstance(value, str):
        return _point("up", AXES[value]) if choose("up", value, ["auto", *AXES]) else None
    if not np.any(_point("up", value)):
        raise ArgumentError("up has no length")
    return _point("up", value)


def _upright(model: Model, up: list[float] | None, fov: float, ortho_height: float) -> CData:
    camera = ffi.new("tumble_camera *")
    camera[0] = lib.tumble_camera_framing(lib.tumble_model_bounds(model._pointer), 1)
    lib.tumble_camera_set_up(camera, up or model.up)
    camera.field_of_view, camera.orthographic_height = fov, ortho_height
    return camera


def _framing(
    subject: Model,
    turn: tuple[float, float],
    up: list[float] | None,
    fov: float,
    ortho: bool,
    model: Model,
    size: tuple[int, int],
) -> CData:
    camera = _upright(subject, up, fov, float(ortho))
    if (turn, up, fov, ortho) == ((0, 0), None, 45, False):  # This view may be from within a place.
        camera[0] = lib.tumble_camera_framing_model(subject._pointer, size[0] / size[1])
        return camera
    lib.tumble_camera_orbit(camera, *turn)
    lib.tumble_camera_frame_model(camera, subject._pointer, ffi.NULL, size[0] / size[1])
    return camera


def _looking(
    eye: list[float],
    target: list[float],
    up: list[float] | None,
    fov: float,
    ortho_height: float,
    model: Model,
    size: tuple[int, int],
) -> CData:
    camera = _upright(model, up, fov, ortho_height)
    lib.tumble_camera_look_at(camera, eye, target)
    return camera


def _pinhole(fields: dict[str, object], model: Model, size: tuple[int, int]) -> CData:
    pinhole = ffi.new("tumble_pinhole *", fields | {"width": size[0], "height": size[1]})
    camera = ffi.new("tumble_camera *")
    call(lib.tumble_camera_set_pinhole, camera, pinhole, model._pointer)
    return camera


def _from_file(which: str | int, model: Model, size: tuple[int, int]) -> CData:
    index, count = which, len(model.cameras)
    if isinstance(which, str):
        index = lib.tumble_model_find_camera(model._pointer, c_string(which))
    if index not in range(count):
        raise ArgumentError(f"there is no camera {which!r} among the model's {count}")
    return ffi.new("tumble_camera *", lib.tumble_camera_from_model(model._pointer, index))


class Camera:
    """Where the eye is, and its lens. A frame has the matrices that it came to."""

    def __init__(self, place: Callable[[Model, tuple[int, int]], CData]) -> None:
        """Use framing(), look_at(), from_file() or from_opencv()."""
        self._place = place

    @staticmethod
    def framing(
        model: Model,
        azimuth: float = 35,
        elevation: float = 25,
        *,
        fov: float = 45,
        ortho: bool = False,
        up: str | ArrayLike = "auto",
    ) -> "Camera":
        """Fills the picture with the model. Angles are in degrees, and 0, 0 is the front."""
        turn = _point("an angle", [azimuth - 35, elevation - 25, fov])
        return Camera(partial(_framing, model, (turn[0], turn[1]), _up(up), fov, ortho))

    @staticmethod
    def look_at(
        eye: ArrayLike,
        target: ArrayLike = (0, 0, 0),
        *,
        fov: float = 45,
        ortho_height: float = 0,
        up: str | ArrayLike = "auto",
    ) -> "Camera":
        """As gluLookAt. `fov` is vertical, and an `ortho_height` makes it orthographic."""
        ends = _point("eye", eye), _point("target", target)
        if ends[0] == ends[1]:
            raise ArgumentError("eye and target are the same point")
        return Camera(partial(_looking, *ends, _up(up), fov, ortho_height))

    @staticmethod
    def from_file(which: str | int = 0) -> "Camera":
        """One of the drawn model's `cameras`, named as for --use-camera, or by its index from 0."""
        return Camera(partial(_from_file, which))

    @staticmethod
    def from_opencv(K: ArrayLike, world_to_camera: ArrayLike, *, ortho: bool = False) -> "Camera":
        """x is right, y down and z forward. The top left pixel's centre is (0.5, 0.5)."""
        pose = _arrays.numbers("world_to_camera", world_to_camera, (4, 4), (3, 4)).astype(float)
        fields = {
            "k": _arrays.numbers("K", K, (3, 3)).astype(float).tolist(),
            "world_to_camera": [*pose.tolist(), [0, 0, 0, 1]][:4],
            "is_orthographic": ortho,
        }
        return Camera(partial(_pinhole, fields))
