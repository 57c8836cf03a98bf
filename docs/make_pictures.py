#!/usr/bin/python3
"""Draws the pictures in docs/pictures again. Needs what `./dev test` installs, and xterm."""
import io
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from make_scenes import make_glassware, make_orrery, make_tree, make_trinkets
from PIL import Image, ImageGrab

ROOT = Path(__file__).resolve().parent.parent
PICTURES = ROOT / "docs/pictures"
TUMBLE = str(ROOT / "build/tumble")
VIEW = "--eye 0,2.15,3.1 --target 0,0.32,0".split()


def draw_stages() -> None:
    row = Image.new("RGB", (880, 220))
    for index, look in enumerate(["--style=wireframe", "--shading=normals", "--shading=unlit", ""]):
        flags = f"--size 220x220 {look} --output -".split()
        png = subprocess.check_output([TUMBLE, str(ROOT / "assets/die.obj"), *flags])
        row.paste(Image.open(io.BytesIO(png)), (220 * index, 0))
    row.save(PICTURES / "stages.png", optimize=True)


@contextmanager
def on_display(size: str, command: list[str], picture: str) -> Iterator[dict[str, str]]:
    """Runs the command on a display of its own, and saves what that shows in the end."""
    server = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24"]
    with subprocess.Popen(server, stdout=subprocess.PIPE, text=True) as xvfb:
        assert xvfb.stdout
        display = ":" + xvfb.stdout.readline().strip()
        environment = os.environ | {"DISPLAY": display, "LC_ALL": "C.UTF-8"}
        environment["COLORTERM"] = "truecolor"
        with subprocess.Popen(command, env=environment) as program:
            try:
                time.sleep(6)
                yield environment
                ImageGrab.grab(xdisplay=display).save(PICTURES / picture, optimize=True)
            finally:
                program.terminate()
                xvfb.terminate()


def write_models(folder: Path) -> None:
    shutil.copytree(ROOT / "assets", folder, ignore=shutil.ignore_patterns("cube.*"))
    models = make_trinkets() | {"orrery": make_orrery(), "glassware": make_glassware()}
    for name, content in models.items():
        (folder / f"{name}.glb").write_bytes(content)
    (folder / "tree.splat").write_bytes(make_tree())


def draw_models(folder: Path) -> None:
    for model, flags in {
        "orrery.glb": f"{' '.join(VIEW)} --fov 38 --fps 12.5 --size 640x420 -o orrery.webp",
        "glassware.glb": "--eye 0,1.7,3.2 --target 0,0.3,0 --fov 28 --size 720x448 -o glass.jpg",
        "tree.splat": "--elevation 12 --fov 25 --size 720x448 -o splats.jpg",
    }.items():
        subprocess.run([TUMBLE, str(folder / model), *flags.split()], cwd=PICTURES, check=True)


def draw_screens(folder: Path) -> None:
    with on_display("768x478", [TUMBLE, str(folder), "--size", "768x478"], "gallery.png"):
        pass
    held = [TUMBLE, str(folder / "orrery.glb"), "--time", "1.8"]
    with on_display("1080x672", [*held, "--size", "1080x672"], "window.png") as environment:
        # Brings up the bar, zooms in, and selects the globe among the parts.
        actions = "mousemove 450 660 sleep 1 key plus p Down Down Down Down sleep 4"
        subprocess.run(["xdotool", *actions.split()], env=environment, check=True)
    xterm = "xterm -geometry 150x46+0+0 -fa Mono -fs 7.5 -bg #262930 -b 0 -bw 0 -e".split()
    xterm += [*held, *VIEW, "--fov=38", "--terminal=blocks"]
    with on_display("900x560", xterm, "terminal.png"):
        pass


def draw_chart() -> None:
    """From the first table of performance.md."""
    text = (ROOT / "docs/performance.md").read_text()
    rows = re.findall(r"^\| (\w+).*? \| (.+?) \| (\S+) ms \| (\S+) ms, \*\*(.+?)x", text, re.M)
    shapes = [
        '<rect width="100%" height="100%" rx="8" fill="#262930"/>',
        '<text x="20" y="30">Frames a second at 1920x1080: <tspan fill="#7dbcff">tumble</tspan>'
        ' and <tspan fill="#9ba1ac">llvmpipe</tspan></text>',
    ]
    scale = 420 * min(float(row[3]) for row in rows) / 1000
    for index, (name, triangles, theirs, ours, ratio) in enumerate(rows):
        top = 50 + 46 * index
        shapes.append(f'<text x="20" y="{top + 22}">{name}, {triangles} triangles</text>')
        for y, ms, color, note in (top, ours, "#7dbcff", ratio), (top + 18, theirs, "#9ba1ac", ""):
            rate = 1000 / float(ms)
            label = f"{rate:.0f}" + (f" ({note}x)" if note else "")
            width = f"{rate * scale:.1f}"
            shapes.append(f'<rect x="210" y="{y}" width="{width}" height="16" fill="{color}"/>')
            shapes.append(f'<text x="{216 + rate * scale:.1f}" y="{y + 13}">{label}</text>')
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="740" height="{58 + 46 * len(rows)}"'
    head += ' font-family="sans-serif" font-size="14" fill="#e8eaee">'
    (PICTURES / "speed.svg").write_text("\n".join([head, *shapes, "</svg>\n"]))


def main() -> None:
    subprocess.run([ROOT / "dev", "run", "--version"], check=True)
    with tempfile.TemporaryDirectory(prefix="tumble-") as home:
        # Keeps the user's flags out of the pictures, and these models out of the recent ones.
        os.environ.update(HOME=home, XDG_CONFIG_HOME=home, XDG_STATE_HOME=home)
        folder = Path(home, "models")
        write_models(folder)
        draw_models(folder)
        draw_screens(folder)
    draw_stages()
    draw_chart()


if __name__ == "__main__":
    main()
