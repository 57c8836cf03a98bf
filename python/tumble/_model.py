"""Models, from files and from arrays."""

import io
import os
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tumble import _arrays, _trimesh
from tumble._library import ArgumentError, CData, PathLike, c_string, call, create
from tumble._library import exception_for, ffi, lib, progress_callback, text


class Group(NamedTuple):
    """A part or a material."""

    name: str
    triangles: int


class Clip(NamedTuple):
    name: str
    seconds: float


class Report(NamedTuple):
    """What `tumble --check` prints."""

    boundary_edges: int
    holes: int
    non_manifold_edges: int
    flipped_edges: int
    degenerate_faces: int
    duplicate_faces: int
    components: int
    inverted_components: int
    area: float
    volume: float
    overhang_area: float
    thin_area: float
    watertight: bool
    inside_out: bool
    partial: bool
    has_defects: bool
    intersecting_faces: int


class Deviation(NamedTuple):
    """What `tumble --compare` prints."""

    max: float
    reverse_max: float
    mean: float


class Model:
    """It never changes, so threads may share it. A pickle holds only the way to make it again."""

    def __init__(
        self, pointer: CData, remake: Callable[[], "Model"] | None, owner: object = None
    ) -> None:
        """Use load() or mesh()."""
        self._pointer, self._remake, self._owner = pointer, remake, owner
        self._moment: tuple[int, float] | None = None  # The clip and the time of a pose.
        self._framings: dict[object, bytes] = {}  # What Camera.framing() has worked out.

    def __reduce__(self) -> tuple[Any, ...]:
        return self._remake, ()

    def __repr__(self) -> str:
        counts = f"{self.triangles} triangles, {self.lines} lines, {self.points} points"
        return f"<tumble.Model: {counts}>"

    def _list(self, kind: str) -> list[CData]:
        count = getattr(lib, f"tumble_model_{kind}_count")(self._pointer)
        return [getattr(lib, f"tumble_model_{kind}")(self._pointer, i) for i in range(count)]

    def _find(self, kind: str, which: str | int) -> int:
        """A clip or a camera, by the command's name for it or by its index."""
        index, count = which, getattr(lib, f"tumble_model_{kind}_count")(self._pointer)
        if isinstance(which, str):
            index = getattr(lib, f"tumble_model_find_{kind}")(self._pointer, c_string(which))
        if index not in range(count):
            raise ArgumentError(f"there is no {kind} {which!r} among the model's {count}")
        return int(index)

    def _copy_arrays(self, vertices: _arrays.Array | None, faces: _arrays.Array | None) -> None:
        status = lib.tumble_model_copy_arrays(
            self._pointer,
            ffi.NULL if vertices is None else ffi.from_buffer("double[]", vertices),
            ffi.NULL if faces is None else ffi.from_buffer("uint32_t[]", faces),
        )
        if status != lib.TUMBLE_OK:
            raise exception_for(status, "the model's instances are too many for one mesh")

    @cached_property
    def vertices(self) -> NDArray[np.float64]:
        """n by 3, with every instance in its place."""
        vertices = np.empty((lib.tumble_model_vertex_count(self._pointer), 3))
        self._copy_arrays(vertices, None)
        return _arrays.read_only(vertices)

    @cached_property
    def faces(self) -> NDArray[np.uint32]:
        """n by 3 places in `vertices`. A frame's `faces` are places in this."""
        faces = np.empty((lib.tumble_model_face_count(self._pointer), 3), np.uint32)
        self._copy_arrays(None, faces)
        return _arrays.read_only(faces)

    @property
    def triangles(self) -> int:
        return int(lib.tumble_model_triangle_count(self._pointer))

    @property
    def lines(self) -> int:
        return int(lib.tumble_model_line_count(self._pointer))

    @property
    def points(self) -> int:
        return int(lib.tumble_model_point_count(self._pointer))

    @property
    def bounds(self) -> NDArray[np.float64]:
        """The least x, y and z, and then the greatest."""
        box = lib.tumble_model_bounds(self._pointer)
        return np.array([list(box.min), list(box.max)])

    @property
    def up(self) -> tuple[float, ...]:
        up = ffi.new("double[3]")
        lib.tumble_model_up(self._pointer, up)
        return tuple(up)

    @property
    def unit(self) -> str | None:
        name = lib.tumble_unit_name(lib.tumble_model_unit(self._pointer))
        return text(name) if name else None

    @cached_property
    def parts(self) -> tuple[Group, ...]:
        """A frame's `ids` are places in this."""
        return tuple(Group(text(part.name), part.triangle_count) for part in self._list("part"))

    @property
    def materials(self) -> tuple[Group, ...]:
        return tuple(Group(text(item.name), item.triangle_count) for item in self._list("material"))

    @cached_property
    def animations(self) -> tuple[Clip, ...]:
        return tuple(Clip(text(clip.name), clip.seconds) for clip in self._list("clip"))

    @property
    def variants(self) -> tuple[str, ...]:
        return tuple(map(text, self._list("variant")))

    @property
    def cameras(self) -> tuple[str, ...]:
        return tuple(map(text, self._list("camera")))

    @property
    def lights(self) -> tuple[str, ...]:
        return tuple(map(text, self._list("light")))

    @property
    def scenes(self) -> tuple[str, ...]:
        return tuple(map(text, self._list("scene")))

    @property
    def warnings(self) -> tuple[str, ...]:
        """What was wrong with the files, and what was done about it."""
        late = [f"{text(t.name)}: {text(t.problem)}" for t in self._list("texture") if t.problem]
        return (*map(text, self._list("warning")), *late)

    def pose(self, animation: str | int = 0, time: float = 0) -> "Model":
        """The model at a moment of a clip, named as for --animation, or by its index from 0."""
        moment = self._find("clip", animation), time
        return self._posed(moment, partial(self.pose, animation, time))

    def variant(self, name: str | None) -> "Model":
        """The model with the materials of one of its `variants`, or of none. Nothing is read."""
        model = self._posed(self._moment, partial(self.variant, name))
        chosen = ffi.NULL if name is None else c_string(name)
        call(lib.tumble_pose_set_variant, model._owner, chosen)
        return model

    @property
    def morphs(self) -> tuple[str, ...]:
        return tuple(text(morph.name) for morph in self._list("morph"))

    def morph(self, weights: dict[str | int, float]) -> "Model":
        """The model with some of its `morphs` held at weights, each by its name or its index."""
        model, names = self._posed(self._moment, partial(self.morph, dict(weights))), self.morphs
        for which, weight in weights.items():
            indices = [i for i, name in enumerate(names) if which in (i, name)]
            if not indices:
                raise ArgumentError(f"there is no morph target {which!r}; try all_morphs=True")
            if any(lib.tumble_pose_set_morph(model._owner, i, weight) for i in indices):
                raise ArgumentError(f"the weight of {which!r} is not finite")
        return model

    def _posed(self, moment: tuple[int, float] | None, remake: Callable[[], "Model"]) -> "Model":
        # With no threads of its own, a pose still works in a forked child.
        options = ffi.new("tumble_pose_options *", {"threads": 1})
        pose = create(lib.tumble_pose_create, lib.tumble_pose_destroy, self._pointer, options)
        if moment and lib.tumble_pose_set(pose, *moment) != lib.TUMBLE_OK:
            raise ArgumentError("the time is not a number")
        # The pose's destructor keeps this model, which it borrows from, alive until it has run.
        owner = ffi.gc(pose, partial(_release_pose, self))
        model = Model(lib.tumble_pose_model(pose), remake, owner)
        model._moment = moment
        return model

    def check(
        self,
        *,
        tolerance: float | None = None,
        max_overhang: float | None = None,
        min_wall: float = 0,
        threads: int = 0,
    ) -> Report:
        """As `tumble --check` does, with its flags."""
        overhang = ffi.new("tumble_overhang *", {"max_degrees": max_overhang or 0})
        options = ffi.new("tumble_check_options *", {"threads": threads, "min_wall": min_wall})
        options.overhang = ffi.NULL if max_overhang is None else overhang
        options.tolerance = -1 if tolerance == 0 else tolerance or 0
        report = ffi.new("tumble_check_report *")
        call(lib.tumble_model_check, self._pointer, options, report)
        values = {name: getattr(report, name) for name in Report._fields if name != "has_defects"}
        return Report(**values, has_defects=lib.tumble_check_has_defects(report))

    def compare(self, reference: "Model", *, threads: int = 0) -> Deviation:
        """As `tumble --compare` does."""
        options = ffi.new("tumble_compare_options *", {"threads": threads})
        found = ffi.new("tumble_deviation *")
        call(lib.tumble_model_measure_deviation, self._pointer, reference._pointer, options, found)
        return Deviation(found.max, found.reverse_max, found.mean)


