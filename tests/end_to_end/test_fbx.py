"""FBX, from a file written here to its numbers and its picture."""

import io
import json
import struct

import numpy as np
from PIL import Image

from fbx_files import (
    AUTOMATIC,
    CUBIC,
    HOLD,
    HOLD_NEXT,
    TICKS,
    Fbx,
    Letter,
    doubles,
    integers,
    layer,
    polygons,
    uv_layer,
)
from squares import BLUE, GREEN, QUARTERS, RED, VIEW, WHITE, FormatTest, texture

# The square of squares.py as four faces, in the order of its quarters.
GRID = [(x, y, 0) for y in (1, 0, -1) for x in (-1, 0, 1)]
FACES = [(first, first + 3, first + 4, first + 1) for first in (0, 1, 3, 4)]
CORNERS = np.eye(3)  # A triangle whose bounds show any turn.
BLENDER = "Blender (stable FBX IO) - %s (sub 0)"


def plain_image(*color):
    file = io.BytesIO()
    Image.new("RGBA" if len(color) == 4 else "RGB", (4, 4), color).save(file, "PNG")
    return file.getvalue()


def moved(offset):
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def scaled(factors):
    return np.diag([*factors, 1.0])


def turned(angles, order="xyz"):
    matrix = np.eye(4)
    for axis in map("xyz".index, order):
        cosine, sine = np.cos(np.radians(angles[axis])), np.sin(np.radians(angles[axis]))
        turn, plane = np.eye(4), [(axis + 1) % 3, (axis + 2) % 3]
        turn[np.ix_(plane, plane)] = [[cosine, -sine], [sine, cosine]]
        matrix = turn @ matrix
    return matrix


def bounds_of(matrix):
    points = CORNERS @ matrix[:3, :3].T + matrix[:3, 3]
    return [points.min(axis=0), points.max(axis=0)]


def triangle():
    return polygons(CORNERS, [(0, 1, 2)])


class FbxTest(FormatTest):
    def encodings(self, file):
        """Gives the path of the file as text, and then as binary in each byte order."""
        for name, content in ("text", file.text()), ("le", file.binary()), ("be", file.binary(">")):
            yield self.write(name + ".fbx", content)

    def save(self, file):
        return self.write("a.fbx", file.binary())

    def assert_shows(self, file, quarters):
        for path in self.encodings(file):
            self.assert_quarters(path, quarters)

    def assert_at(self, file, seconds, matrix):
        for path in self.encodings(file):
            bounds = self.info(path, "--time", seconds)["bounds"]
            np.testing.assert_allclose(bounds, bounds_of(matrix), atol=0.005, err_msg=path.name)

    def channel(self, file, name):
        return self.picture(self.save(file), *VIEW, "--channel", name)[20, 20, :3]


