#!/usr/bin/python3
"""Times one mesh from file to PNG, in each format that tumble reads natively.

Usage: tests/bench/loading.py TUMBLE MODEL.obj FOLDER [ROUNDS]

The model must be of triangles. Its copies are written in FOLDER, unless they are there already.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np
from scenes import Mesh, Points

LOOK = "--size 512x512 --shading headlight --cull back --aa off --threads 2".split()
FACET = (
    "facet normal %e %e %e\n outer loop\n" + "  vertex %e %e %e\n" * 3 + " endloop\nendfacet"
)


def read_obj(path: Path) -> Mesh:
    lines = [line.split() for line in path.read_text().splitlines()]
    points = [line[1:4] for line in lines if line[:1] == ["v"]]
    faces = [[word.split("/")[0] for word in line[1:]] for line in lines if line[:1] == ["f"]]
    return Mesh(np.array(points, dtype=np.float64), np.array(faces, dtype=np.int64) - 1)


def unit(vectors: Points) -> Points:
    scaled: Points = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
    return scaled


def face_normals(mesh: Mesh) -> Points:
    a, b, c = (mesh.points[mesh.triangles[:, i]] for i in range(3))
    return unit(np.cross(b - a, c - a))


def with_normals(mesh: Mesh) -> Points:
    sums = np.zeros_like(mesh.points)
    np.add.at(sums, mesh.triangles, face_normals(mesh)[:, None])
    return np.hstack([mesh.points, unit(sums)])


def facets(mesh: Mesh) -> Points:
    return np.hstack([face_normals(mesh), mesh.points[mesh.triangles].reshape(-1, 9)])


def write_bare_obj(file: BinaryIO, mesh: Mesh) -> None:
    np.savetxt(file, mesh.points, "v %.6f %.6f %.6f")
    np.savetxt(file, mesh.triangles + 1, "f %d %d %d")


def write_text_stl(file: BinaryIO, mesh: Mesh) -> None:
    np.savetxt(file, facets(mesh), FACET, header="solid", footer="endsolid", comments="")


def write_binary_stl(file: BinaryIO, mesh: Mesh) -> None:
    records = np.zeros(len(mesh.triangles), [("numbers", "<f4", 12), ("spare", "<u2")])
    records["numbers"] = facets(mesh)
    file.write(bytes(80) + len(records).to_bytes(4, "little") + records.tobytes())


def ply_header(mesh: Mesh, encoding: str) -> bytes:
    lines = ["ply", f"format {encoding} 1.0", f"element vertex {len(mesh.points)}"]
    lines += [f"property float {name}" for name in "x y z nx ny nz".split()]
    lines += [f"element face {len(mesh.triangles)}", "property list uchar int vertex_indices"]
    return "\n".join([*lines, "end_header\n"]).encode()


def write_text_ply(file: BinaryIO, mesh: Mesh) -> None:
    file.write(ply_header(mesh, "ascii"))
    np.savetxt(file, with_normals(mesh), "%.6f %.6f %.6f %.4f %.4f %.4f")
    np.savetxt(file, mesh.triangles, "3 %d %d %d")


def write_binary_ply(file: BinaryIO, mesh: Mesh) -> None:
    faces = np.zeros(len(mesh.triangles), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, mesh.triangles
    file.write(ply_header(mesh, "binary_little_endian"))
    file.write(with_normals(mesh).astype("<f4").tobytes() + faces.tobytes())


WRITERS: dict[str, Callable[[BinaryIO, Mesh], None]] = {
    "no-normals.obj": write_bare_obj,
    "text.ply": write_text_ply,
    "binary.ply": write_binary_ply,
    "text.stl": write_text_stl,
    "binary.stl": write_binary_stl,
}


def measure(tumble: str, model: Path, picture: Path) -> tuple[float, int]:
    """Seconds, and peak kilobytes."""
    start = time.perf_counter()
    command = ["time", "-f", "%M", tumble, str(model), *LOOK, "--output", str(picture)]
    done = subprocess.run(command, check=True, stderr=subprocess.PIPE)
    return time.perf_counter() - start, int(done.stderr.split()[-1])


def main(tumble: str, model: str, folder: str, rounds: str = "15") -> None:
    copies = [Path(folder, name) for name in WRITERS]
    if not all(copy.exists() for copy in copies):
        mesh = read_obj(Path(model))
        Path(folder).mkdir(parents=True, exist_ok=True)
        for copy in copies:
            with copy.open("wb") as file:
                WRITERS[copy.name](file, mesh)

    files = [Path(model), *copies]
    out = Path(folder, "out.png")
    runs = [[measure(tumble, f, out) for f in files] for _ in range(int(rounds))]
    for i, path in enumerate(files):
        seconds = statistics.median(run[i][0] for run in runs)
        ratio = statistics.median(run[i][0] / run[0][0] for run in runs)
        peak = max(run[i][1] for run in runs) * 1024
        print(
            f"{path.name:16} {path.stat().st_size / 1e6:4.0f} MB  {seconds:.3f} s  "
            f"{ratio:.2f} of the model's time  peak {peak / 1e6:.0f} MB"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
