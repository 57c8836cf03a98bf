"""3MF as the specifications describe it, and as slicers and other programs really write it."""

import io
import json
import struct
import zipfile

import numpy as np
from harness import TumbleTest, needs
from PIL import Image

RED, GREEN, BLUE, GREY = (255, 0, 0), (0, 255, 0), (0, 0, 255), (204, 204, 204)
BACKGROUND = (255, 0, 255)
GHOST = (201, 42, 201)  # Over the background.
ROOT_FILE = "3D/3dmodel.model"
RELATIONSHIPS = (
    '<Relationships><Relationship Id="t" Target="/Metadata/thumbnail.png" Type="x/thumbnail"/>'
    '<Relationship Id="r" Target="/%s" Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/'
    '3dmodel"/></Relationships>'
)


def squares(*columns, first="", second=None, more=""):
    """A mesh with a unit square at each x. `first` and `second` go in its triangles' tags."""
    corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
    vertices = [f'<vertex x="{x + dx}" y="{y}" z="0"/>' for x in columns for dx, y in corners]
    triangles = [
        f'<triangle v1="{i}" v2="{i + 1}" v3="{i + 2}" {first}/>'
        f'<triangle v1="{i}" v2="{i + 2}" v3="{i + 3}" {first if second is None else second}/>'
        for i in range(0, len(vertices), 4)
    ]
    return (
        f"<mesh><vertices>{''.join(vertices)}</vertices>"
        f"<triangles>{''.join(triangles)}</triangles>{more}</mesh>"
    )


def cube(first="", low=0, high=1):
    """A closed mesh, with `first` in the tag of a triangle of its top."""
    corners = [[high if i >> axis & 1 else low for axis in range(3)] for i in range(8)]
    faces = "457 476 021 123 014 154 263 367 042 246 135 375".split()
    vertices = "".join('<vertex x="%s" y="%s" z="%s"/>' % tuple(corner) for corner in corners)
    triangles = "".join(
        f'<triangle v1="{a}" v2="{b}" v3="{c}" {"" if i else first}/>'
        for i, (a, b, c) in enumerate(faces)
    )
    return f"<mesh><vertices>{vertices}</vertices><triangles>{triangles}</triangles></mesh>"


def an_object(number, content, attributes=""):
    return f'<object id="{number}" {attributes}>{content}</object>'


def place(tag, number, x=0, attributes=""):
    return f'<{tag} objectid="{number}" transform="1 0 0 0 1 0 0 0 1 {x} 0 0" {attributes}/>'


def components(*placed):
    return f"<components>{''.join(place('component', *each) for each in placed)}</components>"


def model(resources, build=place("item", 1), attributes=""):
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<model {attributes}>\n'
        f"<resources>{resources}</resources>\n<build>{build}</build></model>"
    )


def package(root, others={}, root_name=ROOT_FILE):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        files = {"_rels/.rels": RELATIONSHIPS % root_name, root_name: root} | others
        for name, content in files.items():
            if content is not None:
                archive.writestr(name, content)
    return file.getvalue()


def png(*rows):
    file = io.BytesIO()
    Image.fromarray(np.array(rows, np.uint8).repeat(16, 0).repeat(16, 1)).save(file, "PNG")
    return file.getvalue()


def settings(**values):
    return "".join(f'<metadata key="{key}" value="{value}"/>' for key, value in values.items())


PLAIN = model(an_object(1, squares(0)))


