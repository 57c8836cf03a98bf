"""Scenes that move, and the other ways into the Python package: bytes, arrays and trimesh."""

import gc
import gzip
import io
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest import mock

import numpy as np
from harness import DIE, ROOT, TIMEOUT, TumbleTest
from PIL import Image
from rigs import arm

import tumble

ALL = "color", "depth", "normals", "ids", "faces", "objects"
SIZE = 96, 72
SQUARE = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [(0, 1, 2), (0, 2, 3)]
FRONT = tumble.Camera.look_at((0, 0, 6), up="y")
FLAT = {"shading": "unlit", "aa": False}


def moved(x=0, y=0, z=0, scale=1):
    return np.array([[scale, 0, 0, x], [0, scale, 0, y], [0, 0, scale, z], [0, 0, 0, 1]], float)


def random_matrix(random):
    matrix = moved(*random.uniform(-1.5, 1.5, 3))
    matrix[:3, :3] = np.linalg.qr(random.normal(size=(3, 3)))[0] * random.uniform(0.3, 0.8, 3)
    return matrix


def middle(subject, **keywords):
    return list(tumble.render(subject, FRONT, SIZE, "color", **keywords).color[36, 48])


def assert_same(first, second, outputs=("color", "depth")):
    for name in outputs:
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name), name)


