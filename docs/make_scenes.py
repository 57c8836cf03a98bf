"""Makes the models that the README shows: an orrery, glassware, a tree of splats and more."""

import io
import json
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

Array = NDArray[np.float64]
Outline = Sequence[tuple[float, float]]  # Of a shape that is turned about y: (radius, height).
SECONDS = 5


def circle(radius: float, height: float = 0) -> Outline:
    angles = np.linspace(0, np.pi, 33) - np.pi / 2
    return [(radius * np.cos(a), height + radius * np.sin(a)) for a in angles]


def slab(inner: float, outer: float, low: float, high: float, bevel: float = 0.008) -> Outline:
    """A corner is given twice, which keeps it sharp."""
    corners = [(outer - bevel, low), (outer, low + bevel), (outer, high - bevel)]
    corners += [(outer - bevel, high), (inner, high)]
    return [(inner, low), *[corner for corner in corners for _ in range(2)], (inner, low)]


def curve(*corners: tuple[float, float]) -> Outline:
    """Rounds the corners off by Chaikin's method."""
    points = np.array(corners, float)
    for _ in range(3):
        cuts = [0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]]
        points = np.vstack([points[0], np.hstack(cuts).reshape(-1, 2), points[-1]])
    return [(radius, height) for radius, height in points]


PAWN = curve((0, 0), (0.3, 0), (0.3, 0.1), (0.13, 0.16), (0.07, 0.5), (0.24, 0.53), (0.02, 0.58),
             (0.19, 0.68), (0.14, 0.87), (0, 0.87))
VASE = curve((0, 0), (0.17, 0), (0.18, 0.05), (0.4, 0.5), (0.08, 0.75), (0.1, 0.95), (0.22, 1.05),
             (0.07, 0.98), (0, 0.7))
BOWL = curve((0, 0), (0.2, 0), (0.2, 0.04), (0.45, 0.15), (0.52, 0.4), (0.47, 0.4), (0.4, 0.15),
             (0, 0.07))


def clouds(seed: int, stretch: float) -> Array:
    """Noise from 0 to 1 that tiles, and is `stretch` times finer down than across."""
    across, down = np.meshgrid(*[np.fft.fftfreq(512, 1 / 512)] * 2)
    spectrum = np.fft.fft2(np.random.default_rng(seed).normal(size=(512, 512)))
    noise: Array = np.fft.ifft2(spectrum / (3 + np.hypot(across, down / stretch)) ** 2).real
    return np.asarray((noise - noise.min()) / np.ptp(noise))