@needs("3mf")
class PackageTest(TumbleTest):
    def read(self, content, warning=None):
        """The report on a package, which must give only that warning."""
        lines = self.tumble(self.write("a.3mf", content), "--info").stderr.splitlines()
        self.assertEqual(len(lines), 1 if warning else 0, lines)
        self.assertIn(warning or "", "".join(lines))
        return self.info("a.3mf")

    def check(self, *flags):
        return json.loads(self.tumble("a.3mf", "--check", "--json", *flags).stdout)

    def framed_x(self, *flags):
        self.picture("a.3mf", *flags, "--view", "top", "--size", "9x9", "--camera", "c.json")
        return -json.loads((self.folder / "c.json").read_text())["world_to_camera"][0][3]

    def assert_refused(self, content, cause):
        self.assertIn(cause, self.tumble(self.write("a.3mf", content), "--info", status=1).stderr)

    def assert_parts(self, info, *names):
        self.assertEqual([part["name"] for part in info["parts"]], list(names))

    def assert_colors(self, expected):
        """Takes a colour for each x, or for each (x, y), of the package that was read last."""
        view = "--size 800x100 --eye 4,0.5,5 --target 4,0.5,0 --ortho-height 1 --up y --aa off"
        look = "--shading unlit --background ff00ff"
        picture = self.picture("a.3mf", *view.split(), *look.split())
        for at, color in expected.items():
            x, y = at if isinstance(at, tuple) else (at + 0.6, 0.4)
            seen = picture[int(100 - 100 * y), int(100 * x), :3]
            np.testing.assert_allclose(seen, color, atol=6, err_msg=f"at {at}")


