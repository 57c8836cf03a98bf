"""Gaussian splats: each format, and how splats go with meshes, transforms and the camera."""

import json

import numpy as np

import splat_files
from harness import CUBE, TumbleTest, has_feature, read_picture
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
            "text.ply": trained_ply(splats, text=True),
            "compressed-text.ply": splat_files.compressed_ply(splats, text=True),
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

    def test_text_with_a_word_too_few_or_too_many_is_refused(self):
        text = trained_ply(Splats(3), text=True)
        self.write("short.ply", text[: text.rindex(b" ")])
        self.assertIn("short", self.tumble("short.ply", "--info", status=1).stderr)
        self.write("long.ply", text.replace(b"\r\n", b" 1\r\n", 1))
        self.assertIn("more words", self.tumble("long.ply", "--info", status=1).stderr)

    def test_a_list_of_chunks_gives_its_finest_level_and_its_sky(self):
        for folder, count in ("a", 10), ("coarse", 20), ("b", 40), ("sky", 80):
            for name, content in splat_files.sog_files(Splats(count)).items():
                self.write(f"{folder}/{name}", content)
        leaves = [{"lods": {"0": {"file": file}, "1": {"file": 1}}} for file in (0, 2, 2, 9)]
        names = [f"{folder}/meta.json" for folder in ("a", "coarse", "b")]
        chunks = {"filenames": names, "environment": "sky/meta.json", "tree": {"children": leaves}}
        info = self.info(self.write("lod-meta.json", json.dumps(chunks)))
        self.assertEqual((info["splats"]["count"], len(info["parts"])), (130, 1))
        (self.folder / "b/meta.json").unlink()
        self.assertIn("b/meta.json", self.tumble("lod-meta.json", "--info", status=1).stderr)

    def test_gltf_indices_choose_the_splats(self):
        splats = Splats(300)
        self.write("some.gltf", splat_files.gltf(splats, indices=[*range(299, 0, -2), 1, 300]))
        self.assertIn("skipped 1 of", self.tumble("some.gltf", "--info").stderr)
        splats.opacities[::2] = 1e-6
        self.write("odd.ply", trained_ply(splats))
        self.assert_alike(self.picture("some.gltf", *VIEW), self.picture("odd.ply", *VIEW))

    def test_linear_colours_are_blended_before_they_are_encoded(self):
        splats = Splats(300)
        view = *VIEW, "--background", "000000"
        light = self.picture(self.write("srgb.gltf", splat_files.gltf(splats)), *view) / 255
        self.write("linear.gltf", splat_files.gltf(splats, colorSpace="lin_rec709_display"))
        expected = 255 * (1.055 * light ** (1 / 2.4) - 0.055)
        alone = self.picture("linear.gltf", *view)
        self.assertLess(abs(alone - expected)[light > 0.1].max(), 2)
        # Beside splats of sRGB, each splat's own colour is encoded.
        splats.base[:], splats.rest[:] = -0.3 / splat_files.CONSTANT_HARMONIC, 0
        self.write("gray.gltf", splat_files.gltf(splats, colorSpace="lin_rec709_display"))
        self.write("away.gltf", splat_files.gltf(splats, [{"translation": [0, 900, 0]}]))
        self.assertAlmostEqual(
            self.picture("gray.gltf", "away.gltf", *view)[..., 0].max(), 124, delta=1
        )

    def test_transforms_and_sections_apply(self):
        splats = Splats(300)
        self.write("all.ply", trained_ply(splats))
        expected = self.picture("all.ply", *VIEW)
        moved = "--scale 3 --rotate 0,180,0 --translate 50,0,0 --eye 47,3,-12 --target 50,0,0"
        self.assert_alike(self.picture("all.ply", *VIEW, *moved.split()), expected)
        splats.opacities[splats.positions[:, 0] > 0.25] = 1e-6
        self.write("left.ply", trained_ply(splats))
        self.assert_alike(
            self.picture("all.ply", *VIEW, "--section", "1,0,0,0.25"),
            self.picture("left.ply", *VIEW),
        )

    def test_a_trainer_s_cameras_see_its_splats(self):
        self.write("a.ply", trained_ply(Splats(300)))
        lens = {"width": 160, "height": 120, "fx": 60 * 3**0.5, "fy": 60 * 3**0.5}
        cameras = [
            lens | {"position": [0, 0, -4 * way], "rotation": np.diag([way, 1, way]).tolist()}
            for way in (1, -1)
        ]
        self.write("cameras.json", json.dumps(cameras))
        self.tumble("a.ply", "--cameras", "cameras.json", "--output", "view%d.png")
        for number, eye in enumerate(("0,0,-4", "0,0,4")):
            view = f"--size 160x120 --fov 60 --eye {eye} --target 0,0,0".split()
            self.assert_alike(
                read_picture(self.folder / f"view{number}.png"), self.picture("a.ply", *view)
            )

    def test_a_thumbnail_is_clear_around_the_splats(self):
        self.write("a.spz", splat_files.spz(Splats(300), 3))
        alpha = self.picture("a.spz", "--size", "64x64", "--background", "none")[..., 3]
        self.assertEqual(alpha[0, 0], 0)
        self.assertGreater(alpha[32, 32], 240)

    def test_the_ground_shows_which_way_is_up(self):
        for up, axes, sign in ("y", [0, 1, 2], 1), ("-y", [0, 1, 2], -1), ("z", [0, 2, 1], 1):
            splats = Splats(3000)
            splats.positions[:2000] *= 10, 0.01, 10
            splats.positions[2000:] = 3 * splats.positions[2000:] + (0, 3, 0)
            splats.positions = sign * splats.positions.take(axes, 1)
            self.assertEqual(self.info(self.write("a.ply", trained_ply(splats)))["up"], up)
            self.assertEqual(self.info(self.write("a.spz", splat_files.spz(splats, 3)))["up"], up)
        splats.positions /= 20  # A relief is as flat, but small.
        self.assertEqual(self.info(self.write("a.ply", trained_ply(splats)))["up"], "-y")

    def test_a_room_opens_from_within_and_a_statue_from_without(self):
        def eye_in_box(half_size):
            """The box has walls of small splats, and large splats around those."""
            splats = Splats(20000)
            splats.positions /= abs(splats.positions).max(1, keepdims=True)
            splats.positions[::100] *= 1.5
            splats.positions = splats.positions * half_size + 20
            splats.log_scales[:] = -2.5
            splats.log_scales[::100] = 0
            self.write("a.ply", trained_ply(splats))
            self.tumble("a.ply", "--size", "32x32", "--camera", "camera.json")
            matrix = json.loads((self.folder / "camera.json").read_text())["world_to_camera"]
            return (abs(np.linalg.inv(matrix)[:3, 3] - 20) < half_size).all()

        self.assertTrue(eye_in_box((6, 3, 5)))
        self.assertFalse(eye_in_box((3, 7, 3)))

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
