"""Collada as the specification describes it, and as exporters really write it."""

import io
import json
import random
import zipfile

import numpy as np
from harness import TumbleTest, needs
from PIL import Image

RED, GREEN, BLUE, GREY = (255, 0, 0), (0, 255, 0), (0, 0, 255), (204, 204, 204)
BACKGROUND = (255, 0, 255)
SQUARE = [0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0]
VERTEX = '<input semantic="VERTEX" source="#v" offset="0"/>'
FACE = f'<triangles material="s">{VERTEX}<p>0 1 2 0 2 3</p></triangles>'
IDENTITY = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1"


def tag(name, content="", /, **attributes):
    listed = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{name}{listed}>{content}</{name}>"


def words(numbers):
    return " ".join(map(str, np.ravel(numbers)))


def source(name, values, stride=1):
    array = tag("Name_array", values) if type(values) is str else tag("float_array", words(values))
    return tag("source", array + tag("technique_common", tag("accessor", stride=stride)), id=name)


def inputs(**sources):
    return "".join(tag("input", semantic=key, source="#" + name) for key, name in sources.items())


def geometry(primitives=FACE, positions=SQUARE, name="g", shared=""):
    """Every geometry uses the same ids for its sources, as some exporters' do."""
    vertices = tag("vertices", inputs(POSITION="p") + shared, id="v")
    mesh = tag("mesh", source("p", positions, 3) + vertices + primitives)
    return tag("library_geometries", tag("geometry", mesh, id=name))


def material(shading, name="m", shader="lambert", parameters="", extra=""):
    technique = tag("technique", tag(shader, shading) + tag("extra", tag("technique", extra)))
    effect = tag("effect", tag("profile_COMMON", parameters + technique), id=name)
    used = tag("material", tag("instance_effect", url="#" + name), id=name)
    return tag("library_effects", effect) + tag("library_materials", used)


def diffuse(color):
    return tag("diffuse", tag("color", color))


def instance(target=None, url="#g", kind="geometry", inside="", binding=""):
    bound = tag("instance_material", binding, symbol="s", target=f"#{target}")
    inside += tag("bind_material", tag("technique_common", bound)) if target else ""
    return tag("instance_" + kind, inside, url=url)


def copy_of(name):
    return tag("instance_node", url=f"#{name}")


def node(content=instance(), x=0, **attributes):
    return tag("node", tag("translate", f"{x} 0 0", sid="t") + content, **attributes)


def collada(libraries=geometry(), nodes=node(), asset="", tool=""):
    asset = tag("asset", tag("contributor", tag("authoring_tool", tool)) + asset)
    scene = tag("library_visual_scenes", tag("visual_scene", nodes, id="w"))
    chosen = tag("scene", tag("instance_visual_scene", url="#w"))
    return '<?xml version="1.0"?>\n' + tag("COLLADA", asset + libraries + scene + chosen)


def png(*row):
    file = io.BytesIO()
    Image.fromarray(np.array([row], np.uint8).repeat(32, 0).repeat(32, 1)).save(file, "PNG")
    return file.getvalue()


@needs("collada")
class ColladaTest(TumbleTest):
    def read(self, content, warning=None):
        """The report on a file, which must give only that warning."""
        lines = self.tumble(self.write("a.dae", content), "--info").stderr.splitlines()
        self.assertEqual(len(lines), 1 if warning else 0, lines)
        self.assertIn(warning or "", "".join(lines))
        return self.info("a.dae")

    def assert_refused(self, content, cause):
        self.assertIn(cause, self.tumble(self.write("a.dae", content), "--info", status=1).stderr)

    def assert_bounds(self, expected, *flags):
        np.testing.assert_allclose(self.info("a.dae", *flags)["bounds"], expected, atol=3e-3)

    def assert_colors(self, expected, side=1, name="a.dae"):
        """Takes a colour for each x along y = 0.4, seen from one side of z = 0."""
        view = f"--size 400x100 --eye 2,0.5,{5 * side} --target 2,0.5,0 --ortho-height 1 --up y"
        look = "--shading unlit --aa off --background ff00ff"
        picture = self.picture(name, *view.split(), *look.split())[:, ::side]
        for x, color in expected.items():
            np.testing.assert_allclose(picture[60, int(100 * x), :3], color, atol=6, err_msg=x)

    def check(self):
        return json.loads(self.tumble("a.dae", "--check", "--json", status=3).stdout)


