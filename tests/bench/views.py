"""Views a second from Python, with colour and depth as NumPy arrays, beside moderngl on llvmpipe.

    PYTHONPATH=build/python python3 tests/bench/views.py MODEL.obj...

Both draw the file's triangles, smooth and without textures, under a headlight.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from opengl import Array, clip_matrix, headlit_mesh, open_framebuffer

import tumble

VIEWS, ROUNDS = 36, 7
VERTEX_SHADER = """#version 330
in vec3 position, normal; uniform mat4 to_clip; out vec3 n;
void main() { gl_Position = to_clip * vec4(position, 1); n = normal; }"""


def read_mesh(path: Path) -> tuple[Array, Array, Array]:
    rows = [line.split() for line in path.read_text().splitlines() if line]
    vertices = np.array([row[1:4] for row in rows if row[0] == "v"], "f4")
    corners = [[word.split("/")[0] for word in row[1:4]] for row in rows if row[0] == "f"]
    faces = np.array(corners, "i4") - 1
    a, b, c = vertices[faces.T]
    normals = np.zeros_like(vertices)
    np.add.at(normals, faces, np.cross(b - a, c - a)[:, None])
    return vertices, faces, normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30)


def rate(draw: Callable[[int], Array]) -> float:
    start = time.perf_counter()
    for view in range(VIEWS):
        draw(view)
    return VIEWS / (time.perf_counter() - start)


def compare(path: Path, side: int) -> None:
    vertices, faces, normals = read_mesh(path)
    model, size = tumble.mesh(vertices, faces, normals=normals), (side, side)
    framed = [tumble.Camera.framing(model, 360 * i / VIEWS) for i in range(VIEWS)]
    frames = [tumble.render(model, camera, size, "depth") for camera in framed]
    cameras = [tumble.Camera.from_opencv(frame.K, frame.world_to_camera) for frame in frames]
    far = 2 * max(float(frame.depth.max()) for frame in frames)
    matrices = [clip_matrix(frame.K, frame.world_to_camera, size, far) for frame in frames]

    context, framebuffer = open_framebuffer(side, side)
    program, array = headlit_mesh(context, VERTEX_SHADER, vertices, faces, normals)

    def ours(view: int) -> Array:
        camera = cameras[view]
        frame = tumble.render(model, camera, size, shading="headlight", aa=False, cull="back")
        return frame.color

    def theirs(view: int) -> Array:
        framebuffer.clear()
        program["to_clip"].write(matrices[view])
        program["light"].value = tuple(frames[view].world_to_camera[2, :3])
        array.render()
        color, depth = np.empty((side, side, 4), "u1"), np.empty(size, "f4")
        framebuffer.read_into(color, components=4)
        framebuffer.read_into(depth, components=1, attachment=-1, dtype="f4")
        return color

    error = np.abs(ours(1).astype(int) - theirs(1)).mean()
    rounds = [(rate(ours), rate(theirs)) for _ in range(ROUNDS)]
    our_rate, their_rate = (statistics.median(column) for column in zip(*rounds))
    ratio = statistics.median(a / b for a, b in rounds)
    print(f"{path.name}, {len(faces)} triangles, {side}x{side}:", end="")
    print(f" tumble {our_rate:.0f} a second,", end="")
    print(f" moderngl {their_rate:.0f}: {ratio:.1f}x; mean error {error:.2f}")
    context.release()


if __name__ == "__main__":
    for name in sys.argv[1:]:
        for length in 256, 512:
            compare(Path(name), length)
