#!/usr/bin/python3
"""Simulates a run of tumble on 16 and 64 ideal cores, by replaying its measured job times.

Usage: cores.py BUILD ARGUMENT...

First: ninja -C BUILD tests/bench/tumble-simulated. simulated_pool.c says how it works. With
--benchmark among the arguments a frame is timed, and otherwise the whole run.
"""

import json
import subprocess
import sys
from pathlib import Path

CORES, ROUNDS = (1, 16, 64), 3


def milliseconds(program: Path, arguments: list[str], cores: int) -> float:
    command = [str(program), *arguments, "--threads", str(cores)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode not in (0, 3):
        sys.exit(done.stderr)
    if "--benchmark" in arguments:
        return float(json.loads(done.stdout)["median_ms"])
    return float(done.stderr.split()[-1])


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    program = Path(sys.argv[1]).resolve() / "tests/bench/tumble-simulated"
    rounds = [[milliseconds(program, sys.argv[2:], n) for n in CORES] for _ in range(ROUNDS)]
    times = [min(column) for column in zip(*rounds)]
    print("; ".join(f"{n}: {ms:.3f} ms, {times[0] / ms:.1f}x" for n, ms in zip(CORES, times)))


if __name__ == "__main__":
    main()
