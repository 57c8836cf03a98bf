"""--cameras, --normals, --ids and the flags that go with them."""

import json

import numpy as np
from PIL import Image

from harness import CUBE, TumbleTest, read_picture
from shapes import box, obj

SIZE = "--size", "64x48"
K = [[70, 0, 25.5], [0, 50, 30], [0, 0, 1]]
FRONT = [[1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 5], [0, 0, 0, 1]]
RIGHT = [[0, 0, -1, 0], [0, -1, 0, 0], [-1, 0, 0, 4], [0, 0, 0, 1]]


class Datasets(TumbleTest):
    def load(self, name):
        return np.load(self.folder / name)

    def cameras(self, content):
        return "--cameras", self.write("cameras.json", json.dumps(content))

    def test_each_camera_has_its_own_lens_and_pose(self):
        cameras = [{"K": K, "world_to_camera": pose} for pose in (FRONT, RIGHT)]
        names = "--depth", "d%03d.npy", "--normals", "n%03d.npy", "--camera", "c%03d.json"
        self.tumble(CUBE, *SIZE, *self.cameras(cameras), *names)
        for i, (distance, normal) in enumerate([(4, (0, 0, 1)), (3, (1, 0, 0))]):
            x, y = (np.arange(64) + 0.5 - 25.5) / 70, (np.arange(48) + 0.5 - 30) / 50
            is_hit = np.outer(abs(y * distance) < 1, abs(x * distance) < 1)
            is_sure = np.outer(abs(abs(y * distance) - 1) > 1e-3, abs(abs(x * distance) - 1) > 1e-3)
            depth, normals = self.load(f"d{i:03}.npy"), self.load(f"n{i:03}.npy")
            np.testing.assert_allclose(depth[is_sure], (distance * is_hit)[is_sure], rtol=1e-5)
            np.testing.assert_allclose(normals, (depth > 0)[..., None] * normal, atol=1e-6)
            written = json.loads((self.folder / f"c{i:03}.json").read_text())
            for key in "K", "world_to_camera":
                np.testing.assert_allclose(written[key], cameras[i][key], atol=1e-9)

    def test_a_nerf_file_gives_the_picture_of_its_camera(self):
        pose = [[1, 0, 0, 0.5], [0, 1, 0, 0], [0, 0, 1, 6], [0, 0, 0, 1]]
        frames = [{"transform_matrix": pose}]
        nerf = {"camera_angle_x": np.pi / 3, "w": 40, "h": 40, "frames": frames}
        self.tumble(CUBE, *self.cameras(nerf), "--output-dir", "out", "--shading", "headlight")
        view = "--size 40x40 --fov 60 --eye 0.5,0,6 --target 0.5,0,0 --shading headlight".split()
        seen = read_picture(self.folder / "out/cube.obj.000.png")
        np.testing.assert_allclose(seen, self.picture(CUBE, *view), atol=1)

    def as_read(self, content, *flags):
        """The last camera of a file, as --camera writes it."""
        done = self.tumble(CUBE, *self.cameras(content), "--camera", "-", *flags)
        return json.loads(done.stdout.splitlines()[-1])

    def assert_camera(self, camera, size, k, pose):
        self.assertEqual((camera["width"], camera["height"]), size)
        np.testing.assert_allclose(camera["K"], k, atol=1e-9)
        np.testing.assert_allclose(camera["world_to_camera"], pose, atol=1e-9)

    def test_a_camera_file_keeps_its_size(self):
        camera = self.as_read({"K": K, "world_to_camera": RIGHT}, *SIZE)
        self.assert_camera(self.as_read(camera), (64, 48), K, RIGHT)

    def test_a_nerf_camera_has_the_size_of_its_picture(self):
        (self.folder / "train").mkdir()
        Image.new("RGB", (60, 40)).save(self.folder / "train/r.0.png")
        Image.new("RGB", (60, 40)).save(self.folder / "train/a.jpg")
        pose = np.linalg.inv(RIGHT) @ np.diag([1, -1, -1, 1])
        for name in "./train/r.0", "train\\a.jpg":
            frames = [{"file_path": name, "transform_matrix": pose.tolist()}]
            camera = self.as_read({"camera_angle_x": np.pi / 2, "frames": frames})
            self.assert_camera(camera, (60, 40), [[30, 0, 30], [0, 30, 20], [0, 0, 1]], RIGHT)
        camera = self.as_read({"fl_x": 50, "frames": frames}, "--size", "30x20")
        self.assert_camera(camera, (30, 20), [[25, 0, 15], [0, 25, 10], [0, 0, 1]], RIGHT)

        # This picture is outside the folder of the cameras' file.
        frames[0]["file_path"] = "../train/a.jpg"
        path = self.write("other/cameras.json", json.dumps({"fl_x": 50, "frames": frames}))
        flags = CUBE, "--cameras", path, "--camera", "-"
        self.assertIn("give --size", self.tumble(*flags, status=1).stderr)
        self.assertIn('"width":60', self.tumble(*flags, "--confine", ".").stdout)

    def test_only_a_pinhole_is_drawn(self):
        nerf = {"fl_x": 9, "w": 8, "h": 8, "frames": [{"transform_matrix": np.eye(4).tolist()}]}
        lenses = [{key: True} for key in ("latlong", "equirectangular", "is_fisheye")]
        for lens in *lenses, {"ftheta_p0": 0}, {"camera_model": "OPENCV_FISHEYE"}:
            done = self.tumble(CUBE, *self.cameras(nerf | lens), "--camera", "-", status=1)
            self.assertIn("only a pinhole", done.stderr)
        self.assertEqual(self.as_read(nerf | {"is_fisheye": False})["width"], 8)

    def test_3dgs_cameras_go_from_the_camera_to_the_scene(self):
        rotation = [[0, 0, -1], [1, 0, 0], [0, -1, 0]]  # On +x, with z up.
        camera = {"position": [4, 0, 0], "rotation": rotation, "fx": 70, "fy": 50}
        pose = [[0, 1, 0, 0], [0, 0, -1, 0], [-1, 0, 0, 4], [0, 0, 0, 1]]
        read = self.as_read([camera | {"id": 0, "width": 64, "height": 48}])
        self.assert_camera(read, (64, 48), [[70, 0, 32], [0, 50, 24], [0, 0, 1]], pose)

    def test_open3d_cameras_are_columns_first_and_count_pixels_from_their_centres(self):
        matrix = [70, 0, 0, 0, 50, 0, 25, 29.5, 1]
        intrinsic = {"width": 64, "height": 48, "intrinsic_matrix": matrix}
        camera = {"extrinsic": np.ravel(RIGHT, "F").tolist(), "intrinsic": intrinsic}
        for content in camera, {"parameters": [camera, camera]}:
            self.assert_camera(self.as_read(content), (64, 48), K, RIGHT)

    def test_a_wrong_camera_is_named(self):
        for camera, cause in [
            ({"K": np.transpose(K).tolist(), "world_to_camera": FRONT}, "transposed"),
            ({"K": K, "world_to_camera": (2 * np.array(FRONT[:3])).tolist()}, "scales"),
            ({"K": K}, "world_to_camera"),
        ]:
            flags = self.cameras([{"K": K, "world_to_camera": FRONT}, camera])
            said = self.tumble(CUBE, *flags, "--output", "%03d.png", status=1).stderr
            self.assertRegex(said, f"camera 1: .*{cause}")

    def test_depth_normals_and_ids_are_of_one_surface_through_glass_and_lines(self):
        self.write("a.mtl", "newmtl glass\nd 0.3\n")
        pane = "o pane\nusemtl glass\nv 0 -1 2\nv 1 -1 1\nv 1 1 1\nv 0 1 2\nf -4 -3 -2 -1\n"
        wire = "o wire\nv -1 0.04 3\nv 1 0.04 3\nl -2 -1\n"
        self.write("a.obj", "mtllib a.mtl\n" + obj(wall=box((-1, -1, -1), (1, 1, 0))) + pane + wire)
        flags = "a.obj --size 20x20 --eye 0,0,5 --target 0,0,0 --ortho-height 2".split()
        flags += "--depth d.npy --normals n.npy --ids i.npy".split()
        self.tumble(*flags)
        depth, normals, ids = map(self.load, ("d.npy", "n.npy", "i.npy"))
        self.assertEqual((ids.dtype, normals.dtype), (np.int32, np.float32))
        np.testing.assert_allclose(depth[ids == 0], 5, rtol=1e-6)
        np.testing.assert_allclose(depth[ids == 2], 2, rtol=1e-5)
        np.testing.assert_allclose(normals[ids == 1], [[0.5**0.5, 0, 0.5**0.5]] * 190, atol=1e-6)
        self.tumble(*flags, "--faces-only")
        np.testing.assert_equal(self.load("i.npy"), np.tile(np.arange(20) // 10, (20, 1)))

    def test_normalize_comes_before_the_other_transforms(self):
        self.write("a.obj", obj(a=box((10, 0, 0), (12, 2, 1))))
        bounds = self.info("a.obj", "--normalize", "--scale", 3, "--translate", "0,0,1")["bounds"]
        np.testing.assert_allclose(bounds, [[-1, -1, 0.5], [1, 1, 1.5]], atol=1e-12)

    def test_an_output_named_as_another_format_is_a_usage_error(self):
        for flag, name in ("--depth", "d.png"), ("--ids", "i.exr"), ("--camera", "c.npy"):
            self.assertIn(flag, self.tumble(CUBE, flag, name, status=2).stderr)