class Scenes(TumbleTest):
    def test_a_moving_scene_is_its_models_drawn_one_by_one(self):
        random, scene = np.random.default_rng(1), tumble.Scene()
        links = [scene.add(tumble.load(DIE, normalize=True)) for _ in range(2)]
        links += [scene.add(links[0].model) for _ in range(10)]
        for _ in range(3):
            for link in links:
                link.transform, link.visible = random_matrix(random), random.random() < 0.8
            frame = tumble.render(scene, FRONT, SIZE, ALL, shading="headlight", aa=False)
            models = [tumble.load(DIE, normalize=True, transform=link.transform) for link in links]
            alone = [
                tumble.render(m, FRONT, SIZE, ALL, shading="headlight", aa=False) for m in models
            ]
            depths = np.array([f.depth * link.visible for f, link in zip(alone, links)])
            nearest = np.where(depths.any(0), np.where(depths, depths, np.inf).argmin(0), -1)
            self.assertLessEqual((frame.objects != nearest).sum(), 2)
            for link, own in zip(links, alone):
                mask = (frame.objects == link.id) & (nearest == link.id)
                for name, error in ("color", 1), ("depth", 1e-4), ("normals", 1e-3), ("faces", 0):
                    pair = getattr(frame, name)[mask], getattr(own, name)[mask]
                    np.testing.assert_allclose(*pair, atol=error)
                names = {scene.parts[part].name for part in frame.ids[mask]}
                self.assertEqual(names, {link.model.parts[part].name for part in own.ids[mask]})
            boxes = np.array([m.bounds for m, link in zip(models, links) if link.visible])
            np.testing.assert_allclose(
                scene.bounds, [boxes.min((0, 1)), boxes.max((0, 1))], atol=1e-5
            )
            row, column = np.argwhere(frame.objects >= 0).mean(0).astype(int)
            for x in range(column - 20, column + 20, 3):
                hit = tumble.pick(scene, FRONT, SIZE, (x, row))
                self.assertEqual(hit.object if hit else -1, frame.objects[row, x])

    def test_one_object_is_its_model(self):
        model, scene = tumble.load(DIE), tumble.Scene()
        scene.add(model)
        frames = [tumble.render(s, tumble.Camera.framing(model), SIZE, ALL) for s in (model, scene)]
        assert_same(*frames, ALL[1:])
        np.testing.assert_allclose(frames[0].color, frames[1].color, atol=2)

    def test_a_colour_replaces_every_kind_of_colour_and_goes_again(self):
        green = np.full((2, 2, 3), (0, 255, 0), "u1")
        uv = np.zeros((4, 2))
        for keywords in {"color": "00ff00"}, {"colors": green[0, 0]}, {"uv": uv, "texture": green}:
            scene = tumble.Scene()
            first = scene.add(tumble.mesh(*SQUARE, **keywords), color=(1, 0, 0))
            second = scene.add(first.model, moved(z=-1))
            self.assertEqual(middle(scene, **FLAT), [255, 0, 0, 255])
            first.color = 0, 0, 1, 0.5
            np.testing.assert_allclose(middle(scene, **FLAT), [0, 127, 128, 255], atol=2)
            first.color, second.visible = None, False
            self.assertEqual(middle(scene, **FLAT), [0, 255, 0, 255])

    def test_a_shadow_follows_its_object_and_a_light_its_settings(self):
        scene = tumble.Scene()
        scene.add(tumble.mesh(*SQUARE, color="ffffff"), moved(scale=3))
        shade = scene.add(scene.objects[0].model, moved(2, 0, 1, 0.4))
        sun = scene.add_light(direction=(-1, 0, -1), intensity=1)
        lit = middle(scene, lights="only")[0]
        shade.transform = moved(1, 0, 1, 0.4)
        self.assertLess(middle(scene, lights="only")[0], lit / 4)
        shade.visible = False
        self.assertAlmostEqual(middle(scene, lights="only")[0], lit, delta=1)
        sun.set(intensity=0)
        unlit = middle(scene)
        spot = scene.add_light("spot", position=(0, 0, 2), direction=(0, 0, -1), color="ff0000")
        self.assertGreater(middle(scene)[0], unlit[0])
        red, green, _, _ = middle(scene, lights="only")
        self.assertGreater(red, 100 + green)
        spot.set(direction=(1, 0, 0))
        self.assertEqual(middle(scene, lights="only")[:3], [0, 0, 0])

    def test_poses_take_turns_and_outlive_their_names(self):
        scene = tumble.Scene()
        path = self.write("arm.glb", arm().glb())
        link, camera = scene.add(tumble.load(path)), tumble.Camera.framing(tumble.load(path))
        for time in 0.2, 0.7:
            link.model = tumble.load(path).pose(0, time)
            gc.collect()
            expected = tumble.render(tumble.load(path), camera, SIZE, "depth", time=time)
            assert_same(tumble.render(scene, camera, SIZE, "depth"), expected, ["depth"])

    def test_a_scene_with_nothing_to_show_is_blank(self):
        hidden = tumble.Scene()
        hidden.add(tumble.load(DIE), visible=False)
        hidden.add_light("point", position=(0, 1, 0))
        for scene in tumble.Scene(), hidden:
            for keywords in {}, {"ground": True, "section": (1, 0, 0, 0)}, {"channel": "height"}:
                for camera in FRONT, tumble.Camera.framing(scene, ortho=True):
                    frame = tumble.render(scene, camera, SIZE, ALL, **keywords)
                    self.assertFalse(frame.color.any() or frame.depth.any())
                    np.testing.assert_equal(frame.objects, -1)
            self.assertIsNone(tumble.pick(scene, FRONT, SIZE, (48, 36)))

    def test_threads_and_pickles_see_the_scene(self):
        scene = tumble.Scene(up="z")
        link = scene.add(tumble.load(DIE), moved(1), "3060c0")
        scene.add_light(direction=(0, 1, -1))
        expected = tumble.render(scene, size=SIZE)
        assert_same(tumble.render(pickle.loads(pickle.dumps(scene)), size=SIZE), expected)
        with ThreadPoolExecutor(3) as pool:
            frames = [pool.submit(tumble.render, scene, size=SIZE) for _ in range(6)]
            for frame in frames:
                assert_same(frame.result(), expected)
            frames = [pool.submit(tumble.render, scene, size=SIZE) for _ in range(6)]
            for _ in range(20):
                link.model = scene.add(tumble.mesh(*SQUARE)).model
            self.assertTrue(all(frame.result().depth.any() for frame in frames))

    def test_a_framing_is_worked_out_once(self):
        model, scene = tumble.load(DIE), tumble.Scene()
        link, camera = scene.add(model), tumble.Camera.framing(scene)
        before = [tumble.render(model, size=SIZE), tumble.render(scene, camera, SIZE)]
        link.transform = moved(0.1)
        with mock.patch("tumble._camera.model_of", side_effect=AssertionError):
            after = [tumble.render(model, size=SIZE), tumble.render(scene, camera, SIZE)]
        for frames in zip(before, after):
            assert_same(*frames, ["world_to_camera"])

    def test_what_is_wrong_is_refused_at_once(self):
        scene = tumble.Scene()
        link = scene.add(tumble.mesh(*SQUARE))
        for cause, action in (
            ("transposed", lambda: setattr(link, "transform", moved(1).T)),
            ("not finite", lambda: setattr(link, "transform", moved(np.nan))),
            ("shape", lambda: setattr(scene, "transforms", np.zeros((2, 4, 4)))),
            ("read-only", lambda: link.transform.fill(0)),
            ("no length", lambda: scene.add_light("directional")),
            ("position", lambda: scene.add_light("point")),
            ("no clips", lambda: tumble.render(scene, time=1)),
            ("background has", lambda: tumble.render(scene, background=np.zeros((2, 2, 3)))),
            ("line 0 names", lambda: tumble.mesh(SQUARE[0], lines=[(0, 4)])),
            ("roughness", lambda: tumble.mesh(*SQUARE, roughness=2)),
        ):
            self.assertRaisesRegex(ValueError, cause, action)
        self.assertRaises(TypeError, scene.add, scene)
        self.assertEqual(repr(scene), "<tumble.Scene: 1 objects, 0 lights>")

    def test_the_arm_example(self):
        command = sys.executable, ROOT / "examples/arm.py", self.folder
        subprocess.run(command, check=True, timeout=TIMEOUT)
        first, later = (np.load(self.folder / f"{number:02}.npz") for number in (0, 6))
        self.assertEqual(set(first["objects"].flat), {-1, 0, 1, 2, 3, 4})
        np.testing.assert_equal(first["depth"] > 0, first["objects"] >= 0)
        self.assertGreater((first["objects"] != later["objects"]).mean(), 0.01)


