#!/usr/bin/python3
"""How fast a model spins in each terminal mode, and what a frame costs to send.

    tests/bench/terminal_rate.py MODEL [COLUMNS ROWS]

The terminal is a pseudo-terminal with 10x20 cells that answers at once and draws nothing.
"""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "end_to_end"))
from harness import TUMBLE  # noqa: E402
from terminals import PseudoTerminal  # noqa: E402

WARM_UP_FRAMES = 20
CASES = {
    "ascii": ("ascii", ""),
    "blocks, 256 colours": ("blocks", ""),
    "blocks, true colour": ("blocks", "truecolor"),
    "sixel": ("sixel", ""),
    "kitty": ("kitty", ""),
}


def frame_sizes(terminal: PseudoTerminal) -> Iterator[int]:
    """Yields the bytes in each frame, and gives each its receipt."""
    size, tail = 0, b""
    while True:
        data = os.read(terminal.device, 1 << 16)
        size += len(data)
        for _ in range((tail + data).count(terminal.RECEIPT)):
            terminal.send(terminal.PLAIN[terminal.RECEIPT])
            yield size
            size = 0
        tail = (tail + data)[1 - len(terminal.RECEIPT) :]


def measure(
    arguments: list[str], seconds: float, program: Path | str = TUMBLE, **options: object
) -> tuple[float, float]:
    """Frames a second, and kilobytes a frame."""
    options.setdefault("size", (200, 50))
    terminal = PseudoTerminal([*arguments, "--spin"], program=program, **options)
    terminal.wait_for(terminal.ATTRIBUTES)
    frames = frame_sizes(terminal)
    for _ in range(WARM_UP_FRAMES):
        next(frames)
    sizes, start = [], time.monotonic()
    while (elapsed := time.monotonic() - start) < seconds:
        sizes.append(next(frames))
    terminal.close()
    return len(sizes) / elapsed, sum(sizes) / len(sizes) / 1000


def main(model: str, columns: str = "200", rows: str = "50") -> None:
    for name, (mode, colors) in CASES.items():
        arguments, size = [model, f"--terminal={mode}"], (int(columns), int(rows))
        rate, kilobytes = measure(arguments, 3, size=size, COLORTERM=colors)
        print(f"{name:20} {rate:3.0f} frames a second {kilobytes:7.1f} kB a frame")


if __name__ == "__main__":
    main(*sys.argv[1:])
