"""What the end-to-end tests share: the program under test, a scratch folder and small models."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
TUMBLE = str(Path(os.environ.get("TUMBLE", ROOT / "build/tumble")).resolve())
CUBE = ROOT / "assets/cube.obj"  # From -1 to 1 on each axis.
DIE = ROOT / "assets/die.obj"

# Only a hang should reach this, even under the sanitizers on a busy machine.
TIMEOUT = 120


def has_feature(feature):
    """Whether the build has a Meson feature, such as gif. Outside Meson, every one counts."""
    return feature in os.environ.get("TUMBLE_FEATURES", feature).split()


def needs(feature):
    return unittest.skipUnless(has_feature(feature), f"built without {feature}")


def environment(**extra):
    """The caller's environment without its display or its files of flags and recent models."""
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
    kept = {name: value for name, value in os.environ.items() if name not in hidden}
    return kept | {"XDG_CONFIG_HOME": os.devnull, "XDG_STATE_HOME": os.devnull} | extra


def read_picture(path):
    """Height x width x RGBA, as ints that can be subtracted."""
    with Image.open(path) as image:
        return np.asarray(image.convert("RGBA")).astype(int)


class TumbleTest(unittest.TestCase):
    """Each test has an empty `self.folder`, in which the program runs."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="tumble-test-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, content):
        """Makes a file of text or bytes in the folder, and gives its path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def tumble(self, *arguments, status=0, **options):
        """Runs the program and asserts its exit status. `options` go to subprocess.run."""
        options = {
            "cwd": self.folder,
            "env": environment(),
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
            "timeout": TIMEOUT,
        } | options
        done = subprocess.run([TUMBLE, *map(str, arguments)], **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def info(self, *arguments):
        return json.loads(self.tumble(*arguments, "--info", "--json").stdout)

    def picture(self, *arguments):
        """What --output draws, as read_picture() gives it."""
        self.tumble(*arguments, "--output", "picture.png")
        return read_picture(self.folder / "picture.png")