class Pictures(TumbleTest):
    def test_many_cameras_give_what_each_does(self):
        model = tumble.load(DIE)
        cameras = [tumble.Camera.framing(model, 50 * i) for i in range(7)]
        behind = np.random.default_rng(2).random((7, 72, 96, 3))
        for threads in 1, 3, 16:
            frames = tumble.render(model, cameras, SIZE, ALL, background=behind, threads=threads)
            self.assertEqual((len(frames), frames.depth.shape), (7, (7, 72, 96)))
            for frame, camera, picture in zip(frames, cameras, behind):
                alone = tumble.render(model, camera, SIZE, ALL, background=picture)
                assert_same(frame, alone, (*ALL, "K", "world_to_camera"))
        self.assertEqual(len(tumble.render(model, [], SIZE)), 0)
        with self.assertRaisesRegex(tumble.ArgumentError, "field of view"):
            tumble.render(model, [*cameras, tumble.Camera.look_at((0, 0, 9), fov=180)], SIZE)

    def test_a_background_picture_shows_through(self):
        model = tumble.mesh(*SQUARE, color=(1, 0, 0, 0.5))
        picture = np.random.default_rng(3).integers(0, 256, (72, 96, 3), "u1")
        bare = tumble.render(model, FRONT, SIZE).color / 255
        expected = 255 * bare[..., :3] * bare[..., 3:] + picture * (1 - bare[..., 3:])
        color = tumble.render(model, FRONT, SIZE, background=Image.fromarray(picture)).color
        np.testing.assert_allclose(color[..., :3], expected, atol=0.51)
        np.testing.assert_equal(color[..., 3], 255)

    def test_the_objects_of_a_model_are_its_files(self):
        left, right = (f"v {x} -1 0\nv {x + 1} -1 0\nv {x} 1 0\nf 1 2 3".encode() for x in (-2, 1))
        objects = tumble.render(tumble.load(left, right), FRONT, SIZE, "objects").objects
        self.assertEqual([set(half.flat) for half in np.hsplit(objects, 2)], [{-1, 0}, {-1, 1}])