class Containers(FbxTest):
    def test_each_version_has_names_units_and_embedded_textures(self):
        for version in 6100, 7100, 7400, 7700:
            file = Fbx(version, settings={"UpAxis": 2, "UnitScaleFactor": 100.0})
            model = file.model([*polygons(), uv_layer()], name='a "rig"::door')
            file.texture((file.material(model, {}), "DiffuseColor"), texture())
            for path in self.encodings(file):
                info = self.info(path)
                self.assertEqual((info["up"], info["unit"]), ("z", "meter"))
                self.assertEqual(info["parts"][0]["name"], 'a "rig"::door')
                picture = self.picture(path, *VIEW, "--up", "y", "--shading", "unlit")
                np.testing.assert_allclose(picture[10::20, 10::20, :3].reshape(4, 3), QUARTERS)

    def test_the_up_axis_and_the_unit_leave_the_coordinates_alone(self):
        for axis, sign, centimeters, expected in [
            (2, 1, 2.54, ("z", "inch")),
            (0, -1, 100, ("-x", "meter")),
            (1, 1, 7, ("y", None)),
        ]:
            file = Fbx(
                settings={"UpAxis": axis, "UpAxisSign": sign, "UnitScaleFactor": centimeters}
            )
            file.model(polygons(), {"Lcl Translation": (0, 0, -3)})
            info = self.info(self.save(file))
            self.assertEqual((info["up"], info["unit"]), expected)
            self.assertEqual(info["bounds"], [[-1, -1, -3], [1, 1, -3]])

    def test_the_content_decides_whatever_the_name_and_the_encoding(self):
        file = Fbx()
        file.model(polygons())
        text = file.text()
        for name, content in [
            ("download", file.binary()),
            ("download", text),
            ("a.fbx", text.encode("utf-16")),
            ("a.fbx", text.replace("\n", "\r\n").encode("utf-8-sig")),
            ("a.fbx", text.replace("a: 0,", "a: 0, ; a } comment\n")),
        ]:
            self.assertEqual(self.info(self.write(name, content))["triangles"], 2)

    def test_long_arrays_are_the_same_on_any_number_of_threads(self):
        positions = np.random.default_rng(1).random((30000, 3))
        file = Fbx()
        file.model(polygons(positions, np.arange(30000).reshape(-1, 3).tolist()))
        pictures = [
            self.picture(path, "--size", "64x64", "--threads", threads)
            for path in self.encodings(file)
            for threads in (1, 3)
        ]
        for picture in pictures:
            np.testing.assert_array_equal(picture, pictures[0])

    def test_a_refusal_names_its_cause(self):
        file = Fbx()
        file.model(polygons())
        for content, message in [
            (file.binary()[:200], "is cut short at byte"),
            (file.text()[:200], "is cut short at byte"),
            (file.binary().replace(b"\0", b" "), "as if it were text"),
            (Fbx(5800).text(), "is FBX 5.8, and only 6.1 and later are read"),
            ("hello", "is not FBX"),
            ("Objects: {" * 100, "is damaged at byte"),
        ]:
            done = self.tumble(self.write("a.fbx", content), "--info", status=1)
            self.assertIn(message, done.stderr)

    def test_a_small_file_cannot_ask_for_a_huge_job(self):
        zeros, materials, keys = Fbx(), Fbx(), Fbx()
        zeros.model([("PolygonVertexIndex", [np.zeros(20_000_000, "i4")])])
        places = layer("Material", "ByPolygon", Materials=integers(range(3000)))
        materials.model([*polygons(faces=[(0, 1, 2)] * 3000), places])
        mesh, parent = materials.geometry, keys.model(triangle())
        keys.curve(keys.clip(), (parent, "Lcl Scaling"), "X", {i: i % 2 for i in range(20000)})
        for _ in range(3000):
            materials.connect(mesh, materials.model())
            keys.model(properties={"InheritType": 2}, parent=parent)
        for file, message in (zeros, "numbers"), (materials, "more materials"), (keys, "keys"):
            self.assertIn(message, self.tumble(self.save(file), "--info", status=1).stderr)

    def test_what_is_broken_costs_only_itself(self):
        file = Fbx()
        file.model(polygons(GRID, FACES))
        file.model(polygons(faces=[(0, 1, 2), (0, 2, 99)]))
        whole, header = file.binary(), b"Verticesd" + struct.pack("<I", 27)
        for content, triangles, message in [
            (whole, 9, "skipped 1 of the faces"),
            (whole[:-30], 9, "the rest is left out"),
            (whole.replace(header, b"Verticesd\xff\xff\xff\x7f"), 1, "'Vertices' at byte"),
            (file.text().replace("*27", "*99999999999"), 9, "skipped 1 of the faces"),
        ]:
            done = self.tumble(self.write("a.fbx", content), "--info", "--json")
            self.assertEqual(json.loads(done.stdout)["triangles"], triangles)
            self.assertIn(message, done.stderr)


