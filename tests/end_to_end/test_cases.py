"""Each folder of tests/cases stands for a kind of file. Its expect.json has these keys.

why                       the rule
args                      more flags, for every run
exit, stderr, quiet       the status of --info; texts in its messages; that it has no message
triangles, lines, points, up, unit, bounds    as --info gives them
tolerance                 for bounds, as a share of their diagonal
moments                   [{time, bounds}], in the first clip
pixels, drawn             colours at, and anything near, points of the square from -1 to 1
"""

import json
import shutil
from fnmatch import fnmatch

import numpy as np
from harness import ROOT, TumbleTest, has_feature

CASES = sorted(path.parent for path in (ROOT / "tests/cases").glob("*/expect.json"))
# The Meson feature that each of these cases needs.
FEATURES = {
    "3ds-*": "assimp",
    "3mf-*": "3mf",
    "dae-*": "collada",
    "gltf-avif": "avif",
    "gltf-draco": "draco",
    "gltf-meshopt": "meshopt",
    "gltf-webp": "webp",
    "*tga*": "stb",
    "*tiff*": "tiff",
    "obj-exr-texture": "exr",
}
VIEW = (
    "--size 200x200 --up y --eye 0,0,5 --target 0,0,0 --ortho-height 2 "
    "--shading unlit --aa off --background ff00ff"
).split()
BACKGROUND = (255, 0, 255)
SIDE_FILES = "mtl", "bin", "png"


def features_of(case):
    return [feature for glob, feature in FEATURES.items() if fnmatch(case.name, glob)]


def pixel_at(x, y):
    return int((1 - y) * 100), int((1 + x) * 100)


def as_windows_saves_it(text):
    lines = [b"\t" + line.replace(b"usemtl ", b"USEMTL  ") + b" " for line in text.splitlines()]
    text = b"\r\n".join(lines).decode("utf-8-sig").replace("\ufeff", "")
    return ("\ufeff" + text).encode("utf-16-le")


class Cases(TumbleTest):
    def check_bounds(self, seen, bounds, expect):
        slack = expect.get("tolerance", 0) * np.linalg.norm(np.ptp(bounds, axis=0))
        np.testing.assert_allclose(seen, bounds, rtol=0, atol=max(0.001, slack))

    def check_picture(self, command, expect):
        picture = self.picture(*VIEW, *command)[..., :3]
        for probe in expect["pixels"]:
            seen, within = picture[pixel_at(*probe["at"])], probe.get("within", 16)
            np.testing.assert_allclose(seen, probe["rgb"], atol=within, err_msg=f"at {probe['at']}")
        for x, y in expect.get("drawn", []):
            row, column = pixel_at(x, y)
            around = picture[row - 3 : row + 4, column - 3 : column + 4]
            self.assertTrue((around != BACKGROUND).any(), f"nothing is drawn near {x}, {y}")

    def check_case(self, folder):
        expect = json.loads((folder / "expect.json").read_text())
        model = min(set(folder.glob("model.*")) - {folder / f"model.{end}" for end in SIDE_FILES})
        command = model, *expect.get("args", [])
        done = self.tumble(*command, "--info", "--json", status=expect["exit"])
        for text in expect.get("stderr", []):
            self.assertIn(text, done.stderr)
        if expect.get("quiet"):
            self.assertEqual(done.stderr, "")
        if expect["exit"]:
            return
        info = json.loads(done.stdout)
        for key in expect.keys() & {"triangles", "lines", "points", "up", "unit"}:
            self.assertEqual(info[key], expect[key], key)
        if "bounds" in expect:
            self.check_bounds(info["bounds"], expect["bounds"], expect)
        for moment in expect.get("moments", []):
            posed = self.info(*command, "--time", moment["time"])
            self.check_bounds(posed["bounds"], moment["bounds"], expect)
        if "pixels" in expect:
            self.check_picture(command, expect)

    def test_each_case(self):
        self.assertTrue(CASES)
        for case in CASES:
            if all(map(has_feature, features_of(case))):
                with self.subTest(case.name):
                    self.check_case(case)

    def test_each_obj_case_as_padded_utf16_with_crlf(self):
        not_plain_text = {"obj-binary-coff", "obj-names-latin1", "obj-utf16-le"}
        for case in CASES:
            if not case.name.startswith("obj-") or case.name in not_plain_text or features_of(case):
                continue
            copy = shutil.copytree(case, self.folder / "cases" / case.name)
            for path in [*copy.rglob("*.obj"), *copy.rglob("*.mtl")]:
                path.write_bytes(as_windows_saves_it(path.read_bytes()))
            with self.subTest(case.name):
                self.check_case(copy)
