#!/usr/bin/python3
"""Draws the pictures in docs/pictures again, from the project's own assets. Needs PIL."""
import io
import subprocess
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parent.parent

# Each picture is a row of panels.
PICTURES = {
    "die.png": ["--size 520x400 --grid --axes", "--size 360x400 --style edges --azimuth 125"],
    "stages.png": [
        f"--size 220x220 {look}"
        for look in ("--style wireframe", "--shading normals", "--shading unlit", "")
    ],
}


def draw(flags: str) -> Image.Image:
    command = [str(ROOT / "dev"), "run", "assets/die.obj", *flags.split(), "--output", "-"]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True)
    return Image.open(io.BytesIO(done.stdout))


for name, looks in PICTURES.items():
    panels = [draw(flags) for flags in looks]
    row = Image.new("RGB", (sum(panel.width for panel in panels), panels[0].height))
    for index, panel in enumerate(panels):
        row.paste(panel, (sum(earlier.width for earlier in panels[:index]), 0))
    row.save(ROOT / "docs/pictures" / name, optimize=True)