class Layers(FbxTest):
    def test_colours_have_every_mapping(self):
        colors = doubles([(*np.divide(color, 255), 1) for color in QUARTERS])
        by_corner = np.repeat(np.arange(4), 4)
        for mapping, arrays, expected in [
            ("ByPolygon", {"Colors": colors}, QUARTERS),
            ("", {"Colors": colors}, QUARTERS),
            ("ByPolygon", {"Colors": colors, "ColorIndex": integers([3, 2, 1, 0])}, QUARTERS[::-1]),
            ("ByPolygonVertex", {"Colors": doubles(colors.reshape(4, 4)[by_corner])}, QUARTERS),
            ("ByPolygonVertex", {"Colors": colors, "ColorIndex": integers(by_corner)}, QUARTERS),
            ("ByVertice", {"Colors": colors, "ColorIndex": integers([2] * 9)}, [BLUE] * 4),
            ("AllSame", {"Colors": colors}, [RED] * 4),
            ("AllSame", {"Colors": doubles([0, 0, 0, 1])}, [(204, 204, 204)] * 4),
        ]:
            with self.subTest(mapping=mapping, arrays=list(arrays)):
                file = Fbx()
                file.model([*polygons(GRID, FACES), layer("Color", mapping, **arrays)])
                self.assert_shows(file, expected)

    def test_corners_that_share_a_position_keep_their_own_normals(self):
        normals = np.array([(0.6, 0, 0.8), (0, 0.6, 0.8), (0.6, 0, 0.8), (0, 0, 1)])
        given = layer("Normal", "ByPolygonVertex", Normals=doubles(np.repeat(normals, 4, axis=0)))
        file = Fbx()
        file.model([*polygons(GRID, FACES), given])
        self.assert_quarters(self.save(file), normals * 127.5 + 127.5, "normals")

    def test_smoothing_decides_the_normals_that_are_missing(self):
        roof = polygons(
            [(x, y, z) for y in (1, -1) for x, z in ((-1, 0), (0, 1), (1, 0))], FACES[:2]
        )
        edges = ("Edges", [integers([2, 0])])
        for mapping, values, is_smooth in [
            ("ByPolygon", [1, 3], True),
            ("ByPolygon", [1, 2], False),
            ("ByPolygon", [0, 0], False),
            ("ByEdge", [1, 0], True),
            ("ByEdge", [0, 1], False),
        ]:
            file = Fbx()
            file.model([*roof, edges, layer("Smoothing", mapping, Smoothing=integers(values))])
            ridge = self.picture(self.save(file), *VIEW, "--shading", "normals")[20, 19:21, 0]
            self.assertEqual(np.ptp(ridge) < 30, is_smooth, (mapping, values))

    def test_each_polygon_has_its_material_and_that_materials_coordinates(self):
        places = layer("Material", "ByPolygon", Materials=integers([1, 0, 2, 7]))
        sets = [uv_layer([(0.25, 0.25)] * 9, "first"), uv_layer([(0.75, 0.75)] * 9, "second")]
        file = Fbx()
        model = file.model([*polygons(GRID, FACES), places, *sets])
        file.material(model, {"DiffuseColor": (1, 0, 0)})
        for name in "first", "second":
            file.texture((file.material(model, {}), "DiffuseColor"), texture(), {"UVSet": name})
        self.assert_shows(file, [BLUE, RED, GREEN, RED])

    def test_in_version_6_each_polygon_may_name_a_texture(self):
        places = layer("Texture", "ByPolygon", TextureId=integers([1, 0, -1, 1]))
        file = Fbx(6100)
        model = file.model([*polygons(GRID, FACES), places, uv_layer([(0, 0)] * 9)])
        file.material(model, {"Diffuse": (1, 0, 0)})
        for color in GREEN, BLUE:
            file.texture(model, plain_image(*color))
        self.assert_shows(file, [BLUE, GREEN, RED, BLUE])

    def test_in_version_6_a_mesh_names_its_opacity_map(self):
        file = Fbx(6100)
        places = layer("TransparentTextures", "AllSame", TextureId=integers([0]))
        file.texture(file.model([*polygons(), places, uv_layer()]), plain_image(51, 51, 51))
        picture = self.picture(self.save(file), *VIEW, "--background", "none")
        self.assertAlmostEqual(picture[20, 20, 3], 51, delta=8)