class Gltf:
    def __init__(self) -> None:
        self.file: dict[str, Any] = {"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]}
        extensions = "transmission", "volume", "dispersion", "clearcoat"
        self.file["extensionsUsed"] = [f"KHR_materials_{name}" for name in extensions]
        self.clip: dict[str, Any] = {"name": "A year", "channels": [], "samplers": []}
        self.buffer = b""

    def add(self, kind: str, item: dict[str, Any]) -> int:
        self.file.setdefault(kind, []).append(item)
        return len(self.file[kind]) - 1

    def view(self, content: bytes) -> int:
        place = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(content)}
        self.buffer += content + bytes(-len(content) % 4)
        return self.add("bufferViews", place)

    def accessor(self, rows: ArrayLike, kind: str, dtype: str = "<f4") -> int:
        array = np.asarray(rows, dtype).reshape(-1, 1 if kind == "SCALAR" else int(kind[-1]))
        item = {"bufferView": self.view(array.tobytes()), "count": len(array), "type": kind}
        item |= {"min": array.min(0).tolist(), "max": array.max(0).tolist()}
        return self.add("accessors", item | {"componentType": 5126 if "f" in dtype else 5125})

    def material(self, name: str, color: Sequence[float], metal: int, roughness: float) -> int:
        values = {"baseColorFactor": [*color, 1], "metallicFactor": metal}
        values["roughnessFactor"] = roughness
        return self.add("materials", {"name": name, "pbrMetallicRoughness": values})

    def glass(self, tint: Sequence[float], roughness: float, thickness: float) -> int:
        number = self.material("Glass", (1, 1, 1), 0, roughness)
        volume = {"attenuationColor": tint, "attenuationDistance": thickness}
        self.file["materials"][number]["extensions"] = {
            "KHR_materials_transmission": {"transmissionFactor": 1},
            "KHR_materials_volume": volume | {"thicknessFactor": thickness},
            "KHR_materials_dispersion": {"dispersion": 1},
        }
        return number

    def painted(self, name: str, noise: Array, colors: Sequence[Sequence[int]]) -> int:
        steps = np.linspace(0.2, 0.8, len(colors))
        pixels = np.dstack([np.interp(noise, steps, channel) for channel in np.transpose(colors)])
        png = io.BytesIO()
        Image.fromarray(pixels.astype("u1")).save(png, "PNG")
        image = {"name": name, "bufferView": self.view(png.getvalue()), "mimeType": "image/png"}
        texture = self.add("textures", {"source": self.add("images", image)})
        number = self.material(name, (1, 1, 1), 0, 0.4)
        material = self.file["materials"][number]
        material["pbrMetallicRoughness"]["baseColorTexture"] = {"index": texture}
        material["extensions"] = {"KHR_materials_clearcoat": {"clearcoatFactor": 1}}
        return number

    def lathe(self, outline: Outline, material: int, teeth: int = 0) -> int:
        radius, height = np.transpose(outline)[..., None]
        turn = np.linspace(0, 1, 8 * teeth + 1 if teeth else 65)
        cogs = 0.018 * np.clip(2 * np.sin(2 * np.pi * teeth * turn), -1, 1)
        reach = radius + cogs * (radius > 0.9 * radius.max())
        angle, level = 2 * np.pi * turn, height + 0 * turn
        points = np.dstack([reach * np.sin(angle), level, reach * np.cos(angle)])
        around = np.roll(points[:, :-1], -1, 1) - np.roll(points[:, :-1], 1, 1)
        around = np.hstack([around, around[:, :1]])
        around += 1e-9 * np.dstack([np.cos(angle), 0 * angle, -np.sin(angle)])
        normals = np.cross(around, np.gradient(points, axis=0))
        normals /= np.linalg.norm(normals, axis=2, keepdims=True) + 1e-30
        is_flat = np.ptp(height) < radius.max()
        wrapped = np.dstack([turn + 0 * level, level / np.ptp(level)])
        uv = points[..., ::2] / 3 if is_flat else wrapped
        first = np.arange(level.size).reshape(level.shape)[:-1, :-1, None]
        quads = first + [0, 1, len(turn) + 1, 0, len(turn) + 1, len(turn)]
        attributes = {"POSITION": self.accessor(points, "VEC3")}
        attributes["NORMAL"] = self.accessor(normals, "VEC3")
        attributes["TEXCOORD_0"] = self.accessor(uv, "VEC2")
        primitive = {"attributes": attributes, "indices": self.accessor(quads, "SCALAR", "<u4")}
        return self.add("meshes", {"primitives": [primitive | {"material": material}]})

    def node(self, name: str, parent: int | None = None, **values: Any) -> int:
        number = self.add("nodes", {"name": name, **values})
        owner = self.file["scenes"][0] if parent is None else self.file["nodes"][parent]
        owner.setdefault("nodes" if parent is None else "children", []).append(number)
        return number

    def spin(self, node: int, turns: float, start: float = 0) -> int:
        times = np.linspace(0, SECONDS, 25)
        half = np.pi * (start + turns * times / SECONDS)
        keys = np.transpose([0 * half, np.sin(half), 0 * half, np.cos(half)])
        self.file["nodes"][node]["rotation"] = keys[0].tolist()
        self.file["animations"] = [self.clip]
        target = {"node": node, "path": "rotation"}
        self.clip["channels"].append({"sampler": len(self.clip["samplers"]), "target": target})
        sampler = {"input": self.accessor(times, "SCALAR"), "output": self.accessor(keys, "VEC4")}
        self.clip["samplers"].append(sampler)
        return node

    def glb(self) -> bytes:
        text = json.dumps(self.file | {"buffers": [{"byteLength": len(self.buffer)}]}).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.buffer), b"BIN") + self.buffer
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def make_orrery() -> bytes:
    o = Gltf()
    brass = o.material("Brass", (0.89, 0.66, 0.3), 1, 0.25)
    steel = o.material("Steel", (0.75, 0.77, 0.8), 1, 0.2)
    copper = o.material("Copper", (0.93, 0.45, 0.3), 1, 0.3)
    glass = o.material("Glass", (0.9, 0.97, 1), 0, 0)
    clear = {"KHR_materials_transmission": {"transmissionFactor": 1}}
    o.file["materials"][glass] |= {"extensions": clear, "doubleSided": True}
    glow = o.material("Sun", (0.5, 0.2, 0.02), 0, 0.3)
    o.file["materials"][glow]["emissiveFactor"] = [1, 0.42, 0.05]
    wood = o.painted("Walnut", clouds(1, 14), [(48, 24, 14), (104, 58, 30), (62, 32, 18)] * 2)
    sea, land = (24, 70, 150), (70, 130, 64)
    earth = o.painted("Earth", clouds(2, 1), [sea] * 4 + [land, land, (190, 170, 120)])
    bands = o.painted("Saturn", clouds(3, 9), [(170, 120, 70), (235, 210, 165)] * 2)

    o.node("Base", mesh=o.lathe(slab(0, 1.15, 0, 0.13, 0.03), wood))
    o.node("Dial", mesh=o.lathe(slab(0.98, 1.08, 0.13, 0.145, 0.004), brass))
    o.node("Column", mesh=o.lathe(slab(0, 0.035, 0.13, 0.85), steel))
    o.node("Sun", mesh=o.lathe(circle(0.15), glow), translation=[0, 0.92, 0])
    o.node("Globe", mesh=o.lathe(circle(0.25), glass), translation=[0, 0.92, 0])
    o.spin(o.node("Wheel", mesh=o.lathe(slab(0, 0.4, 0.14, 0.19), brass, 32)), 1 / 4)
    for name, place in ("Left pinion", [-0.36, 0, 0.485]), ("Right pinion", [0.6, 0, -0.06]):
        teeth = o.lathe(slab(0.1, 0.2, 0.14, 0.19), copper, 16)
        pinion = o.node(name, mesh=teeth, translation=place)
        o.node("Axle", o.spin(pinion, -1 / 2), mesh=o.lathe(slab(0, 0.1, 0.13, 0.21), steel))

    lying = [0, 0, -(0.5**0.5), 0.5**0.5]
    for name, paint, size, reach, level, turns, start in [
        ("Venus", copper, 0.07, 0.42, 0.5, 2, 0.1),
        ("Earth", earth, 0.12, 0.74, 0.4, 1, 0.62),
        ("Saturn", bands, 0.14, 1.22, 0.3, 1, 0.05),
    ]:
        arm = o.spin(o.node(f"{name}'s arm", translation=[0, level, 0]), turns, start)
        o.node("Collar", arm, mesh=o.lathe(slab(0, 0.075, -0.035, 0.035), brass))
        o.node("Rod", arm, mesh=o.lathe(slab(0, 0.016, 0, reach), brass), rotation=lying)
        elbow = o.node("Elbow", arm, mesh=o.lathe(circle(0.032), brass), translation=[reach, 0, 0])
        o.node("Post", elbow, mesh=o.lathe(slab(0, 0.012, 0, 0.92 - level), brass))
        planet = o.node(name, elbow, mesh=o.lathe(circle(size), paint))
        o.file["nodes"][o.spin(planet, 1)]["translation"] = [0, 0.92 - level, 0]
        if name == "Saturn":
            ring = o.lathe(slab(0.18, 0.27, -0.005, 0.005, 0.002), brass)
            o.node("Ring", planet, mesh=ring, rotation=[np.sin(0.2), 0, 0, np.cos(0.2)])
    return o.glb()