class GeometryTest(ColladaTest):
    def test_every_kind_of_face_covers_the_square_and_faces_one_way(self):
        for kind, lists in {
            "triangles": "<p>0 1 2</p><p>0 2 3</p>",
            "polylist": "<vcount>4</vcount><p>0 1 2 3</p>",
            "polygons": "<p>0 1 2</p><p>0 2 3</p>",
            "trifans": "<p>0 1 2 3</p>",
            "tristrips": "<p>0 1 3 2</p>",
        }.items():
            with self.subTest(kind):
                self.read(collada(geometry(tag(kind, VERTEX + lists, count=2**40))))
                report = self.check()
                self.assertEqual((report["area"], report["flipped_edges"]), (1, 0))

    def test_lines_and_points(self):
        lines = tag("lines", VERTEX + "<p>0 1 2 3</p>") + tag("linestrips", VERTEX + "<p>0 1 2</p>")
        self.assertEqual(self.read(collada(geometry(lines)))["lines"], 4)
        self.assertEqual(self.read(collada(geometry("")))["points"], 4)

    def test_holes_take_away_their_own_area(self):
        """Holes on a grid line up with each other, which is the hard case for their bridges."""
        choose = random.Random(1)
        shapes = [(0, 0), (2, 0), (2, 2), (0, 2)], [(1, 0), (2, 1), (1, 2), (0, 1)]
        corners, polygons, area = [], "", 0
        for z in range(60):
            loops = [[(-1, -1), (15, -1), (15, 15), (-1, 15)][:: choose.choice([1, -1])]]
            area += 256
            for cell in choose.sample(range(25), choose.randint(1, 25)):
                kind = choose.randrange(2)
                loop = [(x + cell % 5 * 3, y + cell // 5 * 3) for x, y in shapes[kind]]
                loops.append(loop[:: choose.choice([1, -1])])
                area -= 4 - 2 * kind
            lists = ""
            for loop in loops:
                lists += tag("h" if lists else "p", words(range(len(corners), len(corners) + 4)))
                corners += [np.roll((x, y, 20 + z), z) for x, y in loop]
            polygons += tag("ph", lists)
        self.read(collada(geometry(tag("polygons", VERTEX + polygons), corners)))
        self.assertEqual(self.check()["area"], area)

    def test_long_lists_survive_the_ends_of_blocks_and_comments(self):
        count = 150000
        positions = [(i, i % 2, 0) for i in range(count)]
        strip = words(range(count)).replace(" 99999 ", " <!-- 1 --><![CDATA[99999]]>&#32;")
        text = collada(geometry(tag("tristrips", VERTEX + tag("p", strip)), positions))
        self.read(text.replace("0 ", "0\r\n"))
        self.assertEqual(self.check()["area"], count - 2)

    def test_loose_xml_reads_as_clean_xml_does(self):
        text = collada(nodes=node(name="Tür & R"))
        for loose in [
            text.encode("latin-1"),
            text.replace("&", "&amp;").encode("utf-16"),
            "\r\n" + text.replace("1 1 0", "1,0 +1.\t0e0") + "\0\0junk",
        ]:
            info = self.read(loose)
            self.assertEqual(info["bounds"], [[0, 0, 0], [1, 1, 0]])
            self.assertEqual(info["parts"][0]["name"], "Tür & R")

    def test_coordinates_are_kept_unless_the_unit_has_no_name(self):
        for up, meter, unit, size in [
            ("Z", 0.0254, "inch", 1),
            ("X", 0.001, "millimeter", 1),
            ("Y", 0.5, "meter", 0.5),
        ]:
            info = self.read(collada(asset=tag("unit", meter=meter) + tag("up_axis", up + "_UP")))
            self.assertEqual((info["up"], info["unit"]), (up.lower(), unit))
            self.assertEqual(info["bounds"], [[0, 0, 0], [size, size, 0]])

    def test_transforms_apply_from_the_last(self):
        for steps, bounds in {
            "<translate>5 0 0</translate><rotate>0 0 2 90</rotate><scale>2 3 1</scale>": (2, 5, 2),
            "<matrix>0 -3 0 5 2 0 0 0 0 0 1 0 0 0 0 1</matrix>": (2, 5, 2),
            "<lookat>3 0 0 3 0 -1 -1 0 0</lookat>": (2, 3, 1),
            "<skew>45 0 1 0 1 0 0</skew>": (0, 2, 1),
        }.items():
            with self.subTest(steps):
                self.read(collada(nodes=node(steps + instance())))
                self.assert_bounds([[bounds[0], 0, 0], [bounds[1], bounds[2], 0]])

    def test_what_is_broken_is_named_and_the_rest_is_shown(self):
        loop = tag("library_nodes", node(copy_of("n"), id="n"))
        for text, warning in [
            (collada(nodes=node() + node(instance(url="#x"))), "geometry '#x' is not in"),
            (collada(nodes=node(instance("x"))), "material '#x' is not in"),
            (collada(nodes=node(instance() + tag("instance_node", url="b.dae#x"))), "b.dae#x"),
            (collada(geometry() + loop, node() + node(copy_of("n"))), "itself"),
            (collada(geometry(FACE.replace("</p>", " 0 1 4</p>"))), "skipped 1 of"),
            (collada(nodes=""), "every geometry is shown"),
            (collada()[:-20], "line 2: the XML is cut short"),
        ]:
            with self.subTest(warning):
                self.assertEqual(self.read(text, warning)["triangles"], 2)

    def test_what_multiplies_past_a_limit_is_refused(self):
        for copies, levels, cause in [(2, 60, "multiply to"), (1, 5000, "nested past")]:
            chain = [node(copy_of(i + 1) * copies, id=i) for i in range(levels)]
            library = tag("library_nodes", "".join(chain) + node(id=levels))
            self.assert_refused(collada(geometry() + library, chain[0]), cause)
        shared = tag("mesh", tag("vertices", inputs(POSITION="p"), id="v") + FACE)
        many = "".join(tag("geometry", shared, id=i) for i in range(1000))
        libraries = geometry(positions=[0] * 90000) + tag("library_geometries", many)
        nodes = "".join(node(instance(url=f"#{i}")) for i in range(1000))
        self.assert_refused(collada(libraries, nodes), "reuses its elements past the limit")


UVS = source("a", [0, 0, 1, 0, 1, 1, 0, 1], 2) + source("b", [1, 0, 0, 0, 0, 1, 1, 1], 2)
SETS = "".join(tag("input", semantic="TEXCOORD", source="#" + "ab"[i], set=i) for i in range(2))
MAPPED = geometry(UVS + FACE.replace(VERTEX, VERTEX + SETS))


def image(content, name="i"):
    return tag("library_images", tag("image", content, id=name))


def textured(role="diffuse", name="i", extra=""):
    placement = tag("extra", tag("technique", extra))
    return tag(role, tag("texture", placement, texture=name, texcoord="uv"))


class MaterialTest(ColladaTest):
    def test_each_instance_binds_its_own_materials(self):
        shared = tag("library_nodes", node(instance("blue"), id="n", name="tile"))
        libraries = material(diffuse("1 0 0 1"), "red") + material(diffuse("0 0 1"), "blue")
        nodes = node(instance("red"), id="first") + node(x=1, name="plain")
        nodes += "".join(node(copy_of("n"), x) for x in (2, 3))
        info = self.read(collada(geometry() + libraries + shared, nodes))
        self.assertEqual([p["name"] for p in info["parts"]], ["first", "plain", "tile", "tile"])
        self.assert_colors({0.5: RED, 1.5: GREY, 2.5: BLUE, 3.5: BLUE})

    def test_each_instance_binds_its_own_set_of_coordinates(self):
        self.write("t.png", png(RED, BLUE))
        sets = [tag("bind_vertex_input", semantic="uv", input_set=i) for i in range(2)]
        nodes = "".join(node(instance("m", binding=sets[i]), i) for i in range(2))
        self.read(collada(MAPPED + image(tag("init_from", "t.png")) + material(textured()), nodes))
        self.assert_colors({0.2: RED, 0.8: BLUE, 1.2: BLUE, 1.8: RED})

    def test_every_way_to_an_image(self):
        picture = self.write("my t.png", png(RED, BLUE)).read_bytes()
        surface = tag("newparam", tag("surface", tag("init_from", "i")), sid="f")
        old = surface + tag("newparam", tag("sampler2D", tag("source", "f")), sid="s")
        new = tag("newparam", tag("sampler2D", tag("instance_image", url="#i")), sid="s")
        for content, parameters in [
            (tag("init_from", "\n file://./my%20t.png "), old),
            (tag("data", picture.hex(" ")), old),
            (tag("init_from", tag("ref", "my t.png")), new),
            (tag("init_from", tag("hex", picture.hex().upper())), new),
        ]:
            effect = material(textured(name="s"), parameters=parameters)
            self.read(collada(MAPPED + image(content) + effect, node(instance("m"))))
            self.assert_colors({0.2: RED, 0.8: BLUE})

    def test_a_texture_repeats_as_its_extras_say(self):
        self.write("t.png", png(RED, BLUE))
        effect = material(textured(extra=tag("repeatU", 2) + tag("mirrorU", 1)))
        self.read(collada(MAPPED + image(tag("init_from", "t.png")) + effect, node(instance("m"))))
        self.assert_colors({0.12: RED, 0.37: BLUE, 0.62: BLUE, 0.87: RED})

    def test_an_archive_holds_its_textures(self):
        libraries = MAPPED + image(tag("init_from", "../images/t.png")) + material(textured())
        for name in "a.kmz", "a.zae":
            with zipfile.ZipFile(self.folder / name, "w") as archive:
                archive.writestr("models/a.dae", collada(libraries, node(instance("m"))))
                archive.writestr("images/t.png", png(RED, BLUE))
            self.assert_colors({0.2: RED, 0.8: BLUE}, name=name)

    def test_transparency_as_each_exporter_means_it(self):
        for tool, mode, color, amount, opacity in [
            ("", "A_ONE", "0 0 0 0.5", 0.5, 0.25),
            ("", "A_ZERO", "0 0 0 0.25", 1, 0.75),
            ("", "RGB_ZERO", "0.25 0.25 0.25 1", 1, 0.75),
            ("", "RGB_ONE", "1 1 1 1", 0.25, 0.25),
            ("", "", "1 1 1 1", 0.25, 0.25),
            ("", "A_ONE", "1 1 1 1", 0, 1),
            ("FBX COLLADA exporter", "", "1 1 1 1", 0.25, 0.75),
        ]:
            with self.subTest(tool=tool, mode=mode):
                shading = diffuse("0 0 0") + tag("transparent", tag("color", color), opaque=mode)
                effect = material(shading + tag("transparency", tag("float", amount)))
                self.read(collada(geometry() + effect, node(instance("m")), tool=tool))
                self.assert_colors({0.5: np.multiply(BACKGROUND, 1 - opacity)})

    def test_an_image_gives_the_alpha_unless_the_effect_is_solid(self):
        self.write("t.png", png((*GREEN, 255), (*GREEN, 0)))
        self.write("mask.png", png((0, 0, 0), (255, 255, 255)))
        images = image(tag("init_from", "t.png")) + image(tag("init_from", "mask.png"), "k")
        for stated, colors in [
            ("", (GREEN, BACKGROUND)),
            (textured("transparent"), (GREEN, BACKGROUND)),
            (textured("transparent", "k"), (BACKGROUND, GREEN)),
            (tag("transparency", tag("float", 1)), (GREEN, GREEN)),
        ]:
            with self.subTest(stated):
                libraries = MAPPED + images + material(textured() + stated)
                self.read(collada(libraries, node(instance("m"))))
                self.assert_colors(dict(zip((0.2, 0.8), colors)))

    def test_backs_are_drawn_unless_the_effect_says_not(self):
        for extra, back in [("", RED), (tag("double_sided", 0), BACKGROUND)]:
            glow = tag("emission", tag("color", "1 0 0"))
            effect = material(glow, shader="constant", extra=extra)
            self.read(collada(geometry() + effect, node(instance("m"))))
            self.assert_colors({0.5: back}, side=-1)

    def test_each_side_of_a_sketchup_face_has_its_own_material(self):
        normals = source("n", [0, 0, 1] * 4 + [0, 0, -1] * 4, 3)
        back = tag("triangles", VERTEX + "<p>6 5 4 7 6 4</p>", material="blue")
        libraries = material(diffuse("1 0 0")) + material(diffuse("0 0 1"), "blue")
        libraries += geometry(normals + FACE + back, SQUARE * 2, shared=inputs(NORMAL="n"))
        libraries += geometry(name="sheet")
        nodes = node(instance("m")) + node(instance("m", "#sheet"), 1)
        self.read(collada(libraries, nodes, tool="SketchUp 21"))
        self.assert_colors({0.5: RED, 1.5: RED})
        self.assert_colors({0.5: BLUE, 1.5: RED}, side=-1)


def animation(target, outputs, times=(0, 2), easing="LINEAR", tangents=(), name="a"):
    sources = source("i", times) + source("e", easing)
    sources += source("o", outputs, np.size(outputs) // len(times))
    named = inputs(INPUT="i", OUTPUT="o", INTERPOLATION="e")
    for semantic, values in zip(("IN_TANGENT", "OUT_TANGENT"), tangents):
        sources += source(semantic, values, len(values) // len(times))
        named += inputs(**{semantic: semantic})
    channel = tag("sampler", named, id="s") + tag("channel", source="#s", target=target)
    return tag("animation", sources + channel, id=name)


def animations(*listed):
    return tag("library_animations", "".join(listed))


def skin(names, weights="0 0 0 0 -1 0 -1 0", source_url="#g", bind_shape=IDENTITY):
    """With `weights` as they are, the first two corners follow the first joint."""
    content = tag("bind_shape_matrix", bind_shape) + source("n", names) + source("k", [1])
    content += source("b", np.eye(4), 16) + tag("joints", inputs(JOINT="n", INV_BIND_MATRIX="b"))
    table = tag("input", semantic="WEIGHT", source="#k", offset=1) + tag("vcount", "1 1 1 1")
    content += tag("vertex_weights", table + tag("v", weights))
    controller = tag("controller", tag("skin", content, source=source_url), id="c")
    return tag("library_controllers", controller)


def morph(method, weight):
    content = source("t", "moved") + source("weights", [weight])
    content += tag("targets", inputs(MORPH_TARGET="t", MORPH_WEIGHT="weights"))
    controller = tag("controller", tag("morph", content, source="#g", method=method), id="o")
    return geometry("", np.multiply(SQUARE, 3), "moved") + tag("library_controllers", controller)


class MotionTest(ColladaTest):
    def assert_shift(self, x, seconds, *flags):
        self.assert_bounds([[x, 0, 0], [x + 1, 1, 0]], "--time", seconds, *flags)

    def test_each_kind_of_key(self):
        for easing, tangents, quarter in [
            ("LINEAR", (), 1),
            ("STEP STEP", (), 0),
            ("BEZIER", ([0, 0, 4 / 3, 4], [2 / 3, 0, 0, 0]), 0.625),
            ("BEZIER", ([0, 4], [0, 0]), 0.625),
            ("BEZIER", ([0, 0, 1.5, 3], [1.5, 3, 0, 0]), 1),  # Straight, at an uneven pace.
            ("HERMITE", ([0, 0, 2, 0], [2, 8, 0, 0]), 1.75),
        ]:
            with self.subTest(easing, tangents=tangents):
                moved = animations(animation("n/t.X", [0, 4], easing=easing, tangents=tangents))
                self.read(collada(geometry() + moved, node(id="n")))
                self.assert_shift(quarter, 0.5)
                self.assert_shift(4, 2)

    def test_each_kind_of_target(self):
        inner = node(tag("matrix", IDENTITY, sid="m") + instance(), id="n.1", sid="in")
        nodes = node(inner, id="o")
        shifted = np.eye(4) + 4 * np.eye(4, k=3)
        for target, outputs in {
            "n.1/t": [0, 0, 0, 4, 0, 0],
            "o/in/t(0)": [0, 4],
            "n.1/m": [np.eye(4), shifted],
            "n.1/m(3)(0)": [0, 4],
        }.items():
            with self.subTest(target):
                self.read(collada(geometry() + animations(animation(target, outputs)), nodes))
                self.assert_shift(2, 1)

    def test_turns_keep_their_size_and_their_whole_angle(self):
        steps = tag("rotate", "0 0 1 0", sid="r") + tag("matrix", IDENTITY, sid="m")
        quarter = [[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
        for moved, seconds in [
            (animation("n/r.ANGLE", [0, 720]), 1.125),
            (animation("n/m", [np.eye(4), quarter]), 1),
        ]:
            self.read(collada(geometry() + animations(moved), node(steps + instance(), id="n")))
            self.assert_bounds([[-(0.5**0.5), 0, 0], [0.5**0.5, 2**0.5, 0]], "--time", seconds)

    def test_clips_are_listed_or_are_groups_that_drive_the_same_thing(self):
        there, back = animation("n/t.X", [0, 4]), animation("n/t.X", [0, -4], name="b")
        clip = tag("animation_clip", tag("instance_animation", url="#b"), id="c", start=1, end=1.5)
        clips = tag("library_animation_clips", clip)
        info = self.read(collada(geometry() + animations(there, back) + clips, node(id="n")))
        self.assertEqual(info["animations"], [{"name": "c", "seconds": 0.5}])
        self.assert_shift(-2.5, 0.25)
        groups = tag("animation", there, name="there"), tag("animation", back, name="back")
        self.read(collada(geometry() + animations(*groups), node(id="n")))
        self.assert_shift(2, 1, "--animation", "there")
        self.assert_shift(-2, 1, "--animation", "back")

    def test_damaged_keys_cost_only_themselves(self):
        moved = animations(animation("n/t.X", [0, 4, "nan"], times=(0, 2, 3)))
        self.read(collada(geometry() + moved, node(id="n")), "only the first 2")
        self.assert_shift(2, 1)

    def test_a_skin_follows_its_own_skeleton_from_its_bind_shape(self):
        raised = "1 0 0 0 0 1 0 0 0 0 1 7 0 0 0 1"
        for name in "hip", "Bip01 L Hip":
            rigs = node("", 9, id="other", sid=name) + node(node("", 2, sid=name), id="own")
            shown = instance(url="#c", kind="controller", inside=tag("skeleton", "#own"))
            libraries = geometry() + skin(name, bind_shape=raised)
            libraries += animations(animation("own/t.X", [0, 4]))
            self.read(collada(libraries, rigs + node(shown, 50)))
            self.assert_bounds([[0, 0, 7], [3, 1, 7]])
            self.assert_bounds([[0, 0, 7], [5, 1, 7]], "--time", 1)

    def test_each_copy_of_a_character_has_its_own_joints(self):
        body = node("", sid="hip") + instance(url="#c", kind="controller")
        libraries = geometry() + skin("hip", "0 0 " * 4) + tag("library_nodes", node(body, id="n"))
        self.read(collada(libraries, "".join(node(copy_of("n"), x) for x in (1, 3))))
        self.assert_colors({0.5: BACKGROUND, 1.5: GREY, 2.5: BACKGROUND, 3.5: GREY})

    def test_morphs_rest_at_their_weights_and_move_under_a_skin(self):
        for method, size in {"NORMALIZED": 2, "RELATIVE": 2.5}.items():
            libraries = geometry() + morph(method, 0.5)
            self.read(collada(libraries, node(instance(None, "#o", "controller"))))
            self.assert_bounds([[0, 0, 0], [size, size, 0]])
        libraries = geometry() + morph("NORMALIZED", 0) + skin("hip", "0 0 " * 4, "#o")
        libraries += animations(animation("weights(0)", [0, 1]))
        self.read(collada(libraries, node(instance(None, "#c", "controller"), 5, sid="hip")))
        self.assert_bounds([[5, 0, 0], [7, 2, 0]], "--time", 1)