class StructureTest(PackageTest):
    def test_transforms_compose_from_the_inside_and_a_mirror_stays_outward(self):
        turn_and_mirror = '<item objectid="2" transform="0 2 0  1 0 0  0 0 1  10 20 30"/>'
        resources = an_object(1, squares(0), 'name="tile"') + an_object(2, components((1, 3)))
        info = self.read(package(model(resources, turn_and_mirror, 'unit="inch"')))
        self.assertEqual(info["bounds"], [[10, 26, 30], [11, 28, 30]])
        self.assert_parts(info, "tile")
        top = "--eye 10.5,27,40 --target 10.5,27,30 --cull back --size 9x9 --background ff00ff"
        self.assertNotEqual(tuple(self.picture("a.3mf", *top.split())[4, 4, :3]), BACKGROUND)

    def test_the_unit_lasts_as_long_as_it_is_true(self):
        inches = self.write("in.3mf", package(PLAIN.replace("<model ", '<model unit="inch"')))
        plain = self.write("mm.zip", package(PLAIN))
        for arguments, unit in [
            ([plain], "millimeter"),
            ([inches, inches, "--rotate", "10,20,30", "--translate", "1,2,3"], "inch"),
            ([inches, "--scale", "25.4"], None),
            ([inches, plain], "inch"),
        ]:
            info = self.info(*arguments)
            self.assertEqual((info["up"], info["unit"]), ("z", unit))

    def test_each_file_has_ids_and_materials_of_its_own(self):
        def colored(color):
            base = f'<basematerials id="2"><base name="m" displaycolor="{color}"/></basematerials>'
            return base + an_object(1, squares(0), 'pid="2" pindex="0"')

        build = place("item", 1) + place("item", 1, 2, 'p:path="/3d/My%20Part.MODEL"')
        others = {"3D\\My Part.model": model(colored("#0000ff"), place("item", 1, 4))}
        self.read(package(model(colored("#FF000000"), build), others))
        self.assert_colors({0: RED, 2: BLUE, 4: BACKGROUND})

    def test_loose_xml_reads_as_clean_xml_does(self):
        named = PLAIN.replace('id="1" ', 'id="1" name="@" ', 1)
        for text, name in [
            (PLAIN.replace("UTF-8", "UTF-16").encode("utf-16"), "a"),
            ("\ufeff" + PLAIN.replace("UTF-8", "utf8"), "a"),
            ("\r\n  " + PLAIN, "a"),
            (PLAIN.replace('x="1"', "x=' +1,0e0 '").replace('v1="0"', 'v1=" 0"'), "a"),
            (PLAIN.replace("<mesh>", "<s:a><mesh/><vertex/></s:a><!-- & --><mesh>"), "a"),
            (named.replace("@", "Tür &amp; &#x74E6;"), "Tür & 瓦"),
            (named.replace("@", "Tür & R").encode("latin-1"), "Tür & R"),
        ]:
            with self.subTest(text):
                info = self.read(package(text))
                self.assertEqual(info["bounds"], [[0, 0, 0], [1, 1, 0]])
                self.assert_parts(info, name)

    def test_text_survives_the_ends_of_blocks(self):
        unused = an_object(2, "", 'name="%s"' % ("瓦&amp;é" * 50)) * 12000
        last = an_object(1, squares(0), 'name="last"')
        self.assert_parts(self.read(package(model(unused + last))), "last")

    def test_a_long_run_of_elements_may_be_spelt_in_any_way(self):
        spellings = [
            '<vertex x="%d" y="0" z="0"/>',
            '<m:vertex z="0" y="0" x="%d" />',
            "<vertex x='%d' y='&#48;'  z='0'></vertex>",
            '<!-- > <vertex x="-1" y="0" z="0"/> --><vertex x="%d" y="0" z="0"/>',
        ]
        count = 50000  # More than a block of the parser's.
        lines = [spellings[i % 4 if i % 997 < 4 else i % 2] % i for i in range(count)]
        triangle = f'<triangles><triangle v1="1" v2="30000" v3="{count - 1}"/></triangles>'

        def packed():
            vertices = "<vertices>%s</vertices>" % "\r\n".join(lines)
            return package(model(an_object(1, f"<mesh>{vertices}{triangle}</mesh>")))

        self.assertEqual(self.read(packed())["bounds"], [[1, 0, 0], [count - 1, 0, 0]])
        lines[40000] = '<vertex x="0" x="1" y="0" z="0"/>'
        self.assert_refused(packed(), "line 40003: the XML is damaged (duplicate attribute)")

    def test_the_model_is_found_without_relationships(self):
        info = self.read(package(PLAIN, {"_rels/.rels": None}, "shape.model"))
        self.assertEqual(info["triangles"], 2)

    def test_what_is_broken_is_named_and_the_rest_is_shown(self):
        good = an_object(1, squares(0))
        for root, warning in [
            (model(good, place("item", 1) + place("item", 7)), "object 7 is placed but not"),
            (model(good, place("item", 1) + place("item", 1, 0, 'p:path="/b"')), "lacks /b"),
            (model(good, '<item objectid="1" transform="1 0 0"/>'), "not twelve numbers"),
            (model(good, ""), "build is empty"),
            (model(an_object(1, squares(0, first='pid="5" p1="0"'))), "group 5"),
            (PLAIN.replace("</triangles>", '<triangle v1="0" v2="4" v3="1"/></triangles>'), "1 of"),
            (model(good, attributes='requiredextensions="v" xmlns:v="/volumetric/"'), "volumetric"),
        ]:
            with self.subTest(warning):
                self.assertEqual(self.read(package(root), warning)["triangles"], 2)

    def test_beams_are_lines(self):
        beams = '<b:beam v1="0" v2="6"/><b:beam v1="1" v2="7"/><b:beam v1="0" v2="1"/>'
        lattice = f'<b:beamlattice minlength="1.5"><b:beams>{beams}</b:beams></b:beamlattice>'
        info = self.read(package(model(an_object(1, squares(0, 4, more=lattice)))), "as lines")
        self.assertEqual((info["triangles"], info["lines"]), (4, 2))

    def test_a_refusal_names_its_cause(self):
        whole = package(PLAIN)
        sliced = {"Metadata/plate_1.gcode": "G28"}
        for content, cause in [
            (b"neither ZIP nor a mesh", "not a ZIP"),
            (whole[:-30], "cut short"),
            (whole.replace(struct.pack("<I", zipfile.crc32(PLAIN.encode())), b"abcd"), "CRC"),
            (package(None, {"notes.txt": ""}), "no 3MF model"),
            (package(model("", ""), sliced), "only sliced G-code"),
            (package(None, sliced), "only sliced G-code"),
            (package(PLAIN[:-20]), "line 4: the XML is cut short"),
            (package(model(an_object(1, components((1,))))), "component of itself"),
            (package('<!DOCTYPE model [<!ENTITY a "b">]><model/>'), "DTD"),
        ]:
            with self.subTest(cause):
                self.assert_refused(content, cause)

    def test_what_expands_past_a_limit_is_refused(self):
        padded = package(PLAIN + " " * (80 << 20))
        self.assert_refused(padded, "expands past the limit")
        size = struct.pack("<I", len(PLAIN) + (80 << 20))
        self.assert_refused(padded.replace(size, struct.pack("<I", 9999)), "cannot be unpacked")
        self.assert_refused(package('<model a="%s"/>' % ("x" * (20 << 20))), "a tag is past")
        self.assert_refused(package("<a>" * 1100), "nested past")
        for copies, levels, cause in [(2, 50, "multiply to"), (1, 100, "nested past")]:
            chain = [an_object(i, components(*[(i + 1,)] * copies)) for i in range(1, levels)]
            last = an_object(levels, squares(0))
            self.assert_refused(package(model("".join(chain) + last)), cause)


