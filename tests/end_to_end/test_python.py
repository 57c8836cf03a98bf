"""The Python package, as the build folder has it."""

import gc
import io
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout

import numpy as np
from desktop import wait_for
from distributed import Client, LocalCluster
from gltf_files import square
from harness import CUBE, DIE, ROOT, TIMEOUT, TumbleTest
from PIL import Image
from rigs import arm, arm_at

import tumble

ALL = "color", "depth", "normals", "ids", "faces"
TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]


def random_camera(random):
    """K and the pose, looking near the origin from 3 away."""
    rotation = np.linalg.qr(random.normal(size=(3, 3)))[0]
    rotation *= np.linalg.det(rotation)
    pose = np.column_stack([rotation, [*random.uniform(-0.3, 0.3, 2), 3]])
    (fx, fy), (cx, cy) = random.uniform(50, 120, 2), random.uniform(25, 55, 2)
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), pose


def cast_rays(corners, K, pose, width, height):
    """For each pixel and triangle: the depth, and the least barycentric coordinate."""
    columns, rows = np.meshgrid(np.arange(width) + 0.5, np.arange(height) + 0.5)
    rays = np.stack([columns, rows, np.ones_like(rows)], -1) @ np.linalg.inv(K).T
    seen = corners @ pose[:, :3].T + pose[:, 3]
    weights = np.einsum("tij,hwj->hwti", np.linalg.inv(seen.transpose(0, 2, 1)), rays)
    return 1 / weights.sum(-1), (weights / weights.sum(-1, keepdims=True)).min(-1)


SUBPIXEL_SHIFTS = [np.outer(axis, [0, 0, 1 / 256]) for axis in np.eye(3)[:2]]


def small_depth(model):
    return tumble.render(model, size=(200, 150), outputs="depth", threads=2).depth


