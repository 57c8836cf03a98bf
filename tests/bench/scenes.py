"""Stress scenes, each written as an OBJ file the first time it is asked for."""
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Triangles = NDArray[np.int64]


class Mesh(NamedTuple):
    points: Points
    triangles: Triangles
    material_count: int = 0


def grid(points: Points) -> Mesh:
    """Joins rows and columns of points, both of which wrap round."""
    rows, columns = points.shape[:2]
    here = np.arange(rows * columns, dtype=np.int64).reshape(rows, columns)
    right, down = np.roll(here, -1, axis=1), np.roll(here, -1, axis=0)
    across = np.roll(right, -1, axis=0)
    triangles = np.stack([here, right, across, here, across, down], axis=2)
    return Mesh(points.reshape(-1, 3), triangles.reshape(-1, 3))


def merge(meshes: list[Mesh]) -> Mesh:
    starts = np.cumsum([0] + [len(mesh.points) for mesh in meshes])
    return Mesh(
        np.concatenate([mesh.points for mesh in meshes]),
        np.concatenate([mesh.triangles + start for mesh, start in zip(meshes, starts)]),
    )


def ring(triangle_count: int, thickness: float = 0.45, roughness: float = 0.08) -> Mesh:
    """A rippled torus about the y axis, which stands in for a scan."""
    sides = int((triangle_count / 4) ** 0.5)
    around = np.linspace(0, 2 * np.pi, 2 * sides, endpoint=False)[:, None]
    across = np.linspace(0, 2 * np.pi, sides, endpoint=False)[None, :]
    tube = thickness * (1 + roughness * np.sin(23 * around) * np.sin(11 * across))
    reach = 1 + tube * np.cos(across)
    axes = [reach * np.cos(around), tube * np.sin(across), reach * np.sin(around)]
    return grid(np.stack(axes, axis=2))


def shuffled(mesh: Mesh) -> Mesh:
    random = np.random.default_rng(1)
    order = random.permutation(len(mesh.points))
    triangles = np.argsort(order)[mesh.triangles]
    return Mesh(mesh.points[order], triangles[random.permutation(len(triangles))])


def rods() -> Mesh:
    """Slanting cylinders, each side a pair of triangles as long as the rod."""
    random = np.random.default_rng(2)
    angle = np.linspace(0, 2 * np.pi, 128, endpoint=False)[:, None]
    meshes = []
    for _ in range(200):
        start, end = random.uniform(-1.2, 1.2, (2, 3))
        _, _, axes = np.linalg.svd([end - start])
        side = np.cross((end - start) / np.linalg.norm(end - start), axes[1])
        circle = 0.03 * (np.cos(angle) * axes[1] + np.sin(angle) * side)
        tube = grid(np.stack([start + circle, end + circle]))
        meshes.append(Mesh(tube.points, tube.triangles[: 2 * len(angle)]))
    return merge(meshes)


def shells() -> Mesh:
    """Fifty coarse tori, one inside another and the innermost first."""
    return merge([ring(256, 0.4 + layer / 200, 0) for layer in range(50)])


class Scene(NamedTuple):
    model: str
    eye: str = "0,2,3"
    target: str = "0,0,0"
    size: str = "1920x1080"
    cull: str = "back"


MODELS: dict[str, Callable[[], Mesh]] = {
    "dense": lambda: ring(2_000_000),
    "huge": lambda: ring(20_000_000),
    "materials": lambda: ring(2_000_000)._replace(material_count=5000),
    "shuffled": lambda: shuffled(ring(2_000_000)),
    "rods": rods,
    "shells": shells,
}

SCENES = {
    "dense": Scene("dense"),
    "inside": Scene("dense", eye="1.2,0,0", target="1,0,0", cull="none"),
    "tiny": Scene("dense", eye="0,36,54"),
    "materials": Scene("materials"),
    "thin": Scene("rods"),
    "shuffled": Scene("shuffled"),
    "overdraw": Scene("shells"),
    "4k": Scene("dense", size="3840x2160"),
    "huge": Scene("huge"),
}


def write_rows(out: TextIO, line: str, rows: Points | Triangles) -> None:
    for start in range(0, len(rows), 65536):
        chunk = rows[start : start + 65536]
        out.write(line * len(chunk) % tuple(chunk.ravel().tolist()))


def write_obj(path: Path, mesh: Mesh) -> None:
    random = np.random.default_rng(3)
    with path.with_suffix(".part").open("w") as out:
        write_rows(out, "v %.6f %.6f %.6f\n", mesh.points)
        if not mesh.material_count:
            write_rows(out, "f %d %d %d\n", mesh.triangles + 1)
        else:
            # Each triangle has one at random, which is the worst way to spread them.
            out.write(f"mtllib {path.stem}.mtl\n")
            choices = random.integers(mesh.material_count, size=len(mesh.triangles))
            rows = np.column_stack([choices, mesh.triangles + 1])
            write_rows(out, "usemtl m%d\nf %d %d %d\n", rows)
            colors = np.column_stack(
                [np.arange(mesh.material_count), random.random((mesh.material_count, 3))]
            )
            with path.with_suffix(".mtl").open("w") as library:
                write_rows(library, "newmtl m%d\nKd %.3f %.3f %.3f\n", colors)
    path.with_suffix(".part").rename(path)


def model_path(scene: Scene, folder: Path) -> Path:
    path = folder / f"{scene.model}.obj"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_obj(path, MODELS[scene.model]())
    return path
