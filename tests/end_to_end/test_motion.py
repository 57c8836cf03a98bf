"""Clips, skins and morph targets, against positions that are worked out here."""

import json

import numpy as np
from PIL import Image

from harness import TumbleTest, needs, read_picture
from rigs import ARM, arm, arm_at, slider

FRONT = "--size 80x80 --eye 0,0,9 --target 0,0,0 --ortho-height 8 --aa off".split()


class MotionTest(TumbleTest):
    def save(self, file):
        return self.write("a.glb", file.glb())

    def assert_holds(self, points, *flags):
        bounds = [np.min(points, axis=0), np.max(points, axis=0)]
        np.testing.assert_allclose(self.info("a.glb", *flags)["bounds"], bounds, atol=1e-5)


class Poses(MotionTest):
    def test_a_skin_blends_its_joints_after_the_morph(self):
        self.save(arm())
        self.assert_holds(arm_at(0, swell=0.25))
        for time in 0, 0.3, 1, 1.7:
            self.assert_holds(arm_at(45 * time, swell=time / 2), "--time", time)

    def test_a_morph_target_is_held_by_its_name_or_its_place(self):
        file = arm()
        file["meshes"][0]["extras"] = {"targetNames": ["a=b"]}
        self.save(file)
        self.assert_holds(arm_at(0, swell=2), "--morph", "a=b=2")
        self.assert_holds(arm_at(45, swell=3), "--morph", "#1=3", "--time", 1)
        self.assertIn("none of", self.tumble("a.glb", "--morph", "a=1", "--info", status=2).stderr)
        for wrong in "a", "=1", "a=", "a=nan":
            self.tumble("a.glb", "--morph", wrong, "--info", status=2)

    def test_speed_shortens_a_clip_s_frames(self):
        self.save(slider("LINEAR", [(0, 0, 0), (4, 0, 0)]))
        self.tumble("a.glb", *FRONT, "--fps", 2, "--speed", 2, "-o", "f%d.png")
        self.assertEqual(sorted(path.name for path in self.folder.glob("f*")), ["f0.png", "f1.png"])
        expected = self.picture("a.glb", *FRONT, "--time", 1)
        np.testing.assert_equal(read_picture(self.folder / "f1.png"), expected)

    def test_a_clip_is_held_at_its_ends(self):
        self.save(arm())
        self.assert_holds(arm_at(90, swell=1), "--time", 50)
        self.assert_holds(arm_at(0, swell=0), "--time", -1)

    def test_what_a_clip_does_not_move_stays_at_rest(self):
        self.save(arm())
        self.assert_holds(arm_at(0, swell=0.25) + [0, 0, 1.5], "--animation", "hop", "--time", 0.5)

    def test_each_kind_of_key(self):
        # The cubic leaves 0 at 2 a second, and arrives at 4 at rest, 2 seconds later.
        cubic = [(0, 0, 0), (0, 0, 0), (2, 0, 0), (0, 0, 0), (4, 0, 0), (0, 0, 0)]
        hermite = 4 * (3 * 0.25**2 - 2 * 0.25**3) + 2 * 2 * (0.25**3 - 2 * 0.25**2 + 0.25)
        ends = [(0, 0, 0), (4, 0, 0)]
        kinds = ("STEP", ends, 0), ("LINEAR", ends, 1), ("CUBICSPLINE", cubic, hermite)
        for kind, keys, x in kinds:
            self.save(slider(kind, keys))
            self.assert_holds([(x - 1, -1, 0), (x + 1, 1, 0)], "--time", 0.5)

    def test_depth_and_checks_follow_the_pose(self):
        self.save(arm())
        self.tumble("a.glb", *FRONT, "--animation", "#2", "--time", 0.5, "--depth", "d.npy")
        self.assertAlmostEqual(np.load(self.folder / "d.npy").max(), 7.5, places=4)

        report = self.tumble("a.glb", "--time", 2, "--check", "--json", status=3).stdout
        a, b, c = arm_at(90, swell=1)[np.array(ARM).T]
        area = np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2
        self.assertAlmostEqual(json.loads(report)["area"], area, places=4)

    def test_the_default_camera_frames_the_whole_clip(self):
        self.save(slider("LINEAR", [(-9, 0, 0), (9, 0, 0)]))
        for time in 0, 2:
            alpha = self.picture("a.glb", "--time", time, "--background", "none")[..., 3]
            self.assertGreater(alpha.sum(), 0)
            self.assertEqual(alpha[:, [0, -1]].sum() + alpha[[0, -1]].sum(), 0)

    def test_the_skeleton_is_drawn_where_the_joints_are(self):
        self.save(arm())
        flags = "a.glb", *FRONT, "--time", 2
        differs = self.picture(*flags, "--skeleton") != self.picture(*flags)
        rows, columns = np.nonzero(differs.any(2))
        place = columns.min(), columns.max(), rows.mean()
        np.testing.assert_allclose(place, [39, 53, 40], atol=2)


class Flags(MotionTest):
    def test_info_lists_the_clips_and_what_is_ignored(self):
        file = arm()
        file["extensionsUsed"] = ["ACME_sound"]
        info = self.info(self.save(file))
        clips = [{"name": "bend", "seconds": 2}, {"name": "hop", "seconds": 1}]
        self.assertEqual(info["animations"], clips)
        self.assertEqual(info["ignored"], ["the extension ACME_sound"])

    def test_a_clip_that_is_not_there_is_a_usage_error(self):
        self.save(arm())
        for name in "run", "#3", "#0":
            said = self.tumble("a.glb", "--animation", name, "--info", status=2).stderr
            self.assertIn("matches no clip", said)

    def test_fps_draws_each_moment_once(self):
        self.save(arm())
        self.tumble("a.glb", *FRONT, "--fps", 2, "--output", "f%03d.png")
        self.assertEqual(len(list(self.folder.glob("f*.png"))), 4)
        third = read_picture(self.folder / "f002.png")
        np.testing.assert_equal(third, self.picture("a.glb", *FRONT, "--time", 1))

    def test_a_clip_loops_at_its_own_speed_on_a_turntable(self):
        seconds = self.info(self.save(arm()))["animations"][0]["seconds"]
        self.tumble("a.glb", *FRONT, "--fps", 2 / seconds, "--turntable", 4, "-o", "%d.png")
        for frame in range(4):
            moment = ["--time", frame % 2 * seconds / 2, "--azimuth", 90 * frame]
            expected = self.picture("a.glb", *FRONT, *moment)
            pixels = read_picture(self.folder / f"{frame}.png")
            self.assertLess(np.abs(pixels - expected).mean(), 0.1)

    @needs("gif")
    def test_a_gif_lasts_as_long_as_its_clip(self):
        self.tumble(self.save(arm()), *FRONT, "--fps", 15, "--output", "a.gif")
        with Image.open(self.folder / "a.gif") as gif:
            lengths = [gif.seek(i) or gif.info["duration"] for i in range(gif.n_frames)]
        self.assertEqual(sum(lengths), 2000)