COLORS = (
    '<m:colorgroup id="2"><m:color color="#FF0000"/><m:color color="#0000FF80"/></m:colorgroup>'
)
BASES = (
    '<basematerials id="3"><base name="red" displaycolor="#FF0000"/>'
    '<base name="green" displaycolor="#00FF00"/></basematerials>'
)
MAPPED = {"first": 'pid="9" p1="0" p2="1" p3="2"', "second": 'pid="9" p1="0" p2="2" p3="3"'}


def texture(number, path, attributes="", right=1):
    corners = [(0, 0), (right, 0), (right, 1), (0, 1)]
    return (
        f'<m:texture2d id="{number + 10}" path="{path}" filter="nearest" {attributes}/>'
        f'<m:texture2dgroup id="{number}" texid="{number + 10}">'
        + "".join(f'<m:tex2coord u="{u}" v="{v}"/>' for u, v in corners)
        + "</m:texture2dgroup>"
    )


class PropertyTest(PackageTest):
    def test_corners_that_share_a_vertex_keep_their_own_colours(self):
        mesh = squares(0, first='pid="2" p1="0" p2="1" p3="0"', second='pid="2" p1="1"')
        self.read(package(model(COLORS + an_object(1, mesh))))
        self.assert_colors({(0.755, 0.255): (128, 0, 128), (0.1, 0.2): BLUE})

    def test_a_composite_mixes_its_materials(self):
        mixed = (
            '<m:compositematerials id="4" matid="3" matindices="1 0">'
            '<m:composite values="0.3 0.1"/><m:composite values="0 0"/></m:compositematerials>'
        )
        mesh = squares(0, first="", second='p1="1"')
        self.read(package(model(BASES + mixed + an_object(1, mesh, 'pid="4" pindex="0"'))))
        self.assert_colors({0: (64, 191, 0), (0.2, 0.8): (128, 128, 0)})

    def test_tile_styles(self):
        # A texture's alpha means nothing outside a multiproperty.
        image = {"t.png": png([(*RED, 255), (*BLUE, 0)])}
        for style, beyond in {
            "wrap": (RED, BLUE),
            "mirror": (BLUE, RED),
            "clamp": (BLUE, BLUE),
            "none": (GREEN, GREEN),
        }.items():
            with self.subTest(style):
                mapped = texture(9, "/t.png", f'tilestyleu="{style}"', right=2)
                shape = an_object(1, squares(0, **MAPPED), 'pid="3" pindex="1"')
                self.read(package(model(BASES + mapped + shape), image))
                places = [(x, 0.5) for x in (0.12, 0.37, 0.62, 0.87)]
                self.assert_colors(dict(zip(places, (RED, BLUE, *beyond))))

    def test_layers_blend_in_linear_light(self):
        images = {
            "a.png": png([(*GREEN, 0), (*GREEN, 128)]),
            "b.png": png([(255, 255, 255, 255)], [(0, 255, 255, 255)]),
        }
        multis = "".join(f'<m:multi pindices="0 {i} {i}"/>' for i in range(4))
        layers = f'<m:multiproperties id="9" pids="2 5 6" blendmethods="mix multiply">{multis}'
        resources = COLORS + texture(5, "/a.png") + texture(6, "/b.png") + layers
        resources += "</m:multiproperties>" + an_object(1, squares(0, **MAPPED))
        self.read(package(model(resources), images))
        self.assert_colors(
            {(0.2, 0.8): RED, (0.8, 0.8): (187, 188, 0), (0.2, 0.2): (0, 0, 0)},
        )

    def test_a_colour_is_laid_over_a_material(self):
        multi = '<m:multi pindices="1 1"/>'
        layers = f'<m:multiproperties id="9" pids="3 2">{multi}</m:multiproperties>'
        self.read(package(model(COLORS + BASES + layers + an_object(1, squares(0), 'pid="9"'))))
        self.assert_colors({0: (0, 187, 188)})

    def test_a_missing_texture_is_a_warning(self):
        root = model(texture(9, "/t.png") + an_object(1, squares(0, **MAPPED)))
        self.read(package(root), "lacks the texture /t.png")
        self.assert_colors({0: GREY})