class Materials(FbxTest):
    def square(self, properties, **options):
        file = Fbx(**options)
        return file, file.material(file.model([*polygons(), uv_layer()]), properties)

    def test_a_texture_is_scaled_turned_and_moved(self):
        for properties, expected in [
            ({"Translation": (0.5, 0, 0)}, [GREEN, RED, WHITE, BLUE]),
            ({"Scaling": (1, 0.4, 1)}, [BLUE, WHITE, BLUE, WHITE]),
            (
                {"Scaling": (0.4, 1, 1), "TextureScalingPivot": (1, 0, 0)},
                [GREEN, GREEN, WHITE, WHITE],
            ),
            ({"Rotation": (0, 0, 90)}, [BLUE, RED, WHITE, GREEN]),
            ({"UVSwap": 1}, [WHITE, GREEN, BLUE, RED]),
            ({"Translation": (0.5, 0, 0), "WrapModeU": 1}, [GREEN, GREEN, WHITE, WHITE]),
        ]:
            with self.subTest(properties):
                file, material = self.square({})
                file.texture((material, "DiffuseColor"), texture(), properties)
                self.assert_quarters(self.save(file), expected)

    def test_upper_layers_without_blend_modes_are_a_warning(self):
        file, material = self.square({})
        stack = file.add("LayeredTexture", to=(material, "DiffuseColor"))
        file.texture(stack, texture())
        file.texture(stack, plain_image(100, 100, 100))
        self.assertIn("1 of its upper layers", self.tumble(self.save(file), "--info").stderr)

    def test_a_layered_texture_shows_its_base_and_darkens_by_a_multiplied_layer(self):
        file, material = self.square({})
        modes = [("BlendModes", [0, 2])]
        stack = file.add("LayeredTexture", children=modes, to=(material, "DiffuseColor"))
        file.texture(stack, texture())
        file.texture(stack, plain_image(100, 100, 100))
        self.assert_shows(file, QUARTERS)
        np.testing.assert_allclose(self.channel(file, "occlusion"), [100] * 3, atol=2)

    def test_transparency_is_read_as_each_exporter_writes_it(self):
        for creator, properties, opacity in [
            ("Maya", {"TransparencyFactor": 1, "TransparentColor": (0.25, 0.25, 0.25)}, 0.75),
            ("Maya", {"TransparencyFactor": 1, "TransparentColor": (0, 0, 0)}, 1),
            ("Max", {"TransparencyFactor": 0.25, "TransparentColor": (1, 1, 1)}, 0.75),
            ("Mixamo", {"TransparencyFactor": 1, "Opacity": 1}, 1),
            ("SketchUp", {"TransparencyFactor": 1}, 1),
            (BLENDER % 3.6, {"TransparencyFactor": 0.5, "TransparentColor": (0, 0, 0)}, 0.5),
        ]:
            file, _ = self.square(properties | {"DiffuseColor": (1, 1, 1)}, creator=creator)
            flags = "--shading", "unlit", "--background", "none"
            alpha = self.picture(self.save(file), *VIEW, *flags)[20, 20, 3]
            self.assertAlmostEqual(alpha, 255 * opacity, delta=2, msg=properties)

    def test_a_colour_texture_without_alpha_is_no_mask_for_itself(self):
        file, material = self.square({})
        file.connect(
            file.texture((material, "DiffuseColor"), plain_image(9, 9, 9)),
            material,
            "TransparentColor",
        )
        self.assert_quarters(self.save(file), [(9, 9, 9)] * 4)

    def test_physical_materials_have_their_colour_metal_and_roughness(self):
        def shader(prefix, **values):
            return {prefix + name: value for name, value in values.items()}

        color = 0.5, 0, 1
        for properties in [
            shader("Maya|", baseColor=color, metalness=0.8, specularRoughness=0.2),
            shader("Maya|", base_color=color, metallic=0.8, roughness=0.2, use_color_map=0),
            shader(
                "3dsMax|Parameters|",
                base_color=color,
                metalness=0.8,
                roughness=0.8,
                roughness_inv=1,
                trans_ior=1.5,
            ),
            shader(
                "3dsMax|Parameters|", base_color=color, base_metalness=0.8, specular_roughness=0.2
            ),
            shader("3dsMax|main|", baseColor=color, metalness=0.8, roughness=0.2, alphaMode=1),
            shader("3dsMax|main|", baseColor=color, metalness=0.8, roughness=0.2, useGlossiness=2),
            {"DiffuseColor": color, "ReflectionFactor": 0.8, "Shininess": 64},
        ]:
            with self.subTest(properties):
                is_phong = "DiffuseColor" in properties
                file, _ = self.square(properties, creator=BLENDER % 2.83 if is_phong else "")
                self.assert_quarters(self.save(file), [(188, 0, 255)] * 4)
                np.testing.assert_allclose(self.channel(file, "metallic"), [204] * 3, atol=2)
                np.testing.assert_allclose(self.channel(file, "roughness"), [51] * 3, atol=2)

    def test_a_template_gives_the_defaults_and_an_old_blender_has_no_metal(self):
        for version, metallic in (2.79, 0), ("2.80", 255):
            file, _ = self.square({}, creator=BLENDER % version)
            file.templates["Material"] = {"ReflectionFactor": 1}
            self.assertEqual(self.channel(file, "metallic")[0], metallic)

    def test_a_shader_graph_leads_to_its_bitmap(self):
        file, material = self.square({"3dsMax|Parameters|trans_ior": 1.5})
        output = file.add("Texture", to=(material, "3dsMax|Parameters|base_color_map"))
        bitmap = {"3dsMax|UberBitmap Parameters/Connections|Filename": "card.png"}
        file.add("Texture", properties=bitmap, to=(output, "3dsMax|parameters|sourceMap"))
        self.write("card.png", texture())
        self.assert_quarters(self.save(file), QUARTERS)

    def test_a_map_that_is_switched_off_is_not_shown(self):
        for is_used, expected in (1, QUARTERS), (0, [RED] * 4):
            file, material = self.square(
                {"Maya|use_color_map": is_used, "Maya|base_color": (1, 0, 0)}
            )
            file.texture((material, "Maya|TEX_color_map"), texture())
            self.assert_quarters(self.save(file), expected)


