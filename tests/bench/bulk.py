#!/usr/bin/python3
"""Times --output-dir on many copies of a model, beside F3D run once a file.

Usage: xvfb-run tests/bench/bulk.py TUMBLE MODEL [COPIES]

F3D takes too long to run on every copy, so its time is the best of a few runs, times the count.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

F3D_RUNS = 10


def seconds(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - start


def main(tumble: str, model: str, copies: str = "1000") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        # The whole folder, for the materials and textures; as links, to spare the disk.
        source, models, out = Path(scratch, "source"), Path(scratch, "in"), Path(scratch, "out")
        shutil.copytree(Path(model).parent, source)
        for other in source.glob("*" + Path(model).suffix):
            if other.name != Path(model).name:
                other.unlink()
        for copy in range(int(copies)):
            shutil.copytree(source, models / str(copy), copy_function=os.link)

        ours = seconds(tumble, models, "--size", "256x256", "--output-dir", out)
        f3d = [
            "f3d",
            str(source / Path(model).name),
            "--resolution=256,256",
            f"--output={out}/f3d.png",
        ]
        each = min(seconds(*f3d) for _ in range(F3D_RUNS))
    theirs = each * int(copies)
    print(f"tumble {ours:.1f} s; F3D {each:.3f} s a file, so {theirs:.0f} s; {theirs / ours:.1f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
