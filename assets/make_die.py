#!/usr/bin/python3
"""Makes the sample, a rounded die, in this folder: die.obj, die.mtl and their two textures."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[np.float64]

HERE = Path(__file__).parent
RADIUS = 0.26  # Of the edges. The die runs from -1 to 1.
ARC_STEPS = 5  # In each face's half of an edge.
TILE = 320  # Texels along a face.
PIP_RADIUS, PIP_SPACING = 0.18, 0.46
BODY, PIP = (214, 44, 52), (250, 244, 230)

# Each face's right and up, and its pips. Opposite faces add up to seven.
CORNERS = [(-1, -1), (1, 1), (-1, 1), (1, -1)]
FACES = [
    ((1, 0, 0), (0, 0, -1), [(0, 0)]),
    ((-1, 0, 0), (0, 1, 0), CORNERS[:2]),
    ((0, 0, -1), (0, 1, 0), [*CORNERS[:2], (0, 0)]),
    ((0, 0, 1), (0, 1, 0), CORNERS),
    ((1, 0, 0), (0, 1, 0), [*CORNERS, (0, 0)]),
    ((1, 0, 0), (0, 0, 1), [*CORNERS, (-1, 0), (1, 0)]),
]

MATERIAL = f"""newmtl resin
Kd {" ".join(f"{channel / 255:.3f}" for channel in BODY)}
Ks 0.5 0.5 0.5
Ns 120
map_Kd die.png
norm die-normals.png
"""


def make_mesh() -> str:
    """Pulls a grid on each face of a cube onto the surface at RADIUS from a smaller cube."""
    arc = 1 - RADIUS + RADIUS * np.tan(np.linspace(0, np.pi / 4, ARC_STEPS + 1))
    steps = np.concatenate([-arc[::-1], arc])
    numbers: dict[str, dict[str, int]] = {"v": {}, "vt": {}, "vn": {}}

    def number(keyword: str, values: Array) -> int:
        text = " ".join(f"{value:g}" for value in values.round(5) + 0.0)
        return numbers[keyword].setdefault(text, len(numbers[keyword]) + 1)

    def corner(face: int, x: float, y: float) -> str:
        right, up = np.array(FACES[face][:2])
        point = x * right + y * up + np.cross(right, up)
        core = point.clip(RADIUS - 1, 1 - RADIUS)
        normal = (point - core) / np.linalg.norm(point - core)
        uv = np.array([(face % 3 + (x + 1) / 2) / 3, (1 - face // 3 + (y + 1) / 2) / 2])
        return f"{number('v', core + RADIUS * normal)}/{number('vt', uv)}/{number('vn', normal)}"

    faces = [
        "f " + " ".join(corner(face, x, y) for x, y in [(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
        for face in range(6)
        for y0, y1 in zip(steps, steps[1:])
        for x0, x1 in zip(steps, steps[1:])
    ]
    vertices = [f"{keyword} {text}" for keyword in numbers for text in numbers[keyword]]
    header = ["# Made by make_die.py.", "mtllib die.mtl", "o die"]
    return "\n".join([*header, *vertices, "usemtl resin", *faces, ""])


def paint_face(face: int) -> Array:
    """Its colours and then its normals, as six channels. Each pip is a shallow bowl."""
    across = (np.arange(TILE) + 0.5) * 2 / TILE - 1
    points = np.dstack(np.meshgrid(across, -across))
    paint, slope = np.zeros((TILE, TILE, 1)), np.zeros((TILE, TILE, 2))
    for pip in FACES[face][2]:
        offset = points - PIP_SPACING * np.array(pip)
        inside = PIP_RADIUS - np.linalg.norm(offset, axis=2, keepdims=True)
        paint += (inside * TILE / 2 + 0.5).clip(0, 1)
        slope -= 0.7 * offset / PIP_RADIUS * (inside / 0.03 + 0.7).clip(0, 1)
    normals = np.dstack([slope, np.sqrt(1 - (slope**2).sum(axis=2))])
    return np.dstack([(1 - paint) * BODY + paint * PIP, (normals + 1) * 127.5])


def main() -> None:
    (HERE / "die.obj").write_text(make_mesh())
    (HERE / "die.mtl").write_text(MATERIAL)
    rows = [np.hstack([paint_face(face) for face in range(row, row + 3)]) for row in (0, 3)]
    atlas = np.vstack(rows).round().astype(np.uint8)
    Image.fromarray(atlas[..., :3]).save(HERE / "die.png", optimize=True)
    Image.fromarray(atlas[..., 3:]).save(HERE / "die-normals.png", optimize=True)


if __name__ == "__main__":
    main()
