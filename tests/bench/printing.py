#!/usr/bin/python3
"""Times the checks for printing on one mesh, and the reading of 3MF files of several sizes.

Usage: tests/bench/printing.py checks TUMBLE MODEL.obj [ROUNDS]
       tests/bench/printing.py 3mf FOLDER TUMBLE [OTHER_TUMBLE]

Each time is a whole run of the command on two threads. The 3MF files are written in FOLDER, unless
they are there already.
"""

import json
import math
import statistics
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
from scenes import Mesh, ring

TRIANGLE_COUNTS = [100_000, 1_000_000, 10_000_000]
RELATIONSHIPS = (
    '<Relationships><Relationship Id="r" Target="/3D/3dmodel.model" Type="http://'
    'schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>'
)


def measure(command: list[str], rounds: int) -> str:
    seconds, busy, kilobytes = [], [], 0
    for _ in range(rounds):
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "-f", "%U %S %M", *command, "--threads", "2"], capture_output=True
        )
        seconds.append(time.perf_counter() - start)
        # A mesh with defects gives 3.
        if done.returncode not in (0, 3):
            sys.exit(done.stderr.decode())
        user, system, peak = done.stderr.split()[-3:]
        busy.append(float(user) + float(system))
        kilobytes = max(kilobytes, int(peak))
    return (
        f"{statistics.median(seconds):6.2f} s  CPU {statistics.median(busy):6.2f} s"
        f"  peak {kilobytes * 1024 / 1e6:5.0f} MB"
    )


def time_checks(tumble: str, model: str, rounds: str = "3") -> None:
    info = json.loads(subprocess.check_output([tumble, model, "--info", "--json"]))
    size = math.dist(*info["bounds"])
    trials: dict[str, list[str]] = {
        "alone": [],
        "overhangs past 45 degrees": ["--max-overhang", "45"],
        "walls under 1% of the diagonal": ["--min-wall", f"{0.01 * size}"],
        "walls under 10%": ["--min-wall", f"{0.1 * size}"],
        "against itself moved by 0.1%": ["--compare", model, "--translate", f"{size / 1000},0,0"],
        "against itself moved by 1%": ["--compare", model, "--translate", f"{size / 100},0,0"],
    }
    for name, flags in trials.items():
        print(f"{name:32}", measure([tumble, model, "--check", *flags], int(rounds)), flush=True)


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


def time_3mf(folder: str, *programs: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    for count in TRIANGLE_COUNTS:
        path = Path(folder, f"ring-{count}.3mf")
        if not path.exists():
            write_3mf(path, ring(count))
        for program in programs:
            print(f"{count:>10,}", measure([program, str(path), "--info"], 3), program, flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["checks"]:
        time_checks(*sys.argv[2:])
    elif sys.argv[1:2] == ["3mf"]:
        time_3mf(*sys.argv[2:])
    else:
        sys.exit(__doc__)
