"""Each folder of tests/obj-cases is a kind of OBJ file. Its expect.json has the rule."""

import json
import shutil

import numpy as np
from harness import ROOT, TumbleTest

CASES = sorted(path.parent for path in (ROOT / "tests/obj-cases").glob("*/expect.json"))
VIEW = (
    "--size 200x200 --eye 0,0,5 --target 0,0,0 --ortho-height 2 "
    "--shading unlit --aa off --background ff00ff"
).split()
BACKGROUND = (255, 0, 255)


def pixel_at(x, y):
    return int((1 - y) * 100), int((1 + x) * 100)


def as_windows_saves_it(text):
    lines = [b"\t" + line.replace(b"usemtl ", b"USEMTL  ") + b" " for line in text.splitlines()]
    text = b"\r\n".join(lines).decode("utf-8-sig").replace("\ufeff", "")
    return ("\ufeff" + text).encode("utf-16-le")


class ObjCases(TumbleTest):
    def check_case(self, folder):
        expect = json.loads((folder / "expect.json").read_text())
        model = folder / "model.obj"
        done = self.tumble(model, "--info", "--json", status=expect["exit"])
        for text in expect.get("stderr", []):
            self.assertIn(text, done.stderr)
        if expect.get("quiet"):
            self.assertEqual(done.stderr, "")
        if expect["exit"]:
            return
        info = json.loads(done.stdout)
        for key in ("triangles", "lines", "points"):
            self.assertEqual(info[key], expect[key], key)
        np.testing.assert_allclose(info["bounds"], expect["bounds"], rtol=0, atol=0.001)
        if "pixels" not in expect:
            return
        picture = self.picture(model, *VIEW)[..., :3]
        for probe in expect["pixels"]:
            seen = picture[pixel_at(*probe["at"])]
            np.testing.assert_allclose(seen, probe["rgb"], atol=16, err_msg=f"at {probe['at']}")
        for x, y in expect.get("drawn", []):
            row, column = pixel_at(x, y)
            around = picture[row - 3 : row + 4, column - 3 : column + 4]
            self.assertTrue((around != BACKGROUND).any(), f"nothing is drawn near {x}, {y}")

    def test_each_case(self):
        self.assertTrue(CASES)
        for case in CASES:
            with self.subTest(case.name):
                self.check_case(case)

    def test_each_case_as_padded_utf16_with_crlf(self):
        not_plain_text = {"binary-coff", "names-latin1", "utf16-le"}
        for case in (case for case in CASES if case.name not in not_plain_text):
            copy = shutil.copytree(case, self.folder / "cases" / case.name)
            for path in [*copy.rglob("*.obj"), *copy.rglob("*.mtl")]:
                path.write_bytes(as_windows_saves_it(path.read_bytes()))
            with self.subTest(case.name):
                self.check_case(copy)
