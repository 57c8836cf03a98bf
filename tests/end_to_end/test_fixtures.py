"""A file's own lights, cameras and scenes, and the clips that drive them and its materials."""

import math

import numpy as np

from gltf_files import Gltf, square
from harness import TumbleTest, needs

FRONT = "--size 81x81 --eye 0,0,9 --target 0,0,0 --ortho-height 8.1 --background 000000".split()
QUAD = [0, 1, 2, 0, 2, 3]
LIGHTS = "KHR_lights_punctual"


def shown(light):
    """A grey that is lighter than 0.08 and darker than 0.8, through the tone curve and as sRGB."""
    return 255 * (1.055 * (light - 0.04) ** (1 / 2.4) - 0.055)


def corners(size, z):
    return [(-size, -size, z), (size, -size, z), (size, size, z), (-size, size, z)]


def add_node(file, **node):
    file["scenes"][0]["nodes"].append(file.add("nodes", node))


def wall(*lights):
    """A white wall with no gloss, 8 units wide. Each light is 2 units in front of its middle."""
    file = Gltf()
    file.mesh(corners(4, 0), QUAD, material=0)
    matte = {"KHR_materials_specular": {"specularFactor": 0}}
    file.add("materials", {"pbrMetallicRoughness": {"metallicFactor": 0}, "extensions": matte})
    file["extensions"] = {LIGHTS: {"lights": list(lights)}}
    for index in range(len(lights)):
        add_node(file, name="lamp", translation=[0, 0, 2], extensions={LIGHTS: {"light": index}})
    return file


def add_camera(file, name, lens, **node):
    kind = "perspective" if "yfov" in lens else "orthographic"
    add_node(file, camera=file.add("cameras", {"name": name, "type": kind, kind: lens}), **node)


def point_at(file, pointer, first, last):
    """Adds a channel that goes from one value to the other in a second."""
    file["extensionsUsed"] = ["KHR_animation_pointer"]
    clip = file.setdefault("animations", [{"channels": [], "samplers": []}])[0]
    target = {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}}
    clip["channels"].append({"sampler": len(clip["samplers"]), "target": target})
    keys = {"input": file.accessor([0, 1]), "output": file.accessor([first, last])}
    clip["samplers"].append(keys)


class FixtureTest(TumbleTest):
    def draw(self, file, *flags):
        return self.picture(self.write("a.glb", file.glb()), *flags).astype(int)

    def assert_alike(self, picture, other):
        self.assertGreater(np.ptp(picture), 0)
        self.assertLessEqual(np.abs(picture - other).max(), 1)


class Lights(FixtureTest):
    def test_light_falls_off_as_the_specification_says(self):
        distance = np.hypot(np.arange(16) / 10, 2)
        cosine = 2 / distance
        cone = np.clip((cosine - math.cos(0.9)) / (math.cos(0.2) - math.cos(0.9)), 0, 1)
        spot = {"type": "spot", "spot": {"innerConeAngle": 0.2, "outerConeAngle": 0.9}}
        for light, share in [
            ({"type": "directional", "intensity": 2}, 2 + 0 * cosine),
            ({"type": "point", "intensity": 9}, 9 * cosine / distance**2),
            (
                {"type": "point", "intensity": 9, "range": 3},
                9 * cosine / distance**2 * (1 - (distance / 3) ** 4),
            ),
            (spot | {"intensity": 9}, 9 * cosine / distance**2 * cone**2),
        ]:
            for quality in "on", "off":
                picture = self.draw(wall(light), *FRONT, "--lights", "only", "--aa", quality)
                np.testing.assert_allclose(picture[40, 40:56, 1], shown(share / math.pi), atol=2.5)

    def test_lights_are_dimmed_only_by_default_and_only_where_they_burn(self):
        def middle(intensity, *flags):
            file = wall({"type": "directional", "intensity": intensity})
            return self.draw(file, *FRONT, "--exposure", -2, *flags)[40, 40, 1]

        self.assertEqual(middle(1), middle(1, "--lights", "on"))
        self.assertGreater(middle(1), middle(1, "--lights", "off") + 10)
        self.assertGreater(middle(700, "--lights", "on"), 250)
        self.assertLess(middle(700), 200)

    def test_each_kind_casts_a_shadow_in_a_still_on_any_count_of_threads(self):
        for kind, edge in ("directional", 5), ("point", 10), ("spot", 10):
            file = wall({"type": kind, "intensity": 4})
            file.mesh(corners(0.5, 1), QUAD, material=0)
            add_node(file, mesh=1)
            # From the side, the square does not hide its own shadow.
            view = *FRONT, "--eye", "0,-9,4", "--lights", "only"
            row = self.draw(file, *view)[40, :, 1]
            bare = self.draw(file, *view, "--shadows", "off")[40, :, 1]
            self.assertEqual(row[42 - edge : 39 + edge].max(), 0)
            self.assertGreater(bare[40], 100)
            np.testing.assert_allclose(row[42 + edge : 60], bare[42 + edge : 60], atol=1)
            np.testing.assert_equal(row, self.draw(file, *view, "--threads", 1)[40, :, 1])

    def test_a_scaled_model_is_lit_the_same(self):
        file, flags = wall({"type": "point", "intensity": 9, "range": 4}), ["--lights", "only"]
        self.assert_alike(self.draw(file, *flags), self.draw(file, *flags, "--scale", 8))


