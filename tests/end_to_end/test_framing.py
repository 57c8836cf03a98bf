"""The default camera, the quad view and the grid go by what shows, and pass over a few strays."""

import re

import numpy as np
from harness import TumbleTest, needs
from shapes import box, obj, sphere

SMALL = ("--size", "320x240", "--aa", "off")
VIEWS = [(), ("--view", "quad"), ("--grid",), ("--view", "top", "--grid")]


class Framing(TumbleTest):
    def setUp(self):
        super().setUp()
        self.write("near.obj", obj(near=sphere()))
        self.write("far.obj", obj(far=sphere(center=(1e7, -1e4, 0))))

    def assert_alike(self, first, second):
        self.assertLess((abs(first - second).max(axis=2) > 8).mean(), 0.002)

    def test_hidden_parts_are_not_framed(self):
        for view in VIEWS:
            for choice in ("--only", "near*"), ("--hide", "far*"):
                with self.subTest(view=view, choice=choice):
                    shown = self.picture("near.obj", "far.obj", *choice, *SMALL, *view)
                    self.assert_alike(shown, self.picture("near.obj", *SMALL, *view))

    def test_a_stray_vertex_is_not_framed(self):
        self.write("stray.obj", obj(near=sphere()) + "v 0 -1e6 0\np -1\n")
        self.assertEqual(self.info("stray.obj")["bounds"][0][1], -1e6)
        for view in VIEWS:
            with self.subTest(view):
                shown = self.picture("stray.obj", *SMALL, *view)
                self.assert_alike(shown, self.picture("near.obj", *SMALL, *view))

    def test_what_is_too_small_to_see_gets_a_camera_that_shows_it(self):
        both = ("near.obj", "far.obj", *SMALL, "--background", "none")
        said = self.tumble(*both, "--output", "a.png").stderr
        self.assertRegex(said, r"\Atumble: .*too small to see.*\n\Z")
        advice = re.search(r"--eye \S+ --target \S+", said)[0].split()
        self.assertGreater(np.mean(self.picture(*both, *advice)[..., 3] > 0), 0.02)
        for flags in advice, ("--only", "far*"):
            self.assertEqual(self.tumble(*both, *flags, "--output", "a.png").stderr, "")

    def test_in_bulk_the_warning_names_its_model(self):
        self.write("both.obj", obj(a=box(), b=box((1e7, 0, 0), (1e7 + 1, 1, 1))))
        said = self.tumble("both.obj", "near.obj", *SMALL, "--output-dir", "out").stderr
        self.assertRegex(said, r"\Aboth.obj: .*too small to see.*\n\Z")

    @needs("terminal")
    def test_print_frames_and_warns_in_the_same_way(self):
        both = ("near.obj", "far.obj", "--print=ascii")
        self.assertIn("too small to see", self.tumble(*both).stderr)
        alone = self.tumble("near.obj", "--print=ascii").stdout
        self.assertEqual(self.tumble(*both, "--only", "near*").stdout, alone)
