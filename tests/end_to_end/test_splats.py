"""Gaussian splats: each format, and how splats go with meshes, transforms and the camera."""

import numpy as np

import splat_files
from harness import CUBE, TumbleTest, has_feature
from splat_files import Splats, trained_ply

VIEW = "--size 160x120 --up y --eye 1,1,4 --target 0,0,0 --background 204060".split()


class SplatTest(TumbleTest):
    def assert_alike(self, actual, expected):
        self.assertGreater(expected[..., :3].std((0, 1)).min(), 10)
        self.assertLess(abs(actual - expected).mean(), 0.25)

    def test_every_format_gives_the_same_picture(self):
        splats = Splats(300)
        expected = self.picture(self.write("trained.ply", trained_ply(splats)), *VIEW)
        loose = splat_files.sog_files(splats)
        for name, content in loose.items():
            self.write(name, content)
        files = {
            "compressed.ply": splat_files.compressed_ply(splats),
            "2.spz": splat_files.spz(splats, 2),
            "3.spz": splat_files.spz(splats, 3),
            "splats.gltf": splat_files.gltf(splats),
            "meta.json": loose["meta.json"],
        }
        if has_feature("zstd"):
            files["4.spz"] = splat_files.spz(splats, 4)
        if has_feature("3mf"):
            files["zipped.sog"] = splat_files.sog(splats)
        for name, content in files.items():
            with self.subTest(name):
                self.assert_alike(self.picture(self.write(name, content), *VIEW), expected)
                info = self.info(name)
                self.assertEqual(info["splats"], {"count": 300, "degree": 1})
                self.assertEqual((info["points"], info["ignored"]), (300, []))
        splats.rest[:] = 0
        self.assert_alike(
            self.picture(self.write("rows.splat", splat_files.dot_splat(splats)), *VIEW),
            self.picture(self.write("plain.ply", trained_ply(splats)), *VIEW),
        )

    def test_comments_give_the_axis_and_the_mode(self):
        splats = Splats(300)
        self.assertIsNone(self.info(CUBE)["splats"])
        self.assertEqual(self.info(self.write("a.ply", trained_ply(splats)))["up"], "-y")
        self.write("z.ply", trained_ply(splats, comment="Vertical Axis: z"))
        self.assertEqual(self.info("z.ply")["up"], "z")
        splats.log_scales[:] = -6
        self.write("a.ply", trained_ply(splats))
        self.write("mip.ply", trained_ply(splats, comment="SplatRenderMode: mip"))
        plain, dimmed = (self.picture(name, *VIEW)[..., 0].max() for name in ("a.ply", "mip.ply"))
        self.assertGreater(plain, dimmed + 60)
        self.write("postshot.ply", trained_ply(splats, comment="postshot.anti_aliasing=1"))
        self.assertEqual(self.picture("postshot.ply", *VIEW)[..., 0].max(), dimmed)

    def test_meaningless_splats_are_passed_over(self):
        splats = Splats(300)
        splats.positions[0, 1] = splats.rest[5, 1, 1] = splats.opacities[299] = np.nan
        splats.log_scales[7] = 1000
        splats.rotations[9] = 0
        self.write("bad.ply", trained_ply(splats))
        self.assertEqual(self.info("bad.ply")["splats"]["count"], 295)
        self.assertIn("skipped 5 splats", self.tumble("bad.ply", "--info").stderr)

    def test_an_absurd_count_is_refused(self):
        splats = Splats(3)
        splats.count = 400_000_000
        for version in 3, 4:
            self.write("huge.spz", splat_files.spz(splats, version))
            self.assertIn("damaged", self.tumble("huge.spz", "--info", status=1).stderr)

    def test_a_mesh_hides_only_the_splats_behind_it(self):
        splats = Splats(300)
        self.write("wall.obj", "v -9 -9 0\nv 9 -9 0\nv 0 9 0\nf 1 2 3\n")
        self.write("all.ply", trained_ply(splats))
        splats.opacities[splats.positions[:, 2] < 0] = 1e-6
        self.write("front.ply", trained_ply(splats))
        view = "--size 160x120 --up y --eye 0,0,4 --target 0,0,0 --shading unlit".split()
        self.assert_alike(
            self.picture("all.ply", "wall.obj", *view, "--color", "204060"),
            self.picture("front.ply", *view, "--background", "204060"),
        )
        self.tumble("all.ply", "wall.obj", *view, "--depth", "depth.npy")
        depth = np.load(self.folder / "depth.npy")
        self.assertAlmostEqual(depth.max(), 4, 4)
        self.assertTrue(3 <= depth.min() < 3.2)

    def test_an_instance_turns_and_scales_its_shapes_and_harmonics(self):
        splats = Splats(300)
        self.write("plain.gltf", splat_files.gltf(splats))
        moved = {"rotation": [0, 1, 0, 0], "scale": [2, 2, 2], "translation": [100, 0, 0]}
        self.write("two.gltf", splat_files.gltf(splats, [{"translation": [0, 900, 0]}, moved]))
        self.assert_alike(
            self.picture("two.gltf", *VIEW, "--eye", "98,2,-8", "--target", "100,0,0"),
            self.picture("plain.gltf", *VIEW),
        )

    def test_floaters_do_not_shrink_the_subject(self):
        splats = Splats(3000)
        splats.positions[:150] *= 300
        picture = self.picture(self.write("a.ply", trained_ply(splats)), "--size", "100x100")
        self.assertGreater((abs(picture - picture[0, 0]).max(2) > 8).mean(), 0.25)

    def test_a_place_opens_from_within_its_sky(self):
        splats = Splats(3000)
        sky = splats.positions[:240]
        sky *= 6 / np.linalg.norm(sky, axis=1, keepdims=True)
        splats.log_scales[:240], splats.rest[:] = -0.3, 0
        splats.base[:240], splats.base[240:] = (-2, -2, 2), (2, -2, -2)
        picture = self.picture(self.write("a.ply", trained_ply(splats)), "--size", "100x100")
        self.assertGreater(picture[40:60, 40:60, 0].min(), 240)