class Cameras(FixtureTest):
    def test_a_camera_gives_its_place_and_its_lens(self):
        file = square(textured=True)
        add_camera(file, "wide", {"yfov": math.radians(70)}, translation=[0.25, 0, 3])
        add_camera(file, "flat", {"xmag": 2, "ymag": 2}, translation=[0, 0, 5], scale=[3, 3, 3])
        for name, view in [
            ("wide", "--eye 0.25,0,3 --target 0.25,0,0 --fov 70"),
            ("#2", "--eye 0,0,5 --target 0,0,0 --ortho-height 4"),
        ]:
            self.assert_alike(self.draw(file, "--use-camera", name), self.draw(file, *view.split()))
        self.assertEqual(self.info("a.glb")["cameras"], [{"name": "wide"}, {"name": "flat"}])
        refusal = self.tumble("a.glb", "--use-camera", "x", "-o", "a.png", status=2)
        self.assertIn("matches no camera", refusal.stderr)

    def test_a_camera_follows_its_clip(self):
        file = square(textured=True)
        add_camera(file, "", {"yfov": 1})
        point_at(file, "/nodes/1/translation", (0, 0, 2), (1, 0, 4))
        point_at(file, "/cameras/0/perspective/yfov", math.radians(40), math.radians(80))
        self.assert_alike(
            self.draw(file, "--use-camera", "#1", "--time", 0.5),
            self.draw(file, "--eye", "0.5,0,3", "--target", "0.5,0,0", "--fov", 60),
        )

    def test_only_a_sky_box_opens_from_its_camera(self):
        file = square(textured=True)
        add_camera(file, "", {"yfov": 1}, translation=[0, 0, 3])
        self.assertTrue((self.draw(file) != self.draw(file, "--use-camera", "#1")).any())
        file.mesh(corners(50, -50) + corners(50, 50), QUAD + [4 + i for i in QUAD])
        add_node(file, mesh=1)
        self.assert_alike(self.draw(file), self.draw(file, "--use-camera", "#1"))

    @needs("collada")
    def test_a_collada_camera_may_give_its_width(self):
        self.write(
            "a.dae",
            """<COLLADA version="1.4.1"><library_cameras><camera id="c" name="eye"><optics>
            <technique_common><perspective><xfov>90</xfov><aspect_ratio>1.7320508</aspect_ratio>
            </perspective></technique_common></optics></camera></library_cameras>
            <library_geometries><geometry id="g"><mesh><source id="p">
            <float_array id="a" count="9">0 0 0 1 0 0 0 1 0</float_array><technique_common>
            <accessor source="#a" count="3" stride="3"/></technique_common></source>
            <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
            <triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p>
            </triangles></mesh></geometry></library_geometries>
            <library_visual_scenes><visual_scene id="s"><node><instance_geometry url="#g"/></node>
            <node><translate>0 0 3</translate><instance_camera url="#c"/></node></visual_scene>
            </library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>""",
        )
        self.assert_alike(
            self.picture("a.dae", "--use-camera", "eye").astype(int),
            self.picture("a.dae", "--eye", "0,0,3", "--target", "0,0,0", "--fov", 60),
        )


class Scenes(FixtureTest):
    def test_a_scene_has_its_own_meshes_and_lights(self):
        file = wall({"type": "point"})
        file.mesh(corners(1, 0), QUAD)
        file.add("scenes", {"name": "small", "nodes": [file.add("nodes", {"mesh": 1})]})
        info = self.info(self.write("a.glb", file.glb()))
        self.assertEqual(info["scenes"], [{"name": ""}, {"name": "small"}])
        self.assertEqual((info["lights"], info["ignored"]), ([{"name": "lamp"}], []))
        for name in "small", "#2":
            info = self.info("a.glb", "--scene", name)
            self.assertEqual((info["bounds"][1], info["lights"]), ([1, 1, 0], []))
        self.assertIn("no scene", self.tumble("a.glb", "--scene", "#3", "--info", status=2).stderr)


class Pointers(FixtureTest):
    def test_a_clip_gives_what_the_file_would_with_that_value(self):
        texture = "pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/"
        for path, first, last in [
            ("pbrMetallicRoughness/baseColorFactor", (1, 1, 0, 1), (0, 1, 1, 0)),
            ("pbrMetallicRoughness/roughnessFactor", 0, 0.5),
            ("emissiveFactor", (0, 0, 0), (1, 0, 0.5)),
            ("extensions/KHR_materials_ior/ior", 1, 5),
            ("extensions/KHR_materials_transmission/transmissionFactor", 0, 1),
            (texture + "offset", (0, 0), (0.5, 0.25)),
            (texture + "rotation", 0, 2),
        ]:
            moving, fixed = files = [square(textured=True, metallicFactor=0) for _ in range(2)]
            for file in files:
                file.material["alphaMode"] = "BLEND"
            point_at(moving, "/materials/0/" + path, first, last)
            *names, name = path.split("/")
            owner = fixed.material
            for each in names:
                owner = owner.setdefault(each, {})
            owner[name] = np.mean([first, last], axis=0).tolist()
            with self.subTest(path):
                wanted = self.draw(fixed, *FRONT)
                self.assert_alike(self.draw(moving, *FRONT, "--time", 0.5), wanted)
                self.assertGreater(np.abs(self.draw(moving, *FRONT) - wanted).max(), 3)

    def test_a_light_may_be_turned_up(self):
        file = wall({"type": "directional", "intensity": 0})
        point_at(file, f"/extensions/{LIGHTS}/lights/0/intensity", 0, math.pi)
        picture = self.draw(file, *FRONT, "--lights", "only", "--time", 0.5)
        self.assertAlmostEqual(picture[40, 40, 1], shown(0.5), delta=1.5)

    def test_what_is_not_played_is_named(self):
        file = square()
        point_at(file, "/nodes/0/extensions/KHR_node_visibility/visible", 0, 1)
        path = self.write("a.glb", file.glb())
        self.assertIn("visible' is not played", self.tumble(path, "--info").stderr)