class Nodes(FbxTest):
    def test_a_camera_has_its_lens_and_looks_along_x_or_at_its_target(self):
        for is_aimed, ahead in (False, [1, 0, 0]), (True, [0, 0, -1]):
            file = Fbx()
            square = file.model(polygons())
            camera = file.model(None, {"Lcl Translation": (0.0, 0.0, 5.0)}, subtype="Camera")
            lens = {"ApertureMode": 3, "FilmHeight": 1.0, "FocalLength": 50.8}
            file.add("NodeAttribute", "Camera", lens, to=camera)
            if is_aimed:
                file.connect(square, camera, "LookAtProperty")
            flags = "--use-camera", "#1", "--size", "60x40", "--camera", "a.json"
            self.picture(self.save(file), *flags)
            saved = json.loads((self.folder / "a.json").read_text())
            self.assertAlmostEqual(saved["K"][1][1], 80, places=3)
            np.testing.assert_allclose(saved["world_to_camera"][2][:3], ahead, atol=1e-6)

    def test_the_whole_transform_in_each_rotation_order(self):
        generator = np.random.default_rng(2)
        offsets = "RotationOffset RotationPivot ScalingOffset ScalingPivot GeometricTranslation"
        angles = "PreRotation PostRotation GeometricRotation"
        for number, order in enumerate("xyz xzy yzx yxz zxy zyx".split()):
            names = [*offsets.split(), "Lcl Translation", "Lcl Scaling", "GeometricScaling"]
            given = {name: generator.uniform(-2, 2, 3) for name in names}
            given |= {
                name: generator.uniform(-180, 180, 3) for name in [*angles.split(), "Lcl Rotation"]
            }
            matrix = np.linalg.multi_dot(
                [
                    moved(
                        given["Lcl Translation"] + given["RotationOffset"] + given["RotationPivot"]
                    ),
                    turned(given["PreRotation"]),
                    turned(given["Lcl Rotation"], order),
                    turned(given["PostRotation"]).T,
                    moved(given["ScalingOffset"] + given["ScalingPivot"] - given["RotationPivot"]),
                    scaled(given["Lcl Scaling"]),
                    moved(given["GeometricTranslation"] - given["ScalingPivot"]),
                    turned(given["GeometricRotation"]),
                    scaled(given["GeometricScaling"]),
                ]
            )
            file = Fbx()
            properties = {name: tuple(value.tolist()) for name, value in given.items()}
            file.model(triangle(), properties | {"RotationOrder": number})
            self.assert_bounds(self.save(file), bounds_of(matrix))

    def test_the_three_ways_to_inherit_at_rest_and_in_a_clip(self):
        place, turn, scale = moved((1, 1, 0)), turned((0, 0, 40)), scaled((3, 1, 1))
        for kind, matrix in enumerate(
            [
                moved((3, 1, 0)) @ turn @ scale,
                scale @ place @ turn,
                moved((3, 1, 0)) @ turn,
            ]
        ):
            for is_animated in False, True:
                file = Fbx()
                parent = file.model(properties={"Lcl Scaling": (1 if is_animated else 3, 1, 1)})
                own = {
                    "Lcl Translation": (1, 1, 0),
                    "Lcl Rotation": (0, 0, 40),
                    "InheritType": kind,
                }
                file.model(triangle(), own, parent)
                file.curve(file.clip(), (parent, "Lcl Scaling"), "X", {0: 1, 1: 5})
                if is_animated:
                    self.assert_at(file, 0.5, matrix)
                else:
                    self.assert_bounds(self.save(file), bounds_of(matrix))

    def test_a_hidden_model_hides_its_children_unless_nothing_else_shows(self):
        file = Fbx()
        file.model(polygons(), parent=file.model(polygons(), {"Visibility": 0}))
        self.assertEqual(self.info(self.save(file))["triangles"], 4)
        file.model(triangle())
        info = self.info(self.save(file))
        self.assertEqual((info["triangles"], info["ignored"]), (1, ["hidden objects"]))

    def test_a_loop_of_parents_is_shown_with_a_warning(self):
        file = Fbx()
        first = file.model(triangle())
        file.connect(first, file.model(triangle(), parent=first))
        done = self.tumble(self.save(file), "--info", "--json")
        self.assertEqual(json.loads(done.stdout)["triangles"], 2)
        self.assertIn("loop of parents", done.stderr)