def make_glassware() -> bytes:
    """Clear, tinted and frosted glass on a chessboard."""
    o = Gltf()
    squares = (np.indices((512, 512)) // 32).sum(axis=0) % 2
    board = o.painted("Board", squares, [(60, 36, 24), (225, 205, 170)])
    o.node("Board", mesh=o.lathe(slab(0, 1.45, -0.1, 0, 0.02), board))
    for name, outline, material, place in [
        ("Ball", circle(0.33, 0.33), o.glass((0.95, 1, 1), 0, 0.5), [0.05, 0, 0.7]),
        ("Vase", VASE, o.glass((0.25, 0.65, 0.95), 0, 0.3), [-0.68, 0, 0.2]),
        ("Frosted pawn", PAWN, o.glass((1, 0.65, 0.2), 0.3, 0.2), [0.78, 0, 0.35]),
        ("Red pawn", PAWN, o.material("Red", (0.6, 0.03, 0.02), 0, 0.25), [0.28, 0, -0.3]),
        ("Brass pawn", PAWN, o.material("Brass", (0.89, 0.66, 0.3), 1, 0.2), [-0.3, 0, -0.6]),
    ]:
        o.node(name, mesh=o.lathe(outline, material), translation=place)
    return o.glb()


def make_trinkets() -> dict[str, bytes]:
    """Small models that fill the gallery, by name."""
    models = {}
    for name, outline, color, metal, teeth in [
        ("bowl", BOWL, (0.8, 0.75, 0.65), 0, 0),
        ("gear", slab(0.07, 0.25, 0, 0.06), (0.93, 0.45, 0.3), 1, 18),
        ("pawn", PAWN, (0.6, 0.03, 0.02), 0, 0),
        ("vase", VASE, (0.05, 0.3, 0.5), 0, 0),
    ]:
        o = Gltf()
        o.node(name, mesh=o.lathe(outline, o.material(name, color, metal, 0.2), teeth))
        models[name] = o.glb()
    return models


def make_tree() -> bytes:
    """A cherry tree on a lawn, as the rows of a .splat file. Splats are unlit, so the shade is
    painted in."""
    random = np.random.default_rng(5)
    rows: list[bytes] = []

    def add(centres: Array, axes: ArrayLike, size: tuple[float, float], colors: ArrayLike) -> None:
        """Splats that are size[0] wide, and size[1] long along `axes`. The file has y down."""
        x, y, z = np.broadcast_to(axes, centres.shape).T * [[1], [-1], [-1]]
        turns = np.transpose([np.sqrt(x * x + y * y + z * z) + z, -y, x, 0 * x])
        turns /= np.linalg.norm(turns, axis=1, keepdims=True)
        row = np.zeros(len(centres), "3f4, 3f4, 3u1, u1, 4u1")
        row["f0"], row["f1"] = centres * [1, -1, -1], (size[0], size[0], size[1])
        row["f2"], row["f3"], row["f4"] = np.clip(colors, 0, 255), 220, 128 + 127 * turns
        rows.append(row.tobytes())

    def grow(start: Array, step: Array, radius: float, depth: int) -> None:
        out = np.cross(step, random.normal(size=(int(9000 * radius) + 30, 3)))
        out /= np.linalg.norm(out, axis=1, keepdims=True)
        along = random.random((len(out), 1))
        shade = 0.75 + 0.35 * out[:, :1] + 0.3 * random.random((len(out), 1))
        bark = start + along * step + radius * (1 - 0.3 * along) * out
        add(bark, step, (0.005, 0.02), shade * [104, 76, 60])
        if depth < 2:
            out = random.normal(size=(130, 3))
            shade = np.clip(0.6 + out @ [[0.12], [0.25], [0.08]], 0, 1)
            pink = [176, 84, 120] + shade * [84, 142, 114]
            add(start + step + 0.05 * out, random.normal(size=(130, 3)), (0.007, 0.003), pink)
        aside = np.cross(step, random.normal(size=3))
        aside *= np.linalg.norm(step) / np.linalg.norm(aside)
        across = np.cross(aside, step) / np.linalg.norm(step)
        for turn in (0, 2.1, 4.2) if depth else ():
            fork = step + random.uniform(0.5, 1) * (np.cos(turn) * aside + np.sin(turn) * across)
            grow(start + step, random.uniform(0.52, 0.68) * fork, 0.6 * radius, depth - 1)

    grow(np.zeros(3), np.array([0.04, 0.55, 0]), 0.075, 5)
    reach, angle = 1.1 * np.sqrt(random.random(60000)), random.uniform(0, 2 * np.pi, 60000)
    lawn = np.transpose([reach * np.cos(angle), 0.1 * (1 - reach**2) - 0.08, reach * np.sin(angle)])
    light = (0.4 + 0.5 * reach * reach + 0.35 * random.random(60000))[:, None]
    add(lawn, random.normal((0, 3, 0), 1, (60000, 3)), (0.003, 0.018), light * [110, 160, 62])
    add(lawn[:900] + [0, 0.035, 0], (0, 1, 0), (0.007, 0.002), (light[:900] + 1) * [125, 95, 105])
    return b"".join(rows)
