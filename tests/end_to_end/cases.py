"""A case is a folder with a model, and an expect.json that gives its rule and its result."""

import json

import numpy as np
from harness import TumbleTest

VIEW = (
    "--size 200x200 --eye 0,0,5 --target 0,0,0 --ortho-height 2 "
    "--shading unlit --aa off --background ff00ff"
).split()
BACKGROUND = (255, 0, 255)
SIDE_FILES = "mtl", "bin", "png"


def pixel_at(x, y):
    return int((1 - y) * 100), int((1 + x) * 100)


class CaseTest(TumbleTest):
    def check_case(self, folder):
        expect = json.loads((folder / "expect.json").read_text())
        model = min(set(folder.glob("model.*")) - {folder / f"model.{end}" for end in SIDE_FILES})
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