def _release_pose(original: Model, pose: CData) -> None:
    ffi.release(pose)


def _load_options(normalize: bool, transform: ArrayLike | None, threads: int) -> list[CData]:
    """The first is the options, and the rest is what those point to."""
    options = ffi.new("tumble_load_options *", {"threads": threads})
    options.progress = progress_callback()
    options.flags = lib.TUMBLE_LOAD_NORMALIZE if normalize else 0
    if transform is None:
        return [options]
    matrix = _arrays.affine_rows("transform", transform)
    options.transform = rows = ffi.new("double[]", matrix.ravel().tolist())
    return [options, rows]


class Readable(Protocol):
    def read(self) -> bytes | str:
        ...


Source = PathLike | bytes | bytearray | memoryview | Readable


def _path_or_bytes(source: Source) -> str | bytes:
    """A file that is open at its start goes by its path, so that its textures are found."""
    if isinstance(source, (str, os.PathLike)):
        return os.fsdecode(source)
    if isinstance(source, (bytes, bytearray, memoryview)):
        return bytes(source)
    if not hasattr(source, "read"):
        raise TypeError(f"a {type(source).__name__} is not a path, bytes or a file object")
    buffer = getattr(source, "buffer", source)
    if isinstance(buffer, io.BufferedReader) and isinstance(buffer.raw, io.FileIO):
        path = buffer.name
        if isinstance(path, str) and os.path.isfile(path) and buffer.tell() == 0:
            if os.path.samestat(os.stat(path), os.fstat(buffer.fileno())):
                return path
    content = source.read()
    return content.encode() if isinstance(content, str) else bytes(content)