class Views(TumbleTest):
    def test_every_output_agrees_with_the_mesh_for_random_cameras(self):
        random = np.random.default_rng(4)
        for _ in range(6):
            corners = random.uniform(-0.8, 0.8, (150, 1, 3)) + random.normal(0, 0.15, (150, 3, 3))
            order = random.permutation(450)
            faces = np.argsort(order).reshape(-1, 3)
            model = tumble.mesh(corners.reshape(-1, 3)[order], faces)
            K, pose = random_camera(random)
            frame = tumble.render(model, tumble.Camera.from_opencv(K, pose), (90, 70), ALL)

            depths, insides = cast_rays(corners, K, pose, 90, 70)
            is_sure = (abs(insides) > 0.02).all(-1)
            depths[insides < 0] = np.inf
            nearest = np.where(np.isfinite(depths.min(-1)), depths.argmin(-1), -1)
            first, second = np.moveaxis(np.sort(np.minimum(depths, 99))[..., :2], -1, 0)
            is_sure &= (nearest < 0) | (second - first > 1e-3)
            np.testing.assert_equal(frame.faces[is_sure], nearest[is_sure])
            is_hit = is_sure & (nearest >= 0)
            self.assertGreater(is_hit.sum(), 300)
            # Corners snap to 1/256 of a pixel, which matters by as much as the face is steep.
            beside = [cast_rays(corners, K + shift, pose, 90, 70)[0] for shift in SUBPIXEL_SHIFTS]
            chosen = [np.take_along_axis(d, nearest[..., None], -1)[..., 0] for d in beside]
            allowed = sum(abs(depth - first) for depth in chosen) + 1e-5 * first
            # A back face also yields by 4/256, so that a front face in its plane wins.
            is_back = np.linalg.det(corners @ pose[:, :3].T + pose[:, 3]) > 0
            allowed *= np.where(is_back[nearest], 5, 1)
            np.testing.assert_array_less(abs(frame.depth - first)[is_hit], allowed[is_hit])
            normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
            normals /= np.linalg.norm(normals, axis=1, keepdims=True)
            np.testing.assert_allclose(frame.normals[is_hit], normals[nearest[is_hit]], atol=3e-3)
            np.testing.assert_equal(frame.ids, np.where(frame.depth > 0, 0, -1))
            np.testing.assert_allclose(frame.K, K, atol=1e-9)
            np.testing.assert_allclose(frame.world_to_camera[:3], pose, atol=1e-9)

    def test_confine_keeps_a_model_from_other_files(self):
        self.write("a.mtl", "newmtl a\n")
        path = self.write("in/a.obj", "mtllib ../a.mtl\nv 0 0 0\n")
        self.assertEqual(tumble.load(path, confine=self.folder).warnings, ())
        self.assertIn("not found", tumble.load(path).warnings[0])

    def test_it_draws_what_the_command_does(self):
        model = tumble.load(DIE)
        camera = tumble.Camera.framing(model, azimuth=70, elevation=10)
        view = "--size", "120x90", "--azimuth", 70, "--elevation", 10, "--background", "203040"
        looks = {}, {"shading": "headlight", "aa": "off"}, {"exposure": 1, "style": "edges"}
        for keywords in looks:
            flags = [f"--{name}={value}" for name, value in keywords.items()]
            frame = tumble.render(model, camera, (120, 90), background="203040", **keywords)
            np.testing.assert_allclose(frame.color, self.picture(DIE, *view, *flags), atol=1)
        np.testing.assert_equal(np.asarray(Image.open(io.BytesIO(frame._repr_png_()))), frame.color)
        self.assertTrue(frame.color.base.flags.owndata and frame.depth.flags.c_contiguous)

    def test_classes_filter_a_cloud(self):
        model = tumble.load(self.write("a.xyz", "x y z class\n0 0 0 2\n1 0 0 6\n0 1 0 6\n"))
        choices = None, 2, [6], np.array([2, 6])
        masks = [tumble.render(model, classes=classes).depth > 0 for classes in choices]
        self.assertTrue(masks[1].any() and not (masks[1] & masks[2]).any())
        np.testing.assert_equal([masks[1] | masks[2], masks[3]], [masks[0]] * 2)
        self.assertRaisesRegex(ValueError, "0 to 255", tumble.render, model, classes="2,6")

    def test_a_morph_target_is_held_through_a_clip(self):
        model = tumble.load(self.write("a.glb", arm().glb()), all_morphs=True)
        held = pickle.loads(pickle.dumps(model.pose("bend", 1).morph({0: 3})))
        np.testing.assert_allclose(held.bounds[1], arm_at(45, swell=3).max(axis=0), atol=1e-5)
        self.assertEqual(len(model.morphs), 1)
        self.assertRaisesRegex(ValueError, "no morph target", model.morph, {"smile": 1})

    def test_a_pose_outlives_the_model_that_it_was_made_from(self):
        model = tumble.load(self.write("arm.glb", arm().glb()))
        self.assertEqual(model.animations, (("bend", 2), ("hop", 1)))
        posed = model.pose("bend", 1)
        del model
        gc.collect()
        points = arm_at(45, swell=0.5)
        for copy in posed, pickle.loads(pickle.dumps(posed)):
            np.testing.assert_allclose(copy.bounds, [points.min(0), points.max(0)], atol=1e-5)
            self.assertGreater(small_depth(copy).max(), 0)

    def test_a_variant_is_chosen_without_the_file(self):
        file = square()
        green = file.add("materials", {"pbrMetallicRoughness": {"baseColorFactor": [0, 1, 0, 1]}})
        file["extensions"] = {"KHR_materials_variants": {"variants": [{"name": "moss"}]}}
        mappings = [{"material": green, "variants": [0]}]
        file.primitive["extensions"] = {"KHR_materials_variants": {"mappings": mappings}}
        path = self.write("a.glb", file.glb())
        plain, loaded = tumble.load(path), tumble.load(path, variant="moss")
        os.remove(path)
        models = plain, plain.variant("moss"), loaded, loaded.variant(None)
        frames = [tumble.render(model, size=(32, 32), shading="unlit") for model in models]
        self.assertEqual([frame.color[16, 16, 0] for frame in frames], [255, 0, 0, 255])
        with self.assertRaisesRegex(tumble.ArgumentError, "sand"):
            plain.variant("sand")

    def test_parts_warnings_and_the_check(self):
        self.write("a.obj", "mtllib gone.mtl\no far\nv 9 0 0\nv 9 1 0\nv 8 0 0\nf 1 2 3\n")
        model = tumble.load(CUBE, self.folder / "a.obj")
        self.assertEqual(model.parts[-1], ("far", 1))
        self.assertIn("gone.mtl", model.warnings[0])
        self.assertEqual(model.check().boundary_edges, 3)
        self.assertEqual(tumble.load(CUBE).check()[-8:], (8, 0, 0, True, False, False, False, 0))
        point = tumble.mesh(np.zeros((1, 3)))
        np.testing.assert_allclose(point.compare(tumble.load(CUBE)), (1, 3**0.5, 1))
        ids = tumble.render(model, outputs="ids", hide="f*").ids
        self.assertEqual(ids.max(), len(model.parts) - 2)

    def test_a_comparison_shows_what_was_removed_as_the_command_does(self):
        both = "o kept\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
        new = self.write("new.obj", both)
        old = self.write("old.obj", both + "o gone\nv -1 0 0\nv -3 0 0\nv -1 2 0\nf 4 6 5\n")
        view = "--size 64x64 --eye 0,0,9 --target 0,0,0 --fov 45 --up y --background none".split()
        drawn = self.picture(new, "--compare", old, "--ground", "off", *view)
        camera = tumble.Camera.look_at((0, 0, 9), (0, 0, 0), fov=45)
        model, reference = tumble.load(new), tumble.load(old)
        frames = tumble.render(model, [camera] * 2, (64, 64), "color", compare=reference)
        red, _, blue, alpha = frames.color[1, 28, 18].astype(int)
        self.assertTrue(blue > red + 50 and 50 < alpha < 200)
        np.testing.assert_allclose(frames.color[1, 24:], drawn[24:], atol=2)
        same = tumble.render(model, camera, (64, 64), compare=model)
        self.assertEqual(same.color[28, 18, 3], 0)

    def test_parts_and_clips_go_by_the_names_that_the_command_takes(self):
        faces = "".join(
            f"{name}\nv {i} 0 0\nv {i + 1} 0 0\nv {i} 1 0\nf -3 -2 -1\n"
            for i, name in enumerate(["o Car\ng body", "g wheel", "o Bus\ng body", "g caf\xe9"])
        )
        model = tumble.load(self.write("a.obj", faces.encode("latin-1")))
        globs = {"Car": {0, 1}, "#2": {1}, "Car/body": {0}, "b*": {0, 2}, model.parts[3].name: {3}}
        for glob, parts in globs.items():
            ids = tumble.render(model, outputs="ids", hide=glob).ids
            self.assertEqual(set(ids.flat), {-1, 0, 1, 2, 3} - parts, glob)
        with self.assertWarnsRegex(UserWarning, "'Van' matches no part"):
            tumble.render(model, outputs="ids", hide="Van")
        model = tumble.load(self.write("arm.glb", arm().glb()))
        np.testing.assert_equal(model.pose("#2", 0.5).bounds, model.pose("hop", 0.5).bounds)

    def test_a_camera_takes_the_models_own_up(self):
        corners = "".join(f"vertex {x} {y} {z}\n" for x, y, z in TRIANGLE)
        text = f"solid\nfacet normal 0 0 1\nouter loop\n{corners}endloop\nendfacet\nendsolid\n"
        model = tumble.load(self.write("a.stl", text))
        frame = tumble.render(model, tumble.Camera.look_at((5, 0, 0)))
        np.testing.assert_allclose(frame.world_to_camera[1, :3], (0, 0, -1), atol=1e-12)


