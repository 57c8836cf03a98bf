"""Closed solids with known measures, each as its vertices and its faces."""

from itertools import product

import numpy as np


def box(low=(0, 0, 0), high=(1, 1, 1)):
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return list(product(*zip(low, high))), faces


def sphere(center=(0, 0, 0), radius=1, rings=24):
    """Its poles are on y."""
    sides = 2 * rings
    points = [(0, 1, 0), (0, -1, 0)]
    for ring, side in product(range(1, rings), range(sides)):
        down, around = np.pi * ring / rings, np.pi * side / rings
        points.append((np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)))

    def at(ring, side):
        return 0 if ring == 0 else 1 if ring == rings else 2 + (ring - 1) * sides + side % sides

    quads = (
        (at(ring, side), at(ring + 1, side), at(ring + 1, side + 1), at(ring, side + 1))
        for ring, side in product(range(rings), range(sides))
    )
    return np.array(points) * radius + center, [tuple(dict.fromkeys(quad)) for quad in quads]


def obj(**parts):
    """The text of an OBJ file with these solids, by name."""
    lines = []
    for name, (vertices, faces) in parts.items():
        lines += [f"o {name}", *("v " + " ".join(repr(float(x)) for x in v) for v in vertices)]
        lines += ["f " + " ".join(str(i - len(vertices)) for i in face) for face in faces]
    return "\n".join(lines) + "\n"


def stl(*solids):
    lines = ["solid"]
    for vertices, faces in solids:
        for face in faces:
            for corners in ((face[0], a, b) for a, b in zip(face[1:], face[2:])):
                lines += ["facet normal 0 0 0", "outer loop"]
                lines += ["vertex " + " ".join(str(x) for x in vertices[i]) for i in corners]
                lines += ["endloop", "endfacet"]
    return "\n".join([*lines, "endsolid\n"])
