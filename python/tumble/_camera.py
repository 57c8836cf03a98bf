"""Cameras. Each is a recipe that the library works out once the picture's size is known."""

from collections.abc import Callable
from functools import partial

from numpy.typing import ArrayLike

from tumble import _arrays
from tumble._library import ArgumentError, CData, call, ffi, lib
from tumble._model import Model
from tumble._scene import Scene, Subject, model_of, own_subject

MOST_KEPT_FRAMINGS = 4096


def _facing_front(model: Model, up: list[float] | None, fov: float, ortho_height: float) -> CData:
    camera = ffi.new("tumble_camera *", {"orientation": [0, 0, 0, 1], "up": [0, 1, 0]})
    camera.distance, camera.field_of_view, camera.orthographic_height = 1, fov, ortho_height
    lib.tumble_camera_set_up(camera, up or model.up)
    return camera


def _framing(
    subject: Model | Scene,
    own_framings: dict[object, bytes],
    turn: tuple[float, float],
    up: list[float] | None,
    fov: float,
    ortho: bool,
    model: Model,
    size: tuple[int, int],
) -> CData:
    """A model keeps its framings for all cameras. A scene moves, so its camera keeps them."""
    framings = subject._framings if isinstance(subject, Model) else own_framings
    key = turn, *(up or ()), fov, ortho, size[0] / size[1]
    if known := framings.get(key):
        camera = ffi.new("tumble_camera *")
        ffi.buffer(camera)[:] = known
        return camera
    shown = model_of(subject)
    camera = _facing_front(shown, up, fov, float(ortho))
    if (turn, up, fov, ortho) == ((35, 25), None, 45, False):  # It may be from within a place.
        camera[0] = lib.tumble_camera_framing_model(shown._pointer, size[0] / size[1])
    else:
        lib.tumble_camera_orbit(camera, *turn)
        lib.tumble_camera_frame_model(camera, shown._pointer, ffi.NULL, size[0] / size[1])
    if len(framings) >= MOST_KEPT_FRAMINGS:
        framings.clear()
    framings[key] = ffi.buffer(camera)[:]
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
    camera = _facing_front(model, up, fov, ortho_height)
    lib.tumble_camera_look_at(camera, eye, target)
    return camera


def _pinhole(fields: dict[str, object], model: Model, size: tuple[int, int]) -> CData:
    pinhole = ffi.new("tumble_pinhole *", fields | {"width": size[0], "height": size[1]})
    camera = ffi.new("tumble_camera *")
    call(lib.tumble_camera_set_pinhole, camera, pinhole, model._pointer)
    return camera


def _from_file(which: str | int, model: Model, size: tuple[int, int]) -> CData:
    index = model._find("camera", which)
    return ffi.new("tumble_camera *", lib.tumble_camera_from_model(model._pointer, index))


class Camera:
    """Where the eye is, and its lens. A frame has the matrices that it came to."""

    def __init__(self, place: Callable[[Model, tuple[int, int]], CData]) -> None:
        """Use framing(), look_at(), from_file() or from_opencv()."""
        self._place = place

    @staticmethod
    def framing(
        model: Subject,
        azimuth: float = 35,
        elevation: float = 25,
        *,
        fov: float = 45,
        ortho: bool = False,
        up: str | ArrayLike = "auto",
    ) -> "Camera":
        """Fills the picture with the model. Angles are in degrees, and 0, 0 is the front.

        A scene is framed as it stands when the camera is first used, and the camera then stays.
        """
        azimuth, elevation, fov = _arrays.point("an angle", [azimuth, elevation, fov])
        lens = _arrays.up(up), fov, bool(ortho)
        return Camera(partial(_framing, own_subject(model), {}, (azimuth, elevation), *lens))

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
        ends = _arrays.point("eye", eye), _arrays.point("target", target)
        if ends[0] == ends[1]:
            raise ArgumentError("eye and target are the same point")
        return Camera(partial(_looking, *ends, _arrays.up(up), fov, ortho_height))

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
