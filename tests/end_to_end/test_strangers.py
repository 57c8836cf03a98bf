"""Models from strangers: what they may read, and the archives that they come in."""

import io
import json
import os
import zipfile
import zlib

import numpy as np
from PIL import Image

from harness import environment, needs
from squares import FormatTest

RED, GREY = (255, 0, 0), (204, 204, 204)
SQUARE = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1 4/1\n"
VIEW = "--size 8x8 --view front --shading unlit --aa off".split()


def red_png():
    file = io.BytesIO()
    Image.new("RGB", (2, 2), RED).save(file, "PNG")
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


class StrangerTest(FormatTest):
    def color(self, *arguments):
        return tuple(self.picture(*arguments, *VIEW)[4, 4, :3])


class Confine(StrangerTest):
    def reads(self, name, *flags, model="pack/meshes/a.obj", **options):
        self.write(model, f"newmtl a\nmap_Kd {name}\n" + SQUARE)
        report = self.tumble(model, "--info", "--json", *flags, **options).stdout
        return bool(json.loads(report)["textures"])

    def test_a_texture_outside_counts_as_missing(self):
        secret = self.write("in-secret/x.png", red_png())
        self.write("in/a.obj", "mtllib a.mtl\n" + SQUARE)
        os.symlink(secret, self.folder / "in/link.png")
        os.symlink(secret.parent, self.folder / "in/through")
        for name in secret, "../in-secret/x.png", "link.png", "LINK.png", "through/x.png":
            with self.subTest(name):
                self.write("in/a.mtl", f"newmtl a\nmap_Kd {name}\n")
                self.assertEqual(self.color("in/a.obj"), GREY)
                self.assertEqual(self.color("in/a.obj", "--confine", "."), RED)
                for confine in "in", "in/", "in/a.obj":
                    self.assertEqual(self.color("in/a.obj", "--confine", confine), GREY)
                self.assertIn("--confine DIR", self.tumble("in/a.obj", "--info").stderr)

    def test_images_may_be_in_the_usual_folders_beside_the_model_s(self):
        for number, folder in enumerate(["Textures", "texture", "TEX", "maps", "materials/a"]):
            self.write(f"pack/{folder}/{number}.png", red_png())
            self.assertTrue(self.reads(f"../{folder}/{number}.png"))
            self.assertFalse(self.reads(f"../{folder}/{number}.png", "--confine", "pack/meshes"))
        for place in "pack/x.png", "pack/images/x.png", "pack/maps2/x.png", "maps/x.png":
            self.assertFalse(self.reads(self.write(place, red_png())), place)
        os.symlink("../maps", self.folder / "pack/tex")
        self.assertFalse(self.reads("../tex/x.png"))

    def test_the_home_and_the_temporary_folder_lend_no_images(self):
        self.write("pack/textures/x.png", red_png())
        for variable in "HOME", "TMPDIR":
            communal = environment(**{variable: str(self.folder / "pack")})
            self.assertFalse(self.reads("x.png", env=communal), variable)

    def test_a_model_that_is_a_link_has_both_folders(self):
        self.write("store/a.obj", "mtllib a.mtl\n" + SQUARE)
        self.write("store/a.mtl", "newmtl a\nmap_Kd x.png\n")
        self.write("view/x.png", red_png())
        os.symlink("../store/a.obj", self.folder / "view/a.obj")
        self.assertEqual(self.color("view/a.obj"), RED)

    def test_nothing_shows_whether_a_forbidden_file_exists(self):
        self.write("in/" + "d/" * 9 + "x.png", red_png())
        names = ["../secret/x.png", "../secret", "../SECRET/x.jpg"]
        names.append("../secret/../in/" + "d/" * 9 + "x.png")
        library = "".join(f"newmtl m{i}\nmap_Kd {name}\n" for i, name in enumerate(names))
        faces = "".join(SQUARE.replace("usemtl a", f"usemtl m{i}") for i in range(len(names)))
        self.write("in/a.obj", "mtllib ../secret/a.mtl\n" + library + faces)
        before = self.tumble("in/a.obj", "--info")
        self.write("secret/x.png", red_png())
        self.write("secret/a.mtl", "")
        after = self.tumble("in/a.obj", "--info")
        self.assertEqual((before.stdout, before.stderr), (after.stdout, after.stderr))

    def test_a_whole_path_or_a_link_may_lead_inside(self):
        inside = self.write("maps/x.png", red_png())
        os.symlink("maps", self.folder / "link")
        for name in inside, "link/x.png":
            self.write("a.obj", f"newmtl a\nmap_Kd {name}\n" + SQUARE)
            self.assertEqual(self.color("a.obj", "--confine", "link"), RED)

    def test_a_library_and_a_buffer_are_confined_too(self):
        self.write("materials/a.mtl", "newmtl a\nKd 1 0 0\n")
        self.write("in/a.obj", "mtllib ../materials/a.mtl\n" + SQUARE)
        self.assertEqual(self.color("in/a.obj"), GREY)
        self.assertEqual(self.color("in/a.obj", "--confine", "."), RED)
        self.write("maps/secret", np.eye(3, dtype="f4").tobytes())
        gltf = {
            "asset": {"version": "2.0"},
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
            "bufferViews": [{"buffer": 0, "byteLength": 36}],
            "buffers": [{"byteLength": 36, "uri": "../maps/secret"}],
        }
        self.write("in/a.gltf", json.dumps(gltf))
        self.assertEqual(self.info("in/a.gltf", "--confine", ".")["triangles"], 1)
        self.assertIn("--confine DIR", self.tumble("in/a.gltf", "--info", status=1).stderr)

    def test_a_confine_that_is_not_there_is_an_error(self):
        self.write("a.obj", SQUARE)
        said = self.tumble("a.obj", "--info", "--confine", "nowhere", status=2).stderr
        self.assertIn("confine", said)


