"""Times each job that people wait for, on a small and a large input that are made here.

With --against, another build takes turns with this one, and the exit status is 1 if any large job
has become slower by over a tenth. A job with --benchmark gives a frame's time, and any other the
whole run's. Each figure is the best of the rounds, since a machine's noise only adds.
"""

import argparse
import json
import math
import struct
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
from loading import write_binary_ply, write_binary_stl
from numpy.typing import NDArray
from scenes import Mesh, ring

FRAME = "--size 1920x1080 --aa off --benchmark 6"
PICTURE = "--size 512x512 --aa off --output out/a.png"
TURNTABLE = "ring.ply --aa off --turntable 30 --output out/"
MAPS = "ring.ply --aa off --turntable 10 --size 1920x1080 --"
JOBS = {
    "frame": f"ring.ply {FRAME}",
    "wireframe": f"ring.ply --style wireframe {FRAME}",
    "edges": f"ring.ply --style edges {FRAME}",
    "outline": f"ring.ply --style outline {FRAME}",
    "section": f"ring.ply --section 1,0,0,0 {FRAME}",
    "grid": f"ring.ply --grid {FRAME}",
    "backdrop": f"ring.ply --backdrop 0.2 {FRAME}",
    "still": "ring.ply --size 1920x1080 --benchmark 3",
    "glass": f"glass.glb {FRAME}",
    "translucent parts": f"translucent.glb {FRAME}",
    "many meshes": f"meshes.glb {FRAME}",
    "many instances": f"instances.glb --detail auto {FRAME}",
    "splats": f"cloud.splat {FRAME}",
    "points": f"cloud.splat --style points {FRAME}",
    "load STL": f"ring.stl {PICTURE}",
    "load 3MF": f"ring.3mf {PICTURE}",
    "load many meshes": f"meshes.glb {PICTURE}",
    "load splats": f"cloud.splat {PICTURE}",
    "first outline": f"ring.stl --style outline {PICTURE}",
    "first still": "ring.stl --output out/a.png",
    "walk": f"ring.ply --walk {PICTURE}",
    "print": "ring.ply --print=ascii",
    "turntable PNG": TURNTABLE + "%02d.png",
    "turntable JPEG": TURNTABLE + "%02d.jpg",
    "turntable GIF": TURNTABLE + "a.gif",
    "turntable WebP": TURNTABLE + "a.webp",
    "depth maps": MAPS + "depth out/%d.npy",
    "normal maps": MAPS + "normals out/%d.npy",
    "id maps": MAPS + "ids out/%d.npy",
    "check": "ring.stl --check",
    "check parts": "meshes.glb --check",
    "thin walls": "ring.stl --check --min-wall 0.04",
    "compare": "ring.stl --check --translate 0.02,0.02,0.02 --compare ring.stl",
}
RELATIONSHIPS = (
    '<Relationships><Relationship Id="r" Target="/3D/3dmodel.model" Type="http://'
    'schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>'
)


def write_3mf(path: Path, mesh: Mesh) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        archive.writestr("_rels/.rels", RELATIONSHIPS)
        with archive.open("3D/3dmodel.model", "w") as file:
            file.write(b'<model><resources><object id="1" type="model"><mesh><vertices>\n')
            np.savetxt(file, 50 * mesh.points, '<vertex x="%.6f" y="%.6f" z="%.6f"/>')
            file.write(b"</vertices><triangles>\n")
            np.savetxt(file, mesh.triangles, '<triangle v1="%d" v2="%d" v3="%d"/>')
            file.write(b'</triangles></mesh></object></resources><build><item objectid="1"/>')
            file.write(b"</build></model>")


