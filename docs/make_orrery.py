"""Makes the README's orrery, as a glTF with brass, glass, wood and one looping clip."""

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


def circle(radius: float, centre: tuple[float, float] = (0, 0), turn: float = 0.5) -> Outline:
    angles = np.linspace(0, 2 * np.pi * turn, 33) - np.pi / 2
    return [(centre[0] + radius * np.cos(a), centre[1] + radius * np.sin(a)) for a in angles]


def slab(inner: float, outer: float, low: float, high: float, bevel: float = 0.008) -> Outline:
    """A corner is given twice, which keeps it sharp."""
    corners = [(outer - bevel, low), (outer, low + bevel), (outer, high - bevel)]
    corners += [(outer - bevel, high), (inner, high)]
    return [(inner, low), *[corner for corner in corners for _ in range(2)], (inner, low)]


def clouds(seed: int, stretch: float) -> Array:
    """Noise from 0 to 1 that tiles, and is `stretch` times finer down than across."""
    across, down = np.meshgrid(*[np.fft.fftfreq(512, 1 / 512)] * 2)
    spectrum = np.fft.fft2(np.random.default_rng(seed).normal(size=(512, 512)))
    noise: Array = np.fft.ifft2(spectrum / (3 + np.hypot(across, down / stretch)) ** 2).real
    return np.asarray((noise - noise.min()) / np.ptp(noise))


class Orrery:
    def __init__(self) -> None:
        self.file: dict[str, Any] = {"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]}
        self.file["extensionsUsed"] = ["KHR_materials_transmission", "KHR_materials_clearcoat"]
        self.clip: dict[str, Any] = {"name": "A year", "channels": [], "samplers": []}
        self.file["animations"] = [self.clip]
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
    o = Orrery()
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