class Arrays(TumbleTest):
    def test_a_splat_has_its_colour_and_opacity_at_its_centre(self):
        shape = [(0, 0, 4)], [(1, 0, 0, 0)], [(0.5, 0.2, 0.2)]
        model = pickle.loads(pickle.dumps(tumble.splats(*shape, [0.8], [(1, 0.4, 0)])))
        camera = tumble.Camera.from_opencv([[80, 0, 32.5], [0, 80, 32.5], [0, 0, 1]], np.eye(4))
        frame = tumble.render(model, camera, (64, 64), outputs=("color", "depth", "ids"))
        np.testing.assert_allclose(frame.color[32, 32], (255, 102, 0, 204), atol=1)
        np.testing.assert_allclose(frame.color[32, 42, 3], 204 * np.exp(-0.5), atol=1)
        np.testing.assert_allclose(frame.depth[32, [32, 42]], (4, 0), atol=1e-5)
        self.assertEqual(list(frame.ids[32, [32, 42]]), [0, -1])
        with self.assertRaisesRegex(tumble.ArgumentError, "sigmoid"):
            tumble.splats(*shape, [-2], np.zeros((1, 16, 3)))

    def test_a_pickle_does_not_follow_later_edits(self):
        vertices, faces = np.array(TRIANGLE, "f8"), np.array([(0, 1, 2)], "u4")
        transform = np.eye(4)
        models = [tumble.mesh(vertices, faces, transform=transform)]
        models += [tumble.load(CUBE, transform=transform)]
        vertices *= 2
        faces[:] = 0
        transform[0, 3] = 9
        for model in models:
            np.testing.assert_equal(pickle.loads(pickle.dumps(model)).bounds, model.bounds)

    def test_any_ordinary_dtype_and_layout_gives_the_same_picture(self):
        def color(vertices, faces, colors):
            return tumble.render(tumble.mesh(vertices, faces, colors=colors), size=(30, 30)).color

        expected = color(TRIANGLE, [(0, 1, 2)], np.eye(3))
        for vertices, faces, colors in [
            (np.array(TRIANGLE, "f2"), np.array([(0, 1, 2)], ">i8"), np.eye(3, dtype="u1") * 255),
            (np.asfortranarray(TRIANGLE), np.array([(2, 1, 0)], "u1")[:, ::-1],
             np.eye(3, dtype="f4")),
            (np.repeat(TRIANGLE, 2, 0)[::2], [(0.0, 1.0, 2.0)], np.eye(3, dtype="u2") * 65535),
        ]:
            np.testing.assert_equal(color(vertices, faces, colors), expected)

    def test_a_colours_fourth_number_is_its_opacity(self):
        for alpha, seen in (1, (255, 0, 0)), (0.5, (128, 0, 127)), (0, (0, 0, 255)):
            red = 1.0, 0, 0, alpha
            plain = self.write("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")
            models = tumble.mesh(TRIANGLE, [(0, 1, 2)], colors=red), tumble.load(plain, color=red)
            for model in models:
                frame = tumble.render(model, outputs=ALL, shading="unlit", background="0000ff")
                usual = np.median(frame.color[frame.faces == 0, :3], 0)
                np.testing.assert_allclose(usual, seen, atol=2)

    def test_a_texture_has_v_upward(self):
        uv, image = [(0.5, 0.75)] * 3, [[(255, 0, 0)], [(0, 0, 255)]]
        model = tumble.mesh(TRIANGLE, [(0, 1, 2)], uv=uv, texture=image)
        frame = tumble.render(model, size=(30, 30), shading="unlit", aa=False)
        np.testing.assert_equal(np.unique(frame.color[frame.depth > 0], axis=0), [(255, 0, 0, 255)])

    def test_what_is_wrong_is_an_exception_that_names_it(self):
        cube, Camera = tumble.load(CUBE), tumble.Camera
        for wrong, cause in [
            (lambda: tumble.mesh(TRIANGLE, [(0, 1, 3)]), "face 0 names vertex 3"),
            (lambda: tumble.mesh(TRIANGLE, [(0, 1, -1)]), "vertex -1"),
            (lambda: tumble.mesh(TRIANGLE, [(0, 1, 2**32 + 2)]), "vertex 4294967298"),
            (lambda: tumble.mesh(TRIANGLE, [(0, 1, 1.5)]), "vertex 1.5"),
            (lambda: tumble.mesh(np.ravel(TRIANGLE)), r"shape \(9,\)"),
            (lambda: tumble.mesh(np.zeros((0, 3))), "no positions"),
            (lambda: tumble.mesh([("a", "b", "c")]), "dtype"),
            (lambda: tumble.mesh(TRIANGLE, colors=np.ones((2, 3))), "colors has the shape"),
            (lambda: tumble.mesh(TRIANGLE, colors=np.eye(3) * 255), "from 0 to 1"),
            (lambda: tumble.mesh(TRIANGLE, uv=np.ones((3, 2)), texture=np.ones((0, 1, 3))),
             "texture"),
            (lambda: tumble.render(cube, size=(0, 5)), "each side"),
            (lambda: tumble.render(cube, outputs=["colour"]), "not one of: color"),
            (lambda: tumble.render(cube, outputs=[]), "no pixels"),
            (lambda: tumble.render(cube, hide=[7]), "no part 7"),
            (lambda: tumble.render(cube, time=1), "no clip"),
            (lambda: tumble.render(cube, Camera.look_at((0, 0, 5), fov=0)), "field of view"),
            (lambda: tumble.render(cube, Camera.from_opencv(np.eye(3), np.ones((3, 4)))), "scales"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(tumble.ArgumentError, cause):
                wrong()
        with self.assertRaisesRegex(tumble.FileError, "absent.obj: could not be opened"):
            tumble.load("absent.obj")


class Workers(TumbleTest):
    def test_threads_share_a_model(self):
        model = tumble.load(DIE)
        with ThreadPoolExecutor(4) as pool:
            for depth in pool.map(small_depth, [model] * 12):
                np.testing.assert_equal(depth, small_depth(model))

    def test_processes_work_while_the_parent_is_rendering(self):
        model, is_done = tumble.load(DIE), threading.Event()
        expected = small_depth(model)

        def keep_busy():
            while not is_done.is_set():
                tumble.render(tumble.load(DIE), size=(64, 64))

        busy = threading.Thread(target=keep_busy)
        busy.start()
        self.addCleanup(busy.join)
        self.addCleanup(is_done.set)
        for method in "fork", "spawn":
            with multiprocessing.get_context(method).Pool(2, maxtasksperchild=1) as pool:
                for depth in pool.map_async(small_depth, [model] * 4, 1).get(TIMEOUT):
                    np.testing.assert_equal(depth, expected)

    def test_no_interrupt_leaves_a_later_fork_waiting(self):
        self.run_python(
            """
            import os, resource, signal, threading
            resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))  # A leak fails the test.
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            model = tumble.mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)])
            for i in range(3000):
                try:
                    signal.setitimer(signal.ITIMER_REAL, 1e-6 * (1 + i % 400))
                    for _ in range(1000):
                        tumble.render(model, size=(1, 1), outputs="depth", threads=1)
                except KeyboardInterrupt:
                    signal.setitimer(signal.ITIMER_REAL, 0)
                    if i % 100 == 99:
                        forker = threading.Thread(target=lambda: os.fork() or os._exit(0))
                        forker.start()
                        forker.join()
            """
        )

    def test_an_interrupt_stops_a_long_render(self):
        # Uninterrupted, this overdraw would outlast the test's timeout many times.
        self.run_python(
            """
            import signal
            corners = (-900, -900), (900, -900), (0, 900)
            layers = [(x, y, z) for z in range(60) for x, y in corners]
            faces = [(i, i + 1, i + 2) for i in range(0, len(layers), 3)]
            model = tumble.mesh(layers, faces, colors=(1, 1, 1, 0.01))
            camera = tumble.Camera.look_at((0, 0, 100), up="y")
            tumble.render(model, camera, (8, 8), threads=1)
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            try:
                tumble.render(model, camera, (16384, 16384), "color", threads=1)
                raise SystemExit("it was not interrupted")
            except KeyboardInterrupt:
                assert tumble.render(model, camera, (8, 8), threads=1).depth.min() > 0
            """
        )

    def run_python(self, script):
        command = sys.executable, "-c", "import tumble\n" + textwrap.dedent(script)
        done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_the_dask_example_survives_a_bad_file_and_a_lost_worker(self):
        sys.path.insert(0, str(ROOT / "examples"))
        from dataset import render_folder

        for i in range(16):
            self.write(f"in/{i % 2}/{i}.obj", CUBE.read_text())
        self.write("in/bad.obj", "nothing")
        out = self.folder / "out"

        def run():
            with redirect_stdout(io.StringIO()) as said, redirect_stderr(io.StringIO()) as errors:
                self.assertEqual(render_folder(client, self.folder / "in", out, 4, 128), 1)
            self.assertIn("bad.obj", errors.getvalue())
            return said.getvalue()

        def end_a_worker():
            wait_for(lambda: any(out.rglob("*.npz")), "the first output")
            os.kill(pid, signal.SIGKILL)
            return len(list(out.rglob("*.npz")))

        options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
        options |= {"host": "127.0.0.1", "local_directory": self.folder}
        with LocalCluster(**options) as cluster, Client(cluster) as client:
            pid = min(client.run(os.getpid).values())
            with ThreadPoolExecutor(1) as pool:
                done_by_then = pool.submit(end_a_worker)
                self.assertEqual(run(), "16 done, 0 skipped, 1 failed\n")
            self.assertLess(done_by_then.result(), 16)
            self.assertEqual(run(), "0 done, 16 skipped, 1 failed\n")
        files = [path for path in out.rglob("*") if path.is_file()]
        self.assertEqual(len(files), 16)
        for path in files:
            with np.load(path) as arrays:
                self.assertEqual(arrays["depth"].shape, (4, 128, 128))