def _name_sources(
    sources: list[str | bytes], name: str, options: CData, kept: list[CData]
) -> list[CData]:
    """Gives the names to load, and puts bytes among the options' memory files."""
    contents = [source for source in sources if isinstance(source, bytes)]
    if not contents:
        return [c_string(os.fsdecode(path)) for path in sources]
    if len(contents) < len(sources):
        raise ArgumentError("paths and bytes cannot be loaded together")
    names = [c_string(f"{i}/{name}" if i else name) for i in range(len(contents))]
    buffers = [ffi.from_buffer(content) for content in contents]
    files = ffi.new("tumble_memory_file[]", [*zip(names, buffers, map(len, contents))])
    kept += files, buffers
    options.memory_files, options.memory_file_count = files, len(files)
    return names


def load(
    *sources: Source,
    name: str | None = None,
    normalize: bool = False,
    faces_only: bool = False,
    spread: bool = False,
    all_morphs: bool = False,
    transform: ArrayLike | None = None,
    variant: str | None = None,
    scene: str | None = None,
    color: _arrays.Color | None = None,
    confine: PathLike | None = None,
    quality: float | None = None,
    threads: int = 0,
) -> Model:
    """Reads one file, or several as one scene. Each is a path, bytes or a file object.

    Bytes go by `name`, whose extension gives the format where the content does not tell it.
    `transform` is a 4x4 matrix, applied after `normalize`. `all_morphs` keeps a glTF's morph
    targets that nothing weighs. The rest are the command's flags.
    """
    keywords = {key: value for key, value in locals().items() if key != "sources"}
    options, *kept = _load_options(normalize, transform, threads)
    options.flags |= lib.TUMBLE_LOAD_FACES_ONLY if faces_only else 0
    options.flags |= lib.TUMBLE_LOAD_ALL_MORPHS if all_morphs else 0
    options.flags |= lib.TUMBLE_LOAD_SPREAD if spread else 0
    for field, value in ("variant", variant), ("scene", scene), ("confine", confine):
        if value is not None:
            kept.append(c_string(value))
            setattr(options, field, kept[-1])
    if quality is not None:
        if not 1e-6 <= quality <= 0.1:
            raise ValueError(f"quality must be from 1e-6 to 0.1, not {quality}")
        options.quality = quality
    if color is not None:
        word = _arrays.surface_colors(_arrays.color("color", color))
        kept.append(ffi.new("uint32_t *", int(word)))
        options.colors, options.color_count = kept[-1], 1
    own_name = getattr(sources[0], "name", None) if sources else None
    name = name or os.path.basename(own_name if isinstance(own_name, str) else "") or "model"
    read = [_path_or_bytes(source) for source in sources]
    names = _name_sources(read, name, options, kept)
    destroy = lib.tumble_model_destroy
    pointer = create(lib.tumble_model_load_all, destroy, names, len(names), options)
    keywords |= {"name": name, "confine": None if confine is None else os.path.abspath(confine)}
    again = [os.path.abspath(source) if isinstance(source, str) else source for source in read]
    return Model(pointer, partial(load, *again, **deepcopy(keywords)))