def write_glb(path: Path, mesh: Mesh, count: int, material: object, is_instanced: bool) -> None:
    """Copies of a mesh, scattered in a cube: each a mesh of its own, or instances of one."""
    places = np.random.default_rng(4).uniform(-2, 2, (count, 3)) * (count - 1) ** (1 / 3)
    arrays: list[NDArray[np.generic]] = [
        mesh.points.astype("<f4"),
        mesh.triangles.astype("<u4").reshape(-1, 1),
        places.astype("<f4"),
    ]
    starts = np.cumsum([0] + [array.nbytes for array in arrays]).tolist()
    kinds = [("VEC3", 5126), ("SCALAR", 5125), ("VEC3", 5126)]
    primitive = {"attributes": {"POSITION": 0}, "indices": 1, "material": 0}
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 2}}}
    nodes: list[object] = [{"mesh": 0, "extensions": instancing}]
    if not is_instanced:
        nodes = [{"mesh": i, "translation": place} for i, place in enumerate(places.tolist())]
    document = {
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": starts[-1]}],
        "bufferViews": [
            {"buffer": 0, "byteOffset": start, "byteLength": array.nbytes}
            for start, array in zip(starts, arrays)
        ],
        "accessors": [
            {"bufferView": i, "count": len(arrays[i]), "type": kind, "componentType": component}
            for i, (kind, component) in enumerate(kinds)
        ],
        "materials": [material],
        "meshes": [{"primitives": [primitive]}] * len(nodes),
        "nodes": nodes,
        "scenes": [{"nodes": list(range(len(nodes)))}],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", starts[-1], b"BIN")
    chunks += b"".join(array.tobytes() for array in arrays)
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)


def write_splats(path: Path, mesh: Mesh) -> None:
    count = len(mesh.points)
    floats = np.hstack([mesh.points, np.full((count, 3), 4 / count**0.5)]).astype("<f4")
    levels = np.random.default_rng(5).integers(40, 255, (count, 8), np.uint8)
    path.write_bytes(np.hstack([floats.view(np.uint8), levels]).tobytes())


def write_inputs(folder: Path, triangle_count: int) -> None:
    (folder / "out").mkdir(parents=True, exist_ok=True)
    mesh, small = ring(triangle_count), ring(64, roughness=0)
    with (folder / "ring.ply").open("wb") as ply, (folder / "ring.stl").open("wb") as stl:
        write_binary_ply(ply, mesh)
        write_binary_stl(stl, mesh)
    write_3mf(folder / "ring.3mf", mesh)
    shiny = {"metallicFactor": 0, "roughnessFactor": 0}
    tinted = {"baseColorFactor": [0.4, 0.6, 0.9, 0.3]}
    glass = {
        "KHR_materials_transmission": {"transmissionFactor": 1},
        "KHR_materials_volume": {"thicknessFactor": 0.5},
    }
    clear = {"pbrMetallicRoughness": shiny, "extensions": glass}
    blended = {"pbrMetallicRoughness": shiny | tinted, "alphaMode": "BLEND"}
    write_glb(folder / "glass.glb", mesh, 1, clear, False)
    write_glb(folder / "translucent.glb", ring(1000), triangle_count // 1000, blended, True)
    write_glb(folder / "meshes.glb", small, triangle_count // 25, {}, False)
    write_glb(folder / "instances.glb", small, triangle_count, {}, True)
    write_splats(folder / "cloud.splat", ring(2 * triangle_count))


def milliseconds(program: Path, job: str, folder: Path) -> float:
    """Infinity if the program cannot do the job, as an older one may not."""
    start = time.perf_counter()
    done = subprocess.run([program.resolve(), *job.split()], cwd=folder, capture_output=True)
    if done.returncode not in (0, 3):  # A mesh with defects gives 3.
        return math.inf
    if "--benchmark" in job:
        return float(json.loads(done.stdout)["mean_ms"])
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench jobs", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the jobs with any of these in their names")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--against", type=Path, metavar="TUMBLE")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    programs = [options.build / "tumble", *filter(None, [options.against])]
    folders = {count: options.build / f"scenes/jobs-{count}" for count in (10_000, 1_000_000)}
    for count, folder in folders.items():
        if not (folder / "cloud.splat").exists():
            write_inputs(folder, count)

    print(f"{'ms':18} {'small':>8} {'large':>8}", "  times as fast" if options.against else "")
    failures = []
    for name, job in JOBS.items():
        if options.words and not any(word in name for word in options.words):
            continue
        rounds = [
            [[milliseconds(each, job, folder) for folder in folders.values()] for each in programs]
            for _ in range(options.rounds)
        ]
        ours, *others = np.min(rounds, axis=0)
        gains = "".join(f" {gain:7.2f}" for theirs in others for gain in theirs / ours)
        print(f"{name:18} {ours[0]:8.1f} {ours[1]:8.1f}{gains}", flush=True)
        if np.isinf(ours).any() or any(ours[1] > 1.1 * theirs[1] for theirs in others):
            failures.append(name)
    sys.exit(f"slower, or failed: {', '.join(failures)}" if failures else 0)


if __name__ == "__main__":
    main()
