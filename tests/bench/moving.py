"""A scene that moves, from Python: beside the same scene at rest, and beside moderngl on llvmpipe.

    PYTHONPATH=build/python python3 tests/bench/moving.py

An arm of seven links moves at each step, and 16 cameras see it at 256x256. Both sides give colour
and depth as NumPy arrays, under a headlight.
"""

import statistics
import time
from collections.abc import Callable

import numpy as np
from opengl import Array, clip_matrix, headlit_mesh, open_framebuffer

import tumble

LINKS, CAMERAS, STEPS, ROUNDS = 7, 16, 3, 3
SIZE = 256, 256
VERTEX_SHADER = """#version 330
in vec3 position, normal; uniform mat4 to_clip, place; out vec3 n;
void main() { gl_Position = to_clip * (place * vec4(position, 1)); n = mat3(place) * normal; }"""


def link(triangle_count: int) -> tuple[Array, Array, Array]:
    """An ellipsoid from y = 0 to 1: its vertices, faces and normals."""
    side = round((triangle_count / 2) ** 0.5)
    down, around = np.meshgrid(*(np.linspace(0, n * np.pi, side + 1) for n in (1, 2)))
    unit = np.stack(
        [np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)], -1
    )
    unit, radii = unit.reshape(-1, 3), np.array([0.25, 0.6, 0.25])
    i, row = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).ravel(), side + 1
    faces = np.stack([i, i + row, i + 1, i + 1, i + row, i + row + 1], 1).reshape(-1, 3)
    normals = unit / radii / np.linalg.norm(unit / radii, axis=1, keepdims=True)
    return unit * radii + (0, 0.5, 0), faces.astype("i4"), normals


def arm_at(step: int) -> list[Array]:
    places = [np.eye(4)]
    for number in range(LINKS):
        angle, (a, b) = 0.7 + 0.2 * np.sin(step / 3 + number), ((0, 1), (1, 2))[number % 2]
        joint = np.eye(4)
        joint[[a, a, b, b], [a, b, a, b]] = (
            np.cos(angle),
            -np.sin(angle),
            np.sin(angle),
            np.cos(angle),
        )
        joint[1, 3] = 1
        places.append(places[-1] @ joint)
    return places[1:]


def seconds(work: Callable[[int], object], count: int) -> float:
    start = time.perf_counter()
    for step in range(count):
        work(step)
    return (time.perf_counter() - start) / count


def report_motion(name: str, scene: tumble.Scene, move: Callable[[int], None]) -> None:
    """Frames take turns, so that each frame at rest shows what the moved one before it did."""
    camera, spent = tumble.Camera.framing(scene), np.zeros((40, 2))
    for step, times in enumerate(spent):
        for is_at_rest in 0, 1:
            start = time.perf_counter()
            if not is_at_rest:
                move(step)
            tumble.render(scene, camera, (640, 480), aa=False)
            times[is_at_rest] = time.perf_counter() - start
    moving, resting = 1000 * np.median(spent, 0)
    print(f"{name}, 640x480: {moving:.2f} ms moving, {resting:.2f} at rest:", end="")
    print(f" {moving / resting:.2f}x")


def compare(triangle_count: int) -> None:
    vertices, faces, normals = link(triangle_count // LINKS)
    scene, steps = tumble.Scene(up="y"), [arm_at(step) for step in range(40)]
    links = [scene.add(tumble.mesh(vertices, faces, normals=normals), at) for at in steps[0]]
    cameras = [tumble.Camera.framing(scene, 360 * i / CAMERAS) for i in range(CAMERAS)]
    first = tumble.render(scene, cameras, SIZE, "depth")
    far = 2 * float(first.depth.max())
    matrices = [clip_matrix(frame.K, frame.world_to_camera, SIZE, far) for frame in first]

    context, framebuffer = open_framebuffer(*SIZE)
    program, array = headlit_mesh(context, VERTEX_SHADER, vertices, faces, normals)

    def move(step: int) -> None:
        for item, place in zip(links, steps[step]):
            item.transform = place

    def ours(step: int) -> Array:
        move(step)
        return tumble.render(scene, cameras, SIZE, shading="headlight", aa=False, cull="back").color

    def theirs(step: int) -> Array:
        places = [place.T.astype("f4").tobytes() for place in steps[step]]
        colors, depths = np.empty((CAMERAS, *SIZE, 4), "u1"), np.empty((CAMERAS, *SIZE), "f4")
        for view in range(CAMERAS):
            framebuffer.clear()
            program["to_clip"].write(matrices[view])
            program["light"].value = tuple(first.world_to_camera[view, 2, :3])
            for place in places:
                program["place"].write(place)
                array.render()
            framebuffer.read_into(colors[view], components=4)
            framebuffer.read_into(depths[view], components=1, attachment=-1, dtype="f4")
        return colors

    error = np.abs(ours(1).astype(int) - theirs(1)).mean()
    rounds = [(seconds(ours, STEPS), seconds(theirs, STEPS)) for _ in range(ROUNDS)]
    our_rate, their_rate = (CAMERAS / statistics.median(column) for column in zip(*rounds))
    name = f"an arm of {LINKS * len(faces)} triangles"
    print(
        f"{name}, 256x256: tumble {our_rate:.0f} views a second, moderngl {their_rate:.0f}:", end=""
    )
    print(f" {our_rate / their_rate:.1f}x; mean error {error:.2f}")
    report_motion(name, scene, move)
    context.release()


def swarm(count: int) -> None:
    random, scene, model = np.random.default_rng(1), tumble.Scene(), tumble.mesh(*link(500)[:2])
    steps = np.tile(np.eye(4), (2, count, 1, 1))
    steps[..., :3, :3] = np.linalg.qr(random.normal(size=(2, count, 3, 3)))[0]
    steps[..., :3, 3] = random.uniform(-1, 1, (2, count, 3)) * count ** (1 / 3)
    for place in steps[0]:
        scene.add(model, place)
    report_motion(f"{count} objects", scene, lambda i: setattr(scene, "transforms", steps[i % 2]))


if __name__ == "__main__":
    for triangles in 400_000, 40_000:
        compare(triangles)
    for objects in 100, 10_000:
        swarm(objects)