def mesh(
    vertices: ArrayLike | _trimesh.Trimesh,
    faces: ArrayLike | Sequence[Sequence[int]] | None = None,
    *,
    lines: ArrayLike | None = None,
    colors: ArrayLike | None = None,
    face_colors: ArrayLike | None = None,
    normals: ArrayLike | None = None,
    uv: ArrayLike | None = None,
    texture: ArrayLike | None = None,
    color: _arrays.Color | None = None,
    metallic: float | None = None,
    roughness: float | None = None,
    transmission: float | None = None,
    emission: ArrayLike | None = None,
    normalize: bool = False,
    transform: ArrayLike | None = None,
    threads: int = 0,
) -> Model:
    """Makes triangles, which run anticlockwise, and `lines`; or with neither a point cloud.

    `colors`, `normals` and `uv` have a row for each vertex, and v runs up the `texture`. A
    colour's fourth number is its opacity. `color` and the next four are glTF's material values.
    A trimesh object may take the place of `vertices`, and brings its faces and colours.
    """
    if _trimesh.is_trimesh(vertices):
        given = {name: value for name, value in locals().items() if value is not None}
        own = _trimesh.mesh_keywords(given.pop("vertices"))
        if given.keys() & {"colors", "face_colors"}:
            own |= {"colors": None, "face_colors": None}
        return mesh(**own | given)
    positions = _arrays.packed("vertices", cast(ArrayLike, vertices), np.float64, (None, 3))
    count = len(positions)
    buffers = {"double_positions": positions}
    if faces is not None and np.size(faces) > 0:
        buffers["indices"] = _arrays.indices("face", faces, 3, count)
    if lines is not None and np.size(lines) > 0:
        buffers["line_indices"] = _arrays.indices("line", lines, 2, count)
    if colors is not None:
        buffers["colors"] = _surface_colors("colors", colors, count)
    if face_colors is not None:
        face_count = len(buffers.get("indices", ()))
        buffers["face_colors"] = _surface_colors("face_colors", face_colors, face_count)
    if normals is not None:
        buffers["normals"] = _arrays.packed("normals", normals, np.float32, (count, 3))
    if uv is not None:
        buffers["texcoords"] = _arrays.packed("uv", uv, np.float32, (count, 2))
    fields: dict[str, Any] = {"vertex_count": count}
    fields["triangle_count"] = len(buffers.get("indices", ()))
    fields["line_count"] = len(buffers.get("line_indices", ()))
    if texture is not None:
        image = _arrays.numbers("texture", texture, (None, None, 3), (None, None, 4))
        buffers["texture"] = _arrays.colors("texture", image)
        fields["texture_height"], fields["texture_width"], _ = image.shape
    fields["material"] = {
        "color": 0 if color is None else int(_arrays.surface_colors(_arrays.color("color", color))),
        "metallic": metallic or 0,
        "roughness": 0.6 if roughness is None else roughness,
        "transmission": transmission or 0,
        "emission": [0, 0, 0] if emission is None else _arrays.point("emission", emission),
    }
    return _from_buffers("arrays", fields, buffers, normalize, deepcopy(transform), threads)