class Meshes(TumbleTest):
    def test_face_colours_lines_and_a_material(self):
        vertices = [*SQUARE[0], (-2, 1.5, 0), (2, 1.5, 0)]
        colors = np.array([(255, 0, 0), (0, 0, 255)], "u1")
        model = tumble.mesh(vertices, SQUARE[1], face_colors=colors, lines=[(4, 5)])
        frame = tumble.render(model, FRONT, SIZE, ("color", "faces", "depth"), **FLAT)
        np.testing.assert_equal(
            frame.color[frame.faces >= 0, :3], colors[frame.faces[frame.faces >= 0]]
        )
        self.assertEqual(model.lines, 1)
        self.assertGreater(((frame.depth > 0) & (frame.faces < 0)).sum(), 40)
        self.assertEqual(tumble.mesh(vertices, lines=[(4, 5)]).points, 0)

        glowing = tumble.mesh(*SQUARE, color="000000", emission=(0, 0.5, 0))
        self.assertGreater(middle(glowing, lights="only")[1], 150)
        changes = {}, {"metallic": 1}, {"metallic": 1, "roughness": 0}, {"transmission": 1}
        self.assertEqual(len({tuple(middle(tumble.mesh(*SQUARE, **c))) for c in changes}), 4)

    def test_vertices_and_faces_are_what_is_drawn(self):
        random = np.random.default_rng(5)
        vertices, faces = random.normal(size=(300, 3)), random.integers(0, 299, (500, 3))
        vertices[299], faces[7] = np.nan, (0, 1, 299)
        model = tumble.mesh(vertices, faces)
        faces[7] = 0
        np.testing.assert_equal(model.faces, faces)
        np.testing.assert_equal(model.vertices[:299], vertices[:299])
        np.testing.assert_equal(
            np.sort(tumble.mesh(vertices[:9]).vertices, 0), np.sort(vertices[:9], 0)
        )
        posed = tumble.load(arm().glb()).pose(0, 0.5)
        for model in tumble.load(DIE, DIE, transform=np.diag([-1, 2, 1, 1])), posed:
            camera, outputs = tumble.Camera.framing(model), ("depth", "faces")
            copy = tumble.mesh(model.vertices, model.faces)
            first, second = (
                tumble.render(m, camera, SIZE, outputs, cull="back") for m in (model, copy)
            )
            np.testing.assert_allclose(first.depth, second.depth, rtol=1e-4)
            self.assertLess((first.faces != second.faces).mean(), 0.002)

    def test_bytes_and_file_objects(self):
        path = self.write("a.off", "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n")
        content = path.read_bytes()
        with gzip.open(self.write("b.off.gz", gzip.compress(content))) as packed:
            for source in content, memoryview(content), io.BytesIO(content), packed:
                model = pickle.loads(pickle.dumps(tumble.load(source, name="a.off")))
                self.assertEqual((model.triangles, model.parts[0].name), (1, "a"))
        self.assertEqual(tumble.load(io.StringIO("v 0 0 0\nv 1 0 0\nl 1 2")).lines, 1)
        with open(DIE, "rb") as file:
            assert_same(*(tumble.render(tumble.load(s), size=SIZE) for s in (file, DIE)))
        self.assertIn("die.mtl", tumble.load(DIE.read_bytes()).warnings[0])
        self.assertRaisesRegex(tumble.Error, "is empty", tumble.load, b"")
        self.assertRaisesRegex(tumble.ArgumentError, "together", tumble.load, content, path)

    def test_trimesh_objects_go_as_they_are(self):
        def stand_in(**visual):
            vertices, faces = map(np.array, SQUARE)
            return SimpleNamespace(vertices=vertices, faces=faces, visual=SimpleNamespace(**visual))

        class Graph(dict):
            nodes_geometry = property(list)

        red = np.array([255, 0, 0, 255], "u1")
        material = SimpleNamespace(image=Image.new("RGB", (4, 4), "red"), main_color=red // 2)
        for source in (
            stand_in(kind="face", face_colors=np.tile(red, (2, 1))),
            stand_in(kind="vertex", vertex_colors=np.tile(red, (4, 1))),
            stand_in(kind="texture", uv=np.zeros((4, 2)), material=material),
        ):
            self.assertEqual(middle(source, **FLAT), list(red))
            self.assertEqual(tumble.Scene().add(source).model.triangles, 2)
        self.assertEqual(
            middle(tumble.mesh(stand_in(kind=None), color="ff0000"), **FLAT), list(red)
        )
        graph = Graph(a=(moved(-1.5), "square"), b=(moved(1.5), "square"))
        scene = SimpleNamespace(graph=graph, geometry={"square": stand_in(kind=None)})
        objects = tumble.render(scene, FRONT, SIZE, "objects").objects
        self.assertEqual(list(objects[36, [26, 48, 70]]), [0, -1, 1])
