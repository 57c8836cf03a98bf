#!/usr/bin/python3
"""Times tumble on STEP, IGES, USD and LAZ files, beside the importer's library on its own.

Build the yardsticks first: meson compile -C build step_alone usd_alone laz_alone
"""

import argparse
import json
import math
import subprocess
import time
from pathlib import Path

MILLIMETERS = {"micron": 1e-3, "centimeter": 10, "inch": 25.4, "foot": 304.8, "meter": 1e3}


def seconds_of(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, capture_output=True, check=False)
    return time.perf_counter() - start


def yardstick(build: Path, model: Path, sews: bool) -> list[str]:
    suffix = model.suffix.lower()
    feature = "laz" if suffix == ".laz" else "usd" if suffix.startswith(".usd") else "step"
    command = [str(build / "tests" / "bench" / f"{feature}_alone"), str(model)]
    if feature != "step":
        return command
    # OCCT meshes and sews at the same shares of the diagonal as in the importer.
    info = json.loads(subprocess.check_output([build / "tumble", model, "--info", "--json"]))
    diagonal = math.dist(*info["bounds"]) * MILLIMETERS.get(info["unit"], 1)
    return [*command, str(2e-4 * diagonal), *([str(1e-4 * diagonal)] if sews else [])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--runs", type=int, default=5, help="the best of them counts")
    parser.add_argument("--sew", action="store_true", help="for IGES: time --check, and sew")
    options = parser.parse_args()
    for model in options.models:
        commands = (
            [str(options.build / "tumble"), str(model), "--check" if options.sew else "--info"],
            yardstick(options.build, model, options.sew),
        )
        runs = [[seconds_of(command) for command in commands] for _ in range(options.runs)]
        own, alone = (min(times) for times in zip(*runs, strict=True))
        print(f"{own:7.3f} s {alone:7.3f} s alone {own / alone:5.2f}  {model}", flush=True)


if __name__ == "__main__":
    main()