class Clips(FbxTest):
    def test_each_kind_of_key(self):
        half_weights = np.array([5000 << 16 | 5000], "u4").view("f4")[0]
        repeats = {
            letter: [("Post-Extrapolation", [], [("Type", [Letter(letter)])])] for letter in "RMAK"
        }
        for keys, options, seconds, x in [
            ({0: 0, 1: 4}, {}, 0.25, 1),
            ({0: 0, 1: 4}, {"flags": HOLD}, 0.99, 0),
            ({0: 0, 1: 4}, {"flags": HOLD}, 1, 4),
            ({0: 0, 1: 4}, {"flags": HOLD_NEXT}, 0.01, 4),
            ({0: 0, 1: 0}, {"flags": CUBIC, "attributes": (4, -4, 0, 0)}, 0.5, 1),
            (
                {0: 0, 1: 4},
                {"flags": CUBIC | 3 << 24, "attributes": (0, 0, half_weights, 0)},
                19 / 64,
                0.625,
            ),
            ({0: 0, 1: 4, 2: 0}, {"flags": AUTOMATIC}, 0.5, 2.5),
            ({0: 0, 1: 4}, {"extra": repeats["R"]}, 1.25, 1),
            ({0: 0, 1: 4}, {"extra": repeats["M"]}, 1.25, 3),
            ({0: 0, 1: 4}, {"extra": repeats["A"]}, 1.25, 5),
            ({0: 0, 1: 4}, {"extra": repeats["K"]}, 1.25, 5),
        ]:
            with self.subTest(keys=keys, options=options):
                file = Fbx()
                to = file.model(triangle()), "Lcl Translation"
                file.curve(file.clip(stop=2), to, "X", keys, **options)
                self.assert_at(file, seconds, moved((x, 0, 0)))

    def test_two_keys_may_be_many_turns_apart_about_a_pivot(self):
        file = Fbx()
        model = file.model(triangle(), {"RotationPivot": (2, 0, 0)})
        file.curve(file.clip(10, 14), (model, "Lcl Rotation"), "Z", {10: 0, 14: 720})
        self.assertEqual(self.info(self.save(file))["animations"], [{"name": "move", "seconds": 4}])
        self.assert_at(file, 0.6, moved((2, 0, 0)) @ turned((0, 0, 108)) @ moved((-2, 0, 0)))

    def test_layers_add_replace_and_blend(self):
        for properties, x in [
            ({"BlendMode": 0, "Weight": 50}, 5),
            ({"BlendMode": 1}, 6),
            ({"BlendMode": 2, "Weight": 25}, 3),
            ({"Mute": 1}, 2),
        ]:
            file = Fbx()
            to = file.model(triangle()), "Lcl Translation"
            file.curve(file.clip(), to, "X", {0: 0, 1: 4})
            file.curve(file.add("AnimationLayer", "", properties, to=file.stack), to, "X", {0: 6})
            self.assert_at(file, 0.5, moved((x, 0, 0)))

    def test_a_take_of_version_6(self):
        file = Fbx(6100)
        model = file.model(triangle())
        u, s, n = map(Letter, "Usn")
        keys = [0, 0, u, s, 0, 0, n, TICKS, 4, Letter("C"), s, 2 * TICKS, 8, Letter("L")]
        channel = "Channel", ["T"], [("Channel", ["Y"], [("Key", keys)])]
        inside = [
            ("LocalTime", [0, 2 * TICKS]),
            ("Model", [model], [("Channel", ["Transform"], [channel])]),
        ]
        file.takes.append(("Take", ["walk"], inside))
        for seconds, y in (0.25, 0.625), (1.5, 4), (2, 8):
            self.assert_at(file, seconds, moved((0, y, 0)))


