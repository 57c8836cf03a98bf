"""Times each job that people wait for, on a small and a large input that are made here.

It goes through the command, the window, the terminal, Python and C. With --against, another build
takes turns with this one, and the exit status is 1 if any large job has become slower by over a
tenth. Each figure is the best of the rounds, since a machine's noise only adds.
"""

import argparse
import contextlib
import json
import math
import os
import re
import struct
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import terminal_rate
from loading import write_binary_ply, write_binary_stl
from numpy.typing import NDArray
from scenes import Mesh, ring

FRAME = "--size 1920x1080 --aa off --benchmark 6"
PICTURE = "--size 512x512 --aa off --output out/a.png"
TURNTABLE = "ring.ply --aa off --turntable 30 --output out/"
MAPS = "ring.ply --aa off --turntable 10 --size 1920x1080 --"
# What is drawn through each interface: the command's words, and Python's keywords if it has them.
LOOKS = {
    "frame": ("ring.ply", ""),
    "wireframe": ("ring.ply --style wireframe", "style='wireframe'"),
    "edges": ("ring.ply --style edges", "style='edges'"),
    "outline": ("ring.ply --style outline", "style='outline'"),
    "section": ("ring.ply --section 1,0,0,0", "section=(1, 0, 0, 0)"),
    "grid": ("ring.ply --grid", None),
    "backdrop": ("ring.ply --backdrop 0.2", "backdrop=0.2"),
    "glass": ("glass.glb", ""),
    "translucent parts": ("translucent.glb", ""),
    "many meshes": ("meshes.glb", ""),
    "many instances": ("instances.glb", ""),
    "splats": ("cloud.splat", ""),
    "points": ("cloud.splat --style points", "style='points'"),
}
CALLS = {
    "load": ("ring.stl", "tumble.load('ring.stl')"),
    "still": ("ring.ply", "tumble.render(model, camera, size)"),
    "maps": ("ring.ply", "tumble.render(model, camera, size, ('depth', 'normals', 'ids'))"),
    "16 views": ("ring.ply", "tumble.render(model, [camera] * 16, (256, 256), aa=False)"),
    "arrays": ("ring.ply", "tumble.mesh(model.vertices, model.faces)"),
    "parts": ("meshes.glb", "tumble.render(model, camera, size, aa=False, hide=range(0, 400, 2))"),
    "pick": ("meshes.glb", "tumble.pick(model, camera, size, (960, 540))"),
    "check": ("ring.ply", "model.check()"),
    "compare": ("ring.ply", "model.compare(model)"),
}
COMMANDS = {
    "still": "ring.ply --size 1920x1080 --benchmark 3",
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


# Each of these times one job with a program, in the current folder, and gives milliseconds by name.
Figures = dict[str, float]


def output_of(*command: str | Path, **variables: str) -> str:
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode not in (0, 3):  # A mesh with defects gives 3.
        raise ChildProcessError(done.stderr)
    return done.stdout


def printed_figures(*command: str | Path) -> Figures:
    return {name: float(ms) for ms, name in re.findall(r"(\S+) ms  (.*)", output_of(*command))}


def in_command(words: str, program: Path) -> Figures:
    start = time.perf_counter()
    output = output_of(program, *words.split())
    elapsed = 1000 * (time.perf_counter() - start)
    return {"": json.loads(output)["mean_ms"] if "--benchmark" in words else elapsed}


def in_window(words: str, program: Path) -> Figures:
    server = ["xvfb-run", "-a", "-s", "-screen 0 1920x1080x24"]
    timer, size = program.parent / "tests/bench/window_frame", ("--size", "1920x1080")
    figures = printed_figures(*server, timer, *words.split(), *size)
    del figures["bare SDL upload and present"]
    stall = figures.pop("longest stall", math.inf)
    return {"": sum(figures.values()), "stall": stall}


def in_terminal(words: str, program: Path) -> Figures:
    """As sixels, the costliest mode. A frame takes at least a sixtieth of a second."""
    return {"": 1000 / terminal_rate.measure([*words.split(), "--terminal=sixel"], 1, program)[0]}


def in_python(file: str, call: str, program: Path) -> Figures:
    setup = f"import tumble; model = tumble.load('{file}'); camera = tumble.Camera.framing(model)"
    options = ["-n1", "-r4", "-umsec", "-s", f"{setup}; size = 1920, 1080; {call}", call]
    output = output_of(
        sys.executable, "-m", "timeit", *options, PYTHONPATH=str(program.parent / "python")
    )
    return {"": float(re.findall(r"(\S+) msec per loop", output)[0])}


def in_c(file: str, program: Path) -> Figures:
    return printed_figures(program.parent / "tests/bench/library", file)


def all_jobs() -> Iterator[tuple[str, Callable[[Path], Figures]]]:
    for name, (words, keywords) in LOOKS.items():
        yield f"command: {name}", partial(in_command, f"{words} --detail auto {FRAME}")
        yield f"window: {name}", partial(in_window, words)
        yield f"terminal: {name}", partial(in_terminal, words)
        if keywords is not None:
            call = f"tumble.render(model, camera, size, 'color', aa=False, {keywords})"
            yield f"Python: {name}", partial(in_python, words.split()[0], call)
    yield from ((f"command: {name}", partial(in_command, job)) for name, job in COMMANDS.items())
    yield from ((f"Python: {name}", partial(in_python, *call)) for name, call in CALLS.items())
    for file in ("ring.ply", "glass.glb", "meshes.glb", "instances.glb", "cloud.splat"):
        yield f"C: {file}", partial(in_c, file)


def best_figures(
    job: Callable[[Path], Figures], programs: list[Path], folders: list[Path], rounds: int
) -> dict[str, NDArray[np.float64]]:
    """For each program and folder. Infinity is a job that failed, as it may in an older build."""
    best = {"": np.full((len(programs), len(folders)), math.inf)}
    for _, program, folder in np.ndindex(rounds, *best[""].shape):
        with contextlib.chdir(folders[folder]), contextlib.suppress(OSError):
            for name, figure in job(programs[program]).items():
                table = best.setdefault(name, np.full_like(best[""], math.inf))
                table[program, folder] = min(table[program, folder], figure)
    return {name: table for name, table in best.items() if np.isfinite(table).any()} or best


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench jobs", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the jobs with any of these in their names")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--against", type=Path, metavar="TUMBLE")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    build = options.build.resolve()
    programs = [build / "tumble", *([options.against.resolve()] if options.against else [])]
    folders = {count: build / f"scenes/jobs-{count}" for count in (10_000, 1_000_000)}
    for count, folder in folders.items():
        if not (folder / "cloud.splat").exists():
            write_inputs(folder, count)

    print(f"{'ms':34} {'small':>8} {'large':>8}", "  times as fast" if options.against else "")
    failures = []
    for name, job in all_jobs():
        if options.words and not any(word in name for word in options.words):
            continue
        best = best_figures(job, programs, list(folders.values()), options.rounds)
        for part, (ours, *others) in best.items():
            title = f"{name}, {part}" if part else name
            gains = "".join(f" {gain:7.2f}" for theirs in others for gain in theirs / ours)
            print(f"{title:34} {ours[0]:8.1f} {ours[1]:8.1f}{gains}", flush=True)
            if np.isinf(ours).any() or any(ours[1] > 1.1 * theirs[1] for theirs in others):
                failures.append(title)
    sys.exit(f"slower, or failed: {', '.join(failures)}" if failures else 0)


if __name__ == "__main__":
    main()
