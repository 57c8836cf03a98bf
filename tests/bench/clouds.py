#!/usr/bin/python3
"""Times one coloured cloud from file to PNG, in each format for points.

Usage: tests/bench/clouds.py TUMBLE FOLDER [MILLIONS] [ROUNDS]

The files are written in FOLDER, unless they are there already.
"""

import statistics
import struct
import sys
from pathlib import Path

import numpy as np
from loading import measure
from scenes import Points

NAMES = ("binary.ply", "binary.pcd", "survey.las", "text.ply", "text.xyz", "text.pcd", "text.off")


def hills(count: int) -> Points:
    """Rows of x, y, z, red, green and blue, as a scanner's sweeps over a kilometre would give."""
    x, y = np.linspace(0, 1000, count), np.arange(count) * 1000 / count**0.5 % 1000
    z = 20 * np.sin(x / 50) * np.cos(y / 70)
    rows: Points = np.stack([x, y, z, x // 4, y // 4, (z + 20) // 0.16], axis=1)
    return rows


def ply_header(count: int, encoding: str) -> str:
    lines = ["ply", f"format {encoding} 1.0", f"element vertex {count}"]
    lines += [f"property float {name}" for name in "xyz"]
    lines += [f"property uchar {name}" for name in ("red", "green", "blue")]
    return "\n".join([*lines, "end_header\n"])


def pcd_header(count: int, encoding: str) -> str:
    fields = "FIELDS x y z r g b\nSIZE 4 4 4 1 1 1\nTYPE F F F U U U"
    return f"{fields}\nPOINTS {count}\nDATA {encoding}\n"


def las(rows: Points) -> bytes:
    records = np.zeros(len(rows), [("at", "<i4", 3), ("rest", "u1", 8), ("color", "<u2", 3)])
    records["at"], records["color"] = rows[:, :3] * 1000, rows[:, 3:] * 257
    header = bytearray(b"LASF".ljust(227, b"\0"))
    header[24:26] = 1, 2
    struct.pack_into("<HIIBHI", header, 94, 227, 227, 0, 2, 26, len(rows))
    struct.pack_into("<6d", header, 131, 0.001, 0.001, 0.001, 2600000, 1200000, 400)
    return bytes(header) + records.tobytes()


def write_all(paths: list[Path], count: int) -> None:
    rows = hills(count)
    records = np.zeros(count, [("at", "<f4", 3), ("color", "u1", 3)])
    records["at"], records["color"] = rows[:, :3], rows[:, 3:]
    text = "".join("%.3f %.3f %.3f %d %d %d\n" % tuple(row) for row in rows).encode()
    contents = (
        ply_header(count, "binary_little_endian").encode() + records.tobytes(),
        pcd_header(count, "binary").encode() + records.tobytes(),
        las(rows),
        ply_header(count, "ascii").encode() + text,
        text,
        pcd_header(count, "ascii").encode() + text,
        f"COFF\n{count} 0 0\n".encode() + text,
    )
    for path, content in zip(paths, contents):
        path.write_bytes(content)


def main(tumble: str, folder: str, millions: str = "5", rounds: str = "9") -> None:
    count, paths = int(float(millions) * 1e6), [Path(folder, name) for name in NAMES]
    if not all(path.exists() for path in paths):
        Path(folder).mkdir(parents=True, exist_ok=True)
        write_all(paths, count)
    out = Path(folder, "out.png")
    runs = [[measure(tumble, path, out) for path in paths] for _ in range(int(rounds))]
    for i, path in enumerate(paths):
        seconds = statistics.median(run[i][0] for run in runs)
        peak = max(run[i][1] for run in runs) * 1024
        size = path.stat().st_size / 1e6
        print(f"{path.name:12} {size:4.0f} MB  {seconds:.3f} s  {peak / count:.0f} bytes a point")


if __name__ == "__main__":
    main(*sys.argv[1:])
