"""Renders views of every model under a folder, on a Dask cluster whose machines share the folders.

    python3 dataset.py models views [--scheduler tcp://HOST:8786]

Each model gets one .npz of colour, depth, normals, ids and cameras. A second run does only what is
missing. The exit status is 1 if any model failed.
"""

import argparse
import os
import sys
import uuid
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster, as_completed

import tumble

SUFFIXES = {".obj", ".stl", ".ply", ".gltf", ".glb", ".3mf", ".fbx", ".dae", ".off", ".zip"}
OUTPUTS = "color", "depth", "normals", "ids"


def render_model(source: Path, target: Path, views: int, side: int) -> None:
    model = tumble.load(source, normalize=True, faces_only=True, threads=1)
    cameras = [tumble.Camera.framing(model, azimuth=360 * i / views) for i in range(views)]
    frames = [tumble.render(model, camera, (side, side), OUTPUTS) for camera in cameras]
    names = *OUTPUTS, "K", "world_to_camera"
    arrays = {name: np.stack([getattr(frame, name) for frame in frames]) for name in names}

    # The file appears whole or not at all, even if the worker is ended or the task runs twice.
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    with open(partial, "wb") as file:
        np.savez_compressed(file, **arrays)
    os.replace(partial, target)


def render_folder(client: Client, models: Path, output: Path, views: int, side: int) -> int:
    """Gives the number of models that failed."""
    sources = sorted(path for path in models.rglob("*") if path.suffix.lower() in SUFFIXES)
    targets = {source: output / f"{source.relative_to(models)}.npz" for source in sources}
    futures = {
        client.submit(render_model, source, target, views, side): source
        for source, target in targets.items()
        if not target.exists()
    }
    failures = 0
    # Dask gives a lost worker's tasks to another by itself.
    for future in as_completed(futures):
        if future.status == "error":
            print(f"{futures[future]}: {future.exception()}", file=sys.stderr)
            failures += 1
    for partial in output.rglob(".*.partial"):
        partial.unlink()
    skipped = len(sources) - len(futures)
    print(f"{len(futures) - failures} done, {skipped} skipped, {failures} failed")
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--scheduler", help="its address; the default is a cluster on this machine")
    parser.add_argument("--views", type=int, default=8)
    parser.add_argument("--side", type=int, default=256)
    options = parser.parse_args()
    cluster = options.scheduler or LocalCluster(host="127.0.0.1", dashboard_address=None)
    with Client(cluster) as client:
        folders = options.models.resolve(), options.output.resolve()
        failures = render_folder(client, *folders, options.views, options.side)
    if not options.scheduler:
        cluster.close()
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