class Deformers(FbxTest):
    def test_a_skin_follows_its_joints_and_the_rest_follows_the_model(self):
        file = Fbx()
        file.model(triangle(), {"Lcl Translation": (0, 0, -3)})
        skin = file.add("Deformer", "Skin", to=file.geometry)
        joint = file.model(properties={"Lcl Translation": (5, 0, 0)}, subtype="LimbNode")
        arrays = {
            "Indexes": integers([0]),
            "Weights": doubles([0.5]),
            "Transform": doubles(moved((-5, 0, 0)).T),
        }
        children = [(name, [array]) for name, array in arrays.items()]
        file.connect(joint, file.add("Deformer", "Cluster", children=children, to=skin))
        file.curve(file.clip(), (joint, "Lcl Translation"), "X", {0: 5, 1: 9})
        bounds = self.info(self.save(file), "--time", 0.5)["bounds"]
        np.testing.assert_allclose(bounds, [(0, 0, -3), (3, 1, 0)], atol=1e-5)

    def test_dual_quaternion_skinning_is_a_warning(self):
        for kind, warns in ("Linear", False), ("DualQuaternion", True), ("Blend", True):
            file = Fbx()
            file.model(triangle())
            file.add("Deformer", "Skin", children=[("SkinningType", [kind])], to=file.geometry)
            done = self.tumble(self.save(file), "--info")
            self.assertEqual("dual quaternions" in done.stderr, warns, kind)

    def test_a_slider_passes_through_its_in_between_shapes(self):
        file = Fbx()
        file.model(triangle())
        children = [("DeformPercent", [25]), ("FullWeights", [doubles([50, 100])])]
        blend = file.add("Deformer", "BlendShape", to=file.geometry)
        slider = file.add("Deformer", "BlendShapeChannel", children=children, to=blend)
        for offset in (4, 0, 0), (0, 8, 0):
            shape = [("Indexes", [integers([0, 1, 2])]), ("Vertices", [doubles([offset] * 3)])]
            file.add("Geometry", "Shape", children=shape, to=slider)
        self.assert_bounds(self.save(file), bounds_of(moved((2, 0, 0))))
        file.curve(file.clip(), (slider, "DeformPercent"), "DeformPercent", {0: -50, 1: 150})
        for seconds, offset in (
            (0, (-4, 0, 0)),
            (0.5, (4, 0, 0)),
            (0.625, (2, 4, 0)),
            (1, (-4, 16, 0)),
        ):
            self.assert_at(file, seconds, moved(offset))

    def test_in_version_6_a_model_holds_its_shapes(self):
        shape = [("Indexes", [integers([0, 1, 2])]), ("Vertices", [doubles([(0, 0, 4)] * 3)])]
        file = Fbx(6100)
        file.model([*triangle(), ("Shape", ["smile"], shape)], {"smile": 50})
        for path in self.encodings(file):
            self.assert_bounds(path, bounds_of(moved((0, 0, 2))))