class SlicerTest(PackageTest):
    def test_prusaslicer(self):
        volumes = [
            settings(name="body", volume_type="ModelPart", extruder=0),
            settings(name="dense", modifier=1, volume_type="ParameterModifier"),
            settings(name="label", volume_type="ModelPart", extruder=3),
            settings(name="hole", volume_type="NegativeVolume"),
        ]
        listed = "".join(
            f'<volume firstid="{2 * i}" lastid="{2 * i + 1}">{volume}</volume>'
            for i, volume in enumerate(volumes)
        )
        others = {
            "Metadata/Slic3r_PE_model.config": "<config>%s</config>"
            % an_object(1, settings(name="Sign", extruder=2) + listed),
            "Metadata/Slic3r_PE.config": '; extruder_colour = "";#00FF00;""\n'
            "; filament_colour = #FF0000;#111111;#0000FF\n; next = #222222\n",
        }
        # A second copy of an object is another object, with the first as its component.
        resources = an_object(1, squares(0, 1, 2, 3)) + an_object(2, components((1,)))
        root = model(resources, place("item", 1) + place("item", 2, 4))
        info = self.read(package(root, others))
        self.assert_parts(info, *["Sign/body", "Sign/label"] * 2, *["Sign/hole"] * 2)
        self.assert_colors({0: GREEN, 1: BACKGROUND, 2: BLUE, 3: GHOST, 4: GREEN, 6: BLUE})

    def bambu(self, meshes, objects, listed, build):
        return package(
            model(objects, build),
            {
                "3D/Objects/a.model": model(meshes, ""),
                "Metadata/model_settings.config": f"<config>{listed}</config>",
                "Metadata/project_settings.config": '{"default_filament_colour": ["#111111"],\n'
                '"filament_colour": [\n  "#FF0000",\n  "#00FF00FF",\n  "#0000FF"\n]}',
            },
        )

    def test_bambu_studio_and_orcaslicer(self):
        def part(number, subtype, **values):
            return f'<part id="{number}" subtype="{subtype}">{settings(**values)}</part>'

        there = 'p:path="/3D/Objects/a.model"'
        meshes = an_object(1, squares(0)) + an_object(2, squares(0), 'type="other"')
        objects = an_object(3, components((1, 0, there), (2, 1, there), (1, 2, there)))
        objects += an_object(4, components((1, 0, there)))
        listed = an_object(
            3,
            settings(name="Sign", extruder=2)
            + part(1, "normal_part", name="body")
            + part(2, "support_blocker", name="blocker")
            + part(1, "normal_part", name="label", extruder=3),
        ) + an_object(4, settings(name="Peg") + part(1, "normal_part", name="peg.stl"))
        build = place("item", 3) + place("item", 4, 4)
        info = self.read(self.bambu(meshes, objects, listed, build))
        self.assert_parts(info, "Sign/body", "Sign/label", "Peg")
        self.assert_colors({0: GREEN, 1: BACKGROUND, 2: BLUE, 4: RED})

    def test_painted_triangles(self):
        whole = squares(0, first='paint_color="8"', second='slic3rpe:mmu_segmentation="0C"')
        self.read(self.bambu("", an_object(1, whole), "", place("item", 1)))
        self.assert_colors({0: GREEN, (0.2, 0.8): BLUE})

    def test_split_triangles_show_every_piece(self):
        # The digits are read backward. The triangle's corners are (0, 0), (1, 0) and (1, 1).
        for code, expected in {
            "480C2": {(0.9, 0.6): BLUE, (0.6, 0.2): GREEN, (0.3, 0.1): RED},
            "0C85": {(0.3, 0.1): GREEN, (0.9, 0.7): BLUE},  # Halved from its second corner.
            "00083": {(0.7, 0.3): GREEN, (0.3, 0.1): RED, (0.9, 0.1): RED, (0.9, 0.7): RED},
        }.items():
            with self.subTest(code):
                split = squares(0, first=f'paint_color="{code}"', second="")
                self.read(self.bambu("", an_object(1, split), "", place("item", 1)))
                self.assert_colors(expected | {(0.2, 0.8): RED})

    def test_paint_leaves_the_solid_as_it_is(self):
        self.read(self.bambu("", an_object(1, cube('paint_color="44483"')), "", place("item", 1)))
        report = self.check()
        self.assertEqual((report["watertight"], report["volume"]), (True, 1))

    def test_a_negative_part_is_seen_and_never_measured(self):
        meshes = an_object(1, cube()) + an_object(2, cube(low=0.25, high=2))
        listed = '<part id="1" subtype="normal_part"/><part id="2" subtype="negative_part"/>'
        boolean = '<booleanshape objectid="1" operation="difference"><boolean objectid="2"/>'
        for content, config in [
            (components((1,), (2,)), an_object(3, listed)),
            (boolean + "</booleanshape>", ""),
        ]:
            objects = meshes + an_object(3, content)
            info = self.read(self.bambu("", objects, config, place("item", 3)))
            self.assertEqual(info["bounds"], [[0, 0, 0], [1, 1, 1]])
            self.assertEqual(info["parts"][1]["name"], "object 2/negative part")
            seen = self.picture("a.3mf", "--only", "#2", "--size", "9x9", "--background", "ff00ff")
            self.assertNotEqual(tuple(seen[4, 4, :3]), BACKGROUND)
            report = self.check("--min-wall", "0.5")
            self.assertEqual((report["volume"], report["area"], report["components"]), (None, 6, 1))

    def test_negative_parts_alone_have_nothing_to_measure(self):
        objects = an_object(1, cube()) + an_object(2, components((1,)))
        listed = an_object(2, '<part id="1" subtype="negative_part"/>')
        self.read(self.bambu("", objects, listed, place("item", 2)))
        self.write("b.3mf", package(PLAIN))
        self.tumble("a.3mf", "--check", "--min-wall", "1", "--max-overhang", "45", status=3)
        for first, second, cause in [("a", "b", "model has only"), ("b", "a", "with has only")]:
            done = self.tumble(f"{first}.3mf", "--check", "--compare", f"{second}.3mf", status=2)
            self.assertIn(cause, done.stderr)

    def test_the_first_plate_is_framed(self):
        def plate(number, instance):
            described = settings(object_id=number, instance_id=instance)
            return f"<plate><model_instance>{described}</model_instance></plate>"

        tile = an_object(1, squares(0))
        build = place("item", 1, 400) + place("item", 1, 100)
        places = [{"position_x": x, "position_y": 0} for x in (0, 300)]
        beds = {"config_containers": [{"beds": places}]}
        for others in [
            {"Metadata/model_settings.config": f"<config>{plate(1, 1)}{plate(1, 0)}</config>"},
            {"Metadata/Slic3r_PE.config": "; bed_shape = 0x0,250x0,250x210,0x210\n"},
            {"Metadata/PrusaSlicer3_project.json": json.dumps(beds)},
        ]:
            with self.subTest(others):
                info = self.read(package(model(tile, build), others))
                self.assertEqual(info["bounds"], [[100, 0, 0], [401, 1, 0]])
                self.assertAlmostEqual(self.framed_x(), 100.5)
                self.assertAlmostEqual(self.framed_x("--hide", "#2"), 400.5)

    def test_prusaslicer_3(self):
        names = ["body", "label", "blocker"]
        resources = an_object(1, squares(0)) + "".join(
            an_object(i + 2, components((1,)), f'name="{name}"') for i, name in enumerate(names)
        )
        resources += an_object(5, components((2, 0), (3, 1), (4, 2)), 'name="Sign"')
        volumes = [
            {"id": 2, "type": "ModelPart"},
            {"id": 3, "type": "ModelPart", "volume_settings": {"extruder": 1}},
            {"id": 4, "type": "SupportBlocker"},
        ]
        colors = {"project_settings": {"extruder_colour": ["#FF0000", "#00FF00", "#0000FF"]}}
        project = {
            "objects": [{"id": 5, "object_settings": {"extruder": 2}, "volumes": volumes}],
            "config_containers": [{"configuration": colors}],
        }
        paints = [{"id": 3, "mmSegmentationFacets": [{"triangle": 1, "dividing": "0C"}]}]
        others = {
            "Metadata/PrusaSlicer3_project.json": json.dumps(project),
            "Metadata/Slic3r_facets_annotation.json": json.dumps(paints),
        }
        info = self.read(package(model(resources, place("item", 5)), others))
        self.assert_parts(info, "Sign/body", "Sign/label")
        self.assert_colors({0: GREEN, (0.2, 0.8): GREEN, 1: RED, (1.2, 0.8): BLUE, 2: BACKGROUND})

    def test_cura(self):
        def setting(name, value):
            return f'<metadatagroup><metadata name="cura:{name}">{value}</metadata></metadatagroup>'

        resources = (
            an_object(1, setting("extruder_nr", 1) + squares(0), 'name="peg.stl"')
            + an_object(2, setting("anti_overhang_mesh", "True") + squares(1), 'name="Eraser"')
            + an_object(3, setting("infill_mesh", "False") + squares(2), 'name="base.stl"')
        )
        others = {}
        for position, color in enumerate(["#ff0000", "#0000ff"]):
            others[f"Cura/e{position}.extruder.cfg"] = (
                f"[metadata]\nposition = {position}\n\n[containers]\n3 = normal\n"
                f"4 = pla{position}_printer_0.4\n"
            )
            others[f"Cura/pla{position}.xml.fdm_material"] = f"<color_code>{color}</color_code>"
        root = model(resources, "".join(place("item", i) for i in (1, 2, 3)))
        self.assert_parts(self.read(package(root, others)), "peg.stl", "base.stl")
        self.assert_colors({0: BLUE, 1: BACKGROUND, 2: RED})

    def test_damaged_settings_do_not_hide_the_model(self):
        others = {"Metadata/model_settings.config": "<config><object"}
        self.assertEqual(self.read(package(PLAIN, others), "may be wrong")["triangles"], 2)
