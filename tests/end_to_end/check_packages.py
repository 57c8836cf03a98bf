"""The Linux archive and the wheel in dist/, each in a root that has little but a C library."""

import glob
import json
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import unittest
from pathlib import Path
from unittest import mock

import _cffi_backend
import cffi
import numpy as np
from desktop import Desktop, Window, wait_for
from harness import DIE, ROOT, TIMEOUT, TumbleTest, read_picture

CASES = ROOT / "tests/cases"
# One for each library that is loaded late or that an importer has, and the commonest format.
MODELS = [DIE] + [
    next(CASES.glob(pattern))
    for pattern in (
        "3ds-*/model.3ds",
        "3mf-*/model.3mf",
        "dae-*/model.dae",
        "gltf-avif/model.gl*",
        "gltf-draco/model.gl*",
        "gltf-meshopt/model.gl*",
        "gltf-webp/model.gl*",
        "obj-exr-texture/model.obj",
        "obj-*tiff*/model.obj",
    )
]


def output(*command):
    return subprocess.check_output(command, text=True, timeout=TIMEOUT)


def linked_by(*programs):
    return re.findall(r"(/\S+) \(0x", output("ldd", *programs))


class BareRootTest(TumbleTest):
    def unpack(self, pattern, kind):
        (archive,) = (ROOT / "dist").glob(pattern)
        place = self.folder / "any földer"
        if kind == "zip":
            pip = [sys.executable, "-m", "pip", "--quiet", "install", "--root-user-action=ignore"]
            output(*pip, "--no-deps", "--no-index", "--target", place, archive)
        else:
            shutil.unpack_archive(archive, place)
        return place

    def bare_root(self, *more):
        """The start of a command that sees only the C library, the models, and `more`."""
        libc = re.findall(r"^/.*\.so\.\d+$", output("dpkg-query", "-L", "libc6"), re.MULTILINE)
        seen = dict.fromkeys(map(str, [*libc, ROOT / "assets", CASES, *more]))
        binds = [word for path in seen for word in ("--ro-bind", path, path)]
        folder = str(self.folder)
        system = "--die-with-parent --proc /proc --dev /dev --tmpfs /tmp".split()
        return ["bwrap", *system, *binds, "--bind", folder, folder, "--setenv", "HOME", folder]

    def assert_has_licenses(self, package):
        index = (package / "licenses/README.txt").read_text()
        self.assertIn("libpng1.6 ", index)
        for name in re.findall(r"^(\S+): ", index, re.MULTILINE):
            self.assertGreater((package / f"licenses/{name}.txt").stat().st_size, 100)


class Archive(BareRootTest):
    def setUp(self):
        super().setUp()
        (self.package,) = self.unpack("*linux*.tar.gz", "tar").iterdir()

    def wrapped(self, *more):
        """Has the harness run the package's program in the bare root."""
        command = shlex.join([*self.bare_root(*more), str(self.package / "tumble")])
        script = self.write("bare", f'#!/bin/sh\nexec {command} "$@"\n')
        script.chmod(0o755)
        return str(script)

    def test_it_draws_each_format_as_the_build_does(self):
        wrapped = self.wrapped()
        for model in MODELS:
            with self.subTest(model.parent.name):
                expected = self.picture(model, "--size", "64x64")
                with mock.patch("harness.TUMBLE", wrapped):
                    done = self.tumble(model, "--size", "64x64", "--output", "bare.png")
                self.assertEqual(done.stderr, self.tumble(model, "-o", "picture.png").stderr)
                np.testing.assert_array_equal(read_picture(self.folder / "bare.png"), expected)

    def test_its_window_has_text_and_follows_a_drag(self):
        desktop = Desktop()
        self.addCleanup(desktop.close)
        # Without X's tables of locales the window opens too, but has no title to be found by.
        display = f"/tmp/.X11-unix/X{desktop.name[1:]}", "/usr/share/X11/locale"
        with mock.patch("desktop.TUMBLE", self.wrapped(*display)):
            window = Window(desktop, [DIE, "--size", "640x480"], self.folder)
        self.addCleanup(window.close)
        wait_for(lambda: "die.obj" in window.title(), "the model")
        eye = window.camera()[0]
        window.send("mousemove 320 200 mousedown 1 mousemove 420 200 mouseup 1 key h")
        self.assertGreater(np.linalg.norm(window.camera()[0] - eye), 0.1)
        (child,) = output("pgrep", "-P", str(window.process.pid)).split()
        files = Path(f"/proc/{child}/fd")
        wait_for(lambda: any("DejaVuSans" in str(f.readlink()) for f in files.iterdir()), "text")
        window.send("key ctrl+q")
        self.assertEqual((window.process.wait(TIMEOUT), window.process.stderr.read()), (0, ""))

    def test_it_has_its_licenses(self):
        self.assert_has_licenses(self.package)


DRAW = """
import json, sys, tumble
models = map(tumble.load, sys.argv[1:])
sums = [int(tumble.render(model, size=(64, 64)).color.sum()) for model in models]
print(json.dumps([sums, [line.split()[-1] for line in open("/proc/self/maps") if ".so" in line]]))
"""


class Wheel(BareRootTest):
    def test_it_draws_each_format_with_its_own_libraries(self):
        site = self.unpack("*.whl", "zip")
        self.assert_has_licenses(site / "tumble")
        modules = [Path(np.__file__).parent, Path(cffi.__file__).parent, _cffi_backend.__file__]
        binaries = [sys.executable, modules[2], *glob.glob(f"{modules[0]}/**/*.so", recursive=True)]
        standard = sysconfig.get_path("stdlib")
        binaries += glob.glob(f"{standard}/lib-dynload/_ctypes.*")
        root = self.bare_root(sys.executable, standard, *modules, *linked_by(*binaries))

        def draw(start, path):
            command = [*start, sys.executable, "-B", "-c", DRAW, *MODELS]
            return json.loads(subprocess.check_output(command, env={"PYTHONPATH": path}))

        sums, libraries = draw(root, site)
        self.assertEqual(sums, draw([], ROOT / "build/python")[0])
        self.assertIn("ownwebp", str(libraries))
        self.assertNotRegex(str(libraries), "SDL|X11|wayland|pulse|libwebp")


if __name__ == "__main__":
    unittest.main()