def _surface_colors(name: str, colors: ArrayLike, count: int) -> _arrays.Array:
    """From a row for each of `count`, or one row for all."""
    rows = _arrays.numbers(name, colors, (count, 3), (count, 4), (3,), (4,))
    words = np.full(count, _arrays.color(name, rows)) if rows.ndim == 1 else None
    return _arrays.surface_colors(_arrays.colors(name, rows) if words is None else words)


def _from_buffers(
    kind: str,
    fields: dict[str, Any],
    buffers: dict[str, _arrays.Array],
    normalize: bool,
    transform: ArrayLike | None,
    threads: int,
) -> Model:
    """`kind` is "arrays" or "splats". The model keeps the struct's fields, for its pickles."""
    pointers = {name: ffi.cast("void *", array.ctypes.data) for name, array in buffers.items()}
    if "material" in fields:
        pointers["material"] = ffi.new("tumble_material *", fields["material"])
    struct = "tumble_arrays *" if kind == "arrays" else "tumble_splat_arrays *"
    arrays, make = ffi.new(struct, fields | pointers), getattr(lib, f"tumble_model_from_{kind}")
    options, *_kept = _load_options(normalize, transform, threads)
    remake = partial(_from_buffers, kind, fields, buffers, normalize, transform, threads)
    return Model(create(make, lib.tumble_model_destroy, arrays, options), remake)


def splats(
    means: ArrayLike,
    quats: ArrayLike,
    scales: ArrayLike,
    opacities: ArrayLike,
    colors: ArrayLike,
    *,
    antialiased: bool = False,
    normalize: bool = False,
    transform: ArrayLike | None = None,
    threads: int = 0,
) -> Model:
    """Makes Gaussian splats from a trainer's arrays, as they are after its activations.

    `quats` are w, x, y, z. `scales` are standard deviations, and `opacities` are from 0 to 1.
    `colors` is n by RGB, from 0 to 1, or n by 1, 4, 9 or 16 spherical harmonics by RGB.
    """
    positions = _arrays.packed("means", means, np.float32, (None, 3))
    count = len(positions)
    shapes = [(count, 3), *((count, bands**2, 3) for bands in range(1, 5))]
    harmonics = _arrays.packed("colors", colors, np.float32, *shapes)
    if harmonics.ndim == 2:
        harmonics = (harmonics[:, None] - 0.5) * np.float32(2 * np.sqrt(np.pi))
    buffers = {
        "positions": positions,
        "rotations": _arrays.packed("quats", quats, np.float32, (count, 4)),
        "scales": _arrays.packed("scales", scales, np.float32, (count, 3)),
        "opacities": _arrays.packed("opacities", opacities, np.float32, (count,), (count, 1)),
        "harmonics": harmonics,
    }
    if (buffers["scales"] < 0).any() or (abs(buffers["opacities"] - 0.5) > 0.501).any():
        raise ArgumentError("scales and opacities must have been through exp and the sigmoid")
    degree = round(harmonics.shape[1] ** 0.5) - 1
    fields = {"count": count, "degree": degree, "is_antialiased": bool(antialiased)}
    return _from_buffers("splats", fields, buffers, normalize, deepcopy(transform), threads)