@needs("3mf")
class Archives(StrangerTest):
    MODEL = {"a.obj": "mtllib a.mtl\n" + SQUARE, "a.mtl": "newmtl a\nmap_Kd C:\\art\\X.png\n"}

    def test_a_model_finds_its_textures_as_on_disk(self):
        textures = {"textures/x.png": red_png()}
        layouts = [
            self.MODEL | textures | {"__MACOSX/._a.obj": "x" * 999},
            {f"ship\\source\\{name}": text for name, text in self.MODEL.items()}
            | {"ship\\textures\\x.png": red_png()},
            {"source/ship.zip": zipped(self.MODEL)} | textures,
        ]
        for files in layouts:
            self.write("a.zip", zipped(files))
            self.assertEqual(self.tumble("a.zip", "--info").stderr, "")
            self.assertEqual(self.color("a.zip"), RED)
        self.assertEqual(sorted(os.listdir(self.folder)), ["a.zip", "picture.png"])

    def test_each_of_many_textures_is_found(self):
        numbers = range(12000)
        files = {f"Maps/{i % 7}/T{i}.png": red_png() for i in numbers}
        files["a.mtl"] = "".join(f"newmtl {i}\nmap_Kd C:/maps/{i % 7}/t{i}.png\n" for i in numbers)
        faces = "".join(f"usemtl {i}\nf 1/1 2/1 3/1\n" for i in numbers)
        files["a.obj"] = "mtllib a.mtl\n" + SQUARE + faces
        self.write("a.zip", zipped(files))
        self.assertEqual(len(self.info("a.zip")["textures"]), len(numbers))

    def test_it_reads_nothing_on_disk(self):
        outside = self.write("x.png", red_png())
        for name in outside, "../x.png":
            self.write("a.zip", zipped(self.MODEL | {"a.mtl": f"newmtl a\nmap_Kd {name}\n"}))
            self.assertEqual(self.color("a.zip"), GREY)

    def test_of_several_models_one_is_named_and_shown(self):
        self.write("a.zip", zipped({"a.stl": "solid" * 99, "b.obj": SQUARE}))
        self.assertIn("holds 2 models; only b.obj", self.tumble("a.zip", "--info").stderr)

    def test_what_cannot_be_opened_is_refused_with_its_cause(self):
        bomb = self.MODEL | {"x.png": bytes(60 << 20)}
        for content, cause in [
            (zipped({"readme.txt": "x"}), "no model"),
            (zipped({"a.zip": zipped({"b.zip": zipped(self.MODEL)})}), "no model"),
            (zipped(self.MODEL)[:-30], "cut short"),
            (zipped(bomb), "limit"),
            (zipped({"a.zip": zipped(bomb)}), "limit"),
        ]:
            self.write("a.zip", content)
            self.assertIn(cause, self.tumble("a.zip", "--info", status=1).stderr)


class Habits(StrangerTest):
    def test_meshlab_s_placeholder_is_the_model_s_name(self):
        self.write("scan_A.png", red_png())
        header = "ply\nformat ascii 1.0\ncomment TextureFile <this>_A.png\nelement vertex 3\n"
        header += "".join(f"property float {name}\n" for name in "xyzuv")
        header += "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
        self.write("scan.ply", header + "-1 -1 0 0 0\n1 -1 0 0 0\n1 9 0 0 0\n3 0 1 2\n")
        self.assertEqual([t["width"] for t in self.info("scan.ply")["textures"]], [2])

    def test_geometry_ends_a_material_inside_an_obj(self):
        self.write("a.obj", "newmtl a\n\nKd 1 0 0\nNs x\n" + SQUARE + "Kd 0 1 0\n")
        self.assertEqual(self.color("a.obj"), RED)
        said = self.tumble("a.obj", "--info").stderr
        self.assertRegex(said, "a.obj:12: 'Kd 0 1 0' is not an OBJ")
        self.assertRegex(said, "a.obj:4: 'Ns x'")

    def test_a_library_is_shown_solid_only_if_all_of_it_is_invisible(self):
        self.write("a.obj", "newmtl a\nKd 1 0 0\nd 0\n" + SQUARE)
        self.assertIn("d 0", self.tumble("a.obj", "--info").stderr)
        self.write("a.obj", "newmtl b\nnewmtl a\nKd 1 0 0\nd 0\n" + SQUARE)
        self.assertEqual(self.color("a.obj", "--background", "0000ff"), (0, 0, 255))


@needs("3mf")
class Packs(StrangerTest):
    def test_a_model_unpacks_only_the_files_that_it_names(self):
        triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
        files = {"plain.obj": triangle, "needy.obj": "mtllib big.mtl\n" + triangle}
        whole, library = zipped(files | {"big.mtl": "newmtl a"}), zlib.crc32(b"newmtl a")
        self.write("kit.zip", whole.replace(library.to_bytes(4, "little"), bytes(4)))
        self.assertEqual(self.tumble("kit.zip/plain.obj", "--info").stderr, "")
        self.assertRegex(self.tumble("kit.zip/needy.obj", "--info").stderr, "big.mtl.*unreadable")
