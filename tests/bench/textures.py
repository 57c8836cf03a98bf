#!/usr/bin/python3
"""Times a photogrammetry scan with thirty 4096x4096 JPEGs, which it first writes into FOLDER.

Usage: textures.py FOLDER TUMBLE [OTHER_TUMBLE...]
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

COLUMNS, ROWS, SIDE, CELLS, ROUNDS = 6, 5, 4096, 64, 3
JOBS = {
    "--info": ["--info"],
    "--check": ["--check"],
    "256x256 picture": ["--size", "256x256", "--output", "picture.png"],
    "1920x1080 picture": ["--size", "1920x1080", "--output", "picture.png"],
}


def write_photo(path: Path, random: np.random.Generator) -> None:
    """Noise at several scales, which compresses about as a photograph does."""
    pixels = np.zeros((SIDE, SIDE, 3), np.uint8)
    for side, strength in ((8, 130), (128, 60), (1024, 40), (SIDE, 16)):
        noise = Image.fromarray(random.integers(0, strength, (side, side, 3), np.uint8))
        pixels += np.asarray(noise.resize((SIDE, SIDE), Image.BILINEAR))
    Image.fromarray(pixels).save(path, quality=90)


def write_chart(number: int) -> str:
    """One texture's square of rolling ground."""
    u, v = (axis.ravel() / CELLS for axis in np.mgrid[: CELLS + 1, : CELLS + 1])
    x, z = u + number % COLUMNS, -v - number // COLUMNS
    lines = [f"usemtl chart{number}"]
    lines += [f"v {a:.5f} {0.2 * np.sin(2 * a) * np.cos(3 * b):.5f} {b:.5f}" for a, b in zip(x, z)]
    lines += [f"vt {a:.6f} {b:.6f}" for a, b in zip(u, v)]
    for row, column in np.ndindex(CELLS, CELLS):
        first = 1 + number * len(u) + row * (CELLS + 1) + column
        corners = (first, first + CELLS + 1, first + CELLS + 2, first + 1)
        lines.append("f " + " ".join(f"{corner}/{corner}" for corner in corners))
    return "\n".join(lines) + "\n"


def write_scan(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    random, numbers = np.random.default_rng(1), range(COLUMNS * ROWS)
    for number in numbers:
        write_photo(folder / f"{number}.jpg", random)
    (folder / "scan.mtl").write_text("".join(f"newmtl chart{n}\nmap_Kd {n}.jpg\n" for n in numbers))
    (folder / "scan.obj").write_text("mtllib scan.mtl\n" + "".join(map(write_chart, numbers)))


def measure(tumble: Path, flags: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    command = ["time", "--quiet", "-f", "%M", str(tumble), "scan.obj", *flags]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode not in (0, 3):  # The scan is not watertight.
        sys.exit(done.stderr)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e6


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    folder, *programs = (Path(word).resolve() for word in sys.argv[1:])
    if not (folder / "scan.obj").exists():
        write_scan(folder)
    for name, flags in JOBS.items():
        rounds = [[measure(program, flags, folder) for program in programs] for _ in range(ROUNDS)]
        for program, runs in zip(programs, zip(*rounds)):
            seconds, megabytes = map(statistics.median, zip(*runs))
            print(f"{name:18} {seconds:6.2f} s {megabytes:6.0f} MB  {program}")


if __name__ == "__main__":
    main()
