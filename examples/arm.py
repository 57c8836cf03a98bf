"""A robot's arm that moves: writes each frame's picture, depth and masks into a folder.

    python3 examples/arm.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import tumble

FRAME_COUNT = 24
LENGTHS = 0.15, 0.45, 0.35, 0.12  # Of the links, in metres.
AXES = 2, 1, 1, 1  # Each joint turns about z or y.


def cylinder(radius: float, length: float) -> tumble.Model:
    """It stands on the origin. A real arm would have tumble.load("link.stl") here."""
    around = np.exp(2j * np.pi * np.arange(48) / 48)
    profile = (0, 0), (radius, 0), (radius, 0), (radius, length), (radius, length), (0, length)
    vertices = [(r * point.real, r * point.imag, z) for r, z in profile for point in around]
    quads = [(row + i, row + (i + 1) % 48) for row in (0, 96, 192) for i in range(48)]
    faces = [face for a, b in quads for face in ((a, b, b + 48), (a, b + 48, a + 48))]
    return tumble.mesh(vertices, faces, roughness=0.35)


def joint(axis: int, angle: float, height: float) -> NDArray[np.float64]:
    matrix, (a, b) = np.eye(4), ((axis + 1) % 3, (axis + 2) % 3)
    matrix[[a, a, b, b], [a, b, a, b]] = np.cos(angle), -np.sin(angle), np.sin(angle), np.cos(angle)
    matrix[2, 3] = height
    return matrix


def main(folder: Path) -> None:
    scene = tumble.Scene(up="z")
    colors = "404650", "f08020", "f08020", "d0d4dc"
    links = [
        scene.add(cylinder(0.09 / (1 + i / 2), length), color=color)
        for i, (length, color) in enumerate(zip(LENGTHS, colors))
    ]
    scene.add(cylinder(0.8, 0.02), transform=joint(2, 0, -0.02))  # The table.
    camera = tumble.Camera.look_at((1.2, -1.5, 1.0), (0, 0, 0.3), fov=40)

    folder.mkdir(parents=True, exist_ok=True)
    for number in range(FRAME_COUNT):
        phase = 2 * np.pi * number / FRAME_COUNT
        angles = phase, 0.5 + 0.3 * np.sin(phase), 1.1 + 0.4 * np.cos(2 * phase), 0.8
        place = np.eye(4)
        for link, axis, angle, height in zip(links, AXES, angles, (0, *LENGTHS)):
            link.transform = place = place @ joint(axis, angle, height)
        frame = tumble.render(scene, camera, outputs=("color", "depth", "objects"))
        (folder / f"{number:02}.png").write_bytes(frame.png())
        np.savez_compressed(folder / f"{number:02}.npz", depth=frame.depth, objects=frame.objects)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
