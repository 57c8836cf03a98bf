"""Scenes of models that move."""

import math
import threading
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble import _arrays, _trimesh
from tumble._library import ArgumentError, call, choose, create, ffi, lib
from tumble._model import Group, Model, mesh

LIGHT_KINDS = "directional", "point", "spot"  # In the order of the library's enum.


class _Showing(NamedTuple):
    """An object, but for its transform."""

    model: Model
    color: int  # As 0xAARRGGBB, or 0 for the model's own.
    visible: bool


class _Copy:
    """One thread's tumble_scene, which follows a Scene, so that threads need no lock."""

    def __init__(self, up: list[float] | None) -> None:
        self.pointer = create(lib.tumble_scene_create, lib.tumble_scene_destroy, up or ffi.NULL)
        self.showings: list[_Showing] = []  # They keep alive the models that the library borrows.
        self.lights: list[dict[str, Any]] = []
        self.version = -1
        self.model: Model

    def follow(self, scene: "Scene") -> None:
        version, showings, lights = scene._version, scene._showings[:], scene._lights[:]
        known, item = self.showings, ffi.new("tumble_object *")
        self.showings = known + showings  # Until the library has let go of the old ones.
        for index, showing in enumerate(showings if showings != known else ()):
            if index >= len(known) or known[index] is not showing:
                item.model, item.color = showing.model._pointer, showing.color
                item.is_hidden = not showing.visible
                call(lib.tumble_scene_set_object, self.pointer, index, item)
        for index, fields in enumerate(lights if lights != self.lights else ()):
            call(lib.tumble_scene_set_light, self.pointer, index, [fields])
        rows = ffi.from_buffer("double[]", scene._rows[: len(showings)])
        call(lib.tumble_scene_move, self.pointer, 0, len(showings), rows)
        pointer = call(lib.tumble_scene_model, self.pointer)
        self.model = Model(pointer, None, (self.pointer, showings))
        self.showings, self.lights, self.version = showings, lights, version


class Object:
    """One showing of a model in a scene. Its properties may be set between frames."""

    def __init__(self, scene: "Scene", index: int) -> None:
        """Use Scene.add()."""
        self._scene, self._index = scene, index

    def _change(self, **fields: Any) -> None:
        showings = self._scene._showings
        showings[self._index] = showings[self._index]._replace(**fields)
        self._scene._version += 1

    @property
    def id(self) -> int:
        """Its number in a frame's `objects`."""
        return self._index

    @property
    def transform(self) -> NDArray[np.float64]:
        """4x4, rows first, from the model's coordinates to the scene's."""
        return _arrays.read_only(_whole(self._scene._rows[self._index]))

    @transform.setter
    def transform(self, matrix: ArrayLike) -> None:
        self._scene._rows[self._index] = _arrays.affine_rows("transform", matrix)
        self._scene._version += 1

    @property
    def model(self) -> Model:
        """Set this to another pose to animate the object."""
        return self._scene._showings[self._index].model

    @model.setter
    def model(self, model: Model | _trimesh.Trimesh) -> None:
        self._change(model=_as_model(model))

    @property
    def color(self) -> tuple[float, ...] | None:
        """Red, green, blue and opacity in place of the model's colours, or None."""
        word = self._scene._showings[self._index].color
        return tuple((word >> shift & 255) / 255 for shift in (16, 8, 0, 24)) if word else None

    @color.setter
    def color(self, color: _arrays.Color | None) -> None:
        self._change(color=_color(color))

    @property
    def visible(self) -> bool:
        return self._scene._showings[self._index].visible

    @visible.setter
    def visible(self, visible: bool) -> None:
        self._change(visible=bool(visible))


class Light:
    """One of a scene's lights."""

    def __init__(self, scene: "Scene", index: int) -> None:
        """Use Scene.add_light()."""
        self._scene, self._index = scene, index

    def set(
        self,
        *,
        position: ArrayLike | None = None,
        direction: ArrayLike | None = None,
        color: _arrays.Color | None = None,
        intensity: float | None = None,
        angles: tuple[float, float] | None = None,
    ) -> None:
        """Changes what is given. An intensity of 0 puts the light out."""
        lights = self._scene._lights
        changes = _light_fields(position, direction, color, intensity, angles)
        lights[self._index] = _checked_light(lights[self._index] | changes)
        self._scene._version += 1


def _light_fields(
    position: ArrayLike | None,
    direction: ArrayLike | None,
    color: _arrays.Color | None,
    intensity: float | None,
    angles: tuple[float, float] | None,
) -> dict[str, Any]:
    """Those that are given, as the fields of a tumble_light."""
    fields: dict[str, Any] = {} if intensity is None else {"intensity": float(intensity)}
    for name, value in ("position", position), ("direction", direction):
        if value is not None:
            fields[name] = _arrays.point(name, value)
    if color is not None:
        fields["color"] = _arrays.color("color", color)
    if angles is not None:
        fields["inner_angle"], fields["outer_angle"] = _arrays.numbers("angles", angles, (2,))
    return fields


def _checked_light(fields: dict[str, Any]) -> dict[str, Any]:
    """The library judges the light now, in a scene of its own, and not at the next frame."""
    trial = _Copy(None)
    call(lib.tumble_scene_set_light, trial.pointer, 0, [fields])
    return fields


def _whole(rows: _arrays.Array) -> NDArray[np.float64]:
    """Gives 3x4 matrices their last row."""
    return np.insert(rows, 3, [0, 0, 0, 1], axis=-2)


def _color(color: _arrays.Color | None) -> int:
    return 0 if color is None else max(_arrays.color("color", color), 1)


def _as_model(model: Model | _trimesh.Trimesh) -> Model:
    if isinstance(model, Model):
        return model
    if not _trimesh.is_trimesh(model):
        raise TypeError(f"a {type(model).__name__} is not a tumble.Model or a trimesh object")
    return mesh(model)


class Scene:
    """Models and poses, each any number of times. Nothing of a model is copied."""

    def __init__(self, *, up: str | ArrayLike = "auto") -> None:
        """`up` is for cameras and the ground. By default it is the first model's."""
        self._up = _arrays.up(up)
        self._showings: list[_Showing] = []
        self._rows = np.empty((0, 3, 4))  # The top of each transform, and then some spare ones.
        self._lights: list[dict[str, Any]] = []
        self._version = 0  # Rises with each change.
        self._local = threading.local()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_local": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _local=threading.local())

    def __repr__(self) -> str:
        return f"<tumble.Scene: {len(self._showings)} objects, {len(self._lights)} lights>"

    def _as_model(self) -> Model:
        """It lasts until this thread asks again after a change."""
        copy: _Copy = getattr(self._local, "copy", None) or _Copy(self._up)
        if copy.version != self._version:
            self._local.copy = None  # A copy that an exception leaves half changed is dropped.
            copy.follow(self)
            self._local.copy = copy
        return copy.model

    def add(
        self,
        model: Model | _trimesh.Trimesh,
        transform: ArrayLike | None = None,
        color: _arrays.Color | None = None,
        visible: bool = True,
    ) -> Object:
        """Objects are numbered from 0 in the order of adding."""
        showing = _Showing(_as_model(model), _color(color), bool(visible))
        index = len(self._showings)
        if index == len(self._rows):
            self._rows = np.concatenate([self._rows, np.tile(np.eye(3, 4), (index + 8, 1, 1))])
        if transform is not None:
            self._rows[index] = _arrays.affine_rows("transform", transform)
        self._showings.append(showing)
        self._version += 1
        return Object(self, index)

    def add_light(
        self,
        kind: str = "directional",
        *,
        position: ArrayLike | None = None,
        direction: ArrayLike | None = None,
        color: _arrays.Color = "ffffff",
        intensity: float = math.pi,
        angles: tuple[float, float] = (30, 45),
    ) -> Light:
        """A directional, point or spot light, which shines along `direction`.

        `intensity` is in lux, or in candela from a position, and pi lux light white fully. A spot
        fades between its two `angles`, which are in degrees from its axis.
        """
        fields = _light_fields(position, direction, color, intensity, angles)
        fields["kind"] = choose("kind", kind, LIGHT_KINDS)
        if kind != "directional" and position is None:
            raise ArgumentError(f"a {kind} light needs a position")
        self._lights.append(_checked_light(fields))
        self._version += 1
        return Light(self, len(self._lights) - 1)

    @property
    def objects(self) -> tuple[Object, ...]:
        return tuple(Object(self, index) for index in range(len(self._showings)))

    @property
    def transforms(self) -> NDArray[np.float64]:
        """Every object's, n by 4 by 4. Setting this is the quick way to move thousands."""
        return _arrays.read_only(_whole(self._rows[: len(self._showings)]))

    @transforms.setter
    def transforms(self, matrices: ArrayLike) -> None:
        count = len(self._showings)
        self._rows[:count] = _arrays.affine_rows("transforms", matrices, (count,))
        self._version += 1

    @property
    def bounds(self) -> NDArray[np.float64]:
        """Of the visible objects: the least x, y and z, and then the greatest."""
        return self._as_model().bounds

    @property
    def parts(self) -> tuple[Group, ...]:
        """Each object's parts in turn. A frame's `ids` are places in this."""
        return self._as_model().parts


Subject: TypeAlias = Model | Scene | _trimesh.Trimesh


def own_subject(subject: Subject) -> Model | Scene:
    """A trimesh scene keeps its objects apart."""
    if isinstance(subject, Scene):
        return subject
    if not _trimesh.is_scene(subject):
        return _as_model(subject)
    scene, models = Scene(), {}
    for matrix, geometry in _trimesh.placed_geometries(subject):
        if id(geometry) not in models:
            models[id(geometry)] = mesh(geometry)
        scene.add(models[id(geometry)], matrix)
    return scene


def model_of(subject: Subject) -> Model:
    """What the library draws."""
    subject = own_subject(subject)
    return subject._as_model() if isinstance(subject, Scene) else subject
