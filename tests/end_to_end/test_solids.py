"""--up auto, and the checks of a solid that is to be made: in the report, and painted."""

import json
import os
import shutil
import zipfile
from threading import Thread

import numpy as np
from harness import CUBE, TumbleTest, environment, needs
from shapes import box, obj, sphere, stl

INVERTED, OVERHANG, THIN = (0x9B, 0x5D, 0xE5), (0xFF, 0x9F, 0x1C), (0x00, 0xC8, 0xE0)
SMALL = ("--size", "96x64", "--aa", "off")
# 20 pixels a unit. The picture is too narrow for a legend.
FLAT = ("--ortho-height", 8, "--size", "160x160", "--shading", "unlit", "--aa", "off")
TOWER = box((-1, -2, 0), (1, 2, 7))


class Up(TumbleTest):
    def setUp(self):
        super().setUp()
        self.write("tower.stl", stl(TOWER))

    def assert_up(self, axis, *arguments):
        other = "y" if axis == "z" else "z"
        picture = self.picture(*arguments, *SMALL)
        np.testing.assert_array_equal(picture, self.picture(*arguments, *SMALL, "--up", axis))
        self.assertTrue((picture != self.picture(*arguments, *SMALL, "--up", other)).any())

    def test_a_format_or_a_footing_gives_the_axis(self):
        self.write("standing.obj", obj(a=TOWER))
        self.write("corner.obj", obj(a=box(high=(1, 2, 3))))
        for name, axis in ("tower.stl", "z"), ("standing.obj", "z"), ("corner.obj", "y"):
            with self.subTest(name):
                self.assert_up(axis, name)
                self.assertEqual(self.info(name, "--up", "x")["up"], axis)
                self.assertRegex(self.tumble(name, "--info").stdout, f"\nup +{axis}\n")
        self.assertIsNone(self.info("tower.stl")["unit"])

    def test_a_given_view_keeps_the_model_s_own(self):
        views = ["--eye 9,9,9", "--azimuth 35", "--elevation 0", "--view front", "--view quad"]
        for view in map(str.split, [*views, "--roll 0", "--rotate 0,0,0"]):
            with self.subTest(view):
                self.assert_up("z", "tower.stl", *view)
                self.assert_up("y", "tower.stl", *view, "--up", "y")
                self.assert_up("z", "tower.stl", "--up", "x", *view, "--up", "auto")
        self.assert_up("z", "tower.stl", "--target", "0,0,1", "--ortho", "--scale", 2)

    def test_each_model_of_a_folder_has_its_own(self):
        shutil.copy(CUBE, self.folder / "z.obj")
        self.tumble(".", *SMALL, "--threads", 1, "--output-dir", "out")
        for name in "tower.stl", "z.obj":
            self.picture(name, *SMALL)
            alone = (self.folder / "picture.png").read_bytes()
            self.assertEqual((self.folder / f"out/{name}.png").read_bytes(), alone)


@needs("3mf")
class Units(TumbleTest):
    def write_tetrahedron(self, unit):
        corners = [(0, 0, 0), (6, 0, 0), (0, 6, 0), (0, 0, 6)]
        faces = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
        vertices = "".join('<vertex x="%d" y="%d" z="%d"/>' % corner for corner in corners)
        triangles = "".join('<triangle v1="%d" v2="%d" v3="%d"/>' % face for face in faces)
        with zipfile.ZipFile(self.folder / "a.3mf", "w") as package:
            package.writestr(
                "3D/3dmodel.model",
                f'<model unit="{unit}" '
                'xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02">'
                f'<resources><object id="1"><mesh><vertices>{vertices}</vertices>'
                f"<triangles>{triangles}</triangles></mesh></object></resources>"
                '<build><item objectid="1"/></build></model>',
            )

    def test_the_reports_name_the_unit_until_the_model_is_scaled(self):
        self.write_tetrahedron("inch")
        self.assertEqual(self.info("a.3mf", "--translate", "1,2,3")["unit"], "inch")
        self.assertIsNone(self.info("a.3mf", "--scale", 25.4)["unit"])
        text = self.tumble("a.3mf", "--info", "--check").stdout
        self.assertRegex(text, r"size +6 x 6 x 6 in\n")
        self.assertRegex(text, r"volume +36 in\^3\n")

    @needs("terminal")
    def test_the_grid_the_ruler_and_the_legend_name_it_in_any_terminal(self):
        self.write_tetrahedron("micron")
        flags = ("--print=ascii", "--size", "100x40", "--grid", "--defects")
        for locale, micron, cubed in ("C.UTF-8", "µm", "³"), ("C", "um", r"\^3"):
            env = environment(LC_ALL=locale)
            text = self.tumble("a.3mf", *flags, "--measure", "0,0,0:6,0,0", env=env).stdout
            for words in r"Grid [\d.]+ ", r"Length +6.0000 ", r"Size +6 . 6 . 6 ":
                self.assertRegex(text, words + micron)
            self.assertRegex(text, f"Volume +36 {micron}{cubed}")


class Checks(TumbleTest):
    def check(self, *arguments, status):
        return json.loads(self.tumble(*arguments, "--check", "--json", status=status).stdout)

    def painted_areas(self, *arguments):
        """How much of each colour shows, in the scene's square units."""
        picture = self.picture(*arguments, *FLAT)[..., :3]
        areas = {c: (picture == c).all(axis=2).sum() / 400 for c in (INVERTED, OVERHANG, THIN)}
        return {color: area for color, area in areas.items() if area}

    def test_the_tolerance_closes_cracks_that_are_narrower(self):
        vertices, faces = box()
        lid = ([np.add(vertices[i], (0, 1e-12, 0)) for i in faces[3]], [(0, 1, 2, 3)])
        self.write("a.obj", obj(a=(vertices, faces[:3] + faces[4:]), lid=lid))
        self.assertTrue(self.check("a.obj", status=0)["watertight"])
        for exact in 0, 1e-13:
            self.assertEqual(self.check("a.obj", "--tolerance", exact, status=3)["holes"], 2)
        drawn = [self.picture("a.obj", "--defects", *FLAT, *t) for t in ([], ["--tolerance", 0])]
        self.assertEqual([(p[..., :3] == (255, 75, 31)).all(axis=2).any() for p in drawn], [0, 1])

    def test_an_inverted_piece_is_counted_and_painted(self):
        vertices, faces = box((2, 0, 0), (4, 1, 1))
        self.write("a.obj", obj(sound=box(), wrong=(vertices, [face[::-1] for face in faces])))
        self.assertEqual(self.check("a.obj", status=3)["inverted_components"], 1)
        drawn = ("a.obj", "--defects", "--view", "front")
        self.assertEqual(self.painted_areas(*drawn), {INVERTED: 2})
        self.assertEqual(self.painted_areas(*drawn, "--hide", "wrong"), {})

    def test_overhangs_go_by_the_up_axis_and_spare_the_bed(self):
        self.write("a.stl", stl(box(), box((2, 0, 1), (5, 2, 2))))
        self.assertNotIn("overhang_area", self.check("a.stl", status=0))
        for flags, area, status in [((), 6, 3), (("--up", "y"), 0, 0), (("--up", "-z"), 1, 3)]:
            report = self.check("a.stl", "--max-overhang", 45, *flags, status=status)
            self.assertAlmostEqual(report["overhang_area"], area)
        self.assertEqual(self.check("a.stl", "--max-overhang", 90, status=0)["overhang_area"], 0)
        drawn = ("a.stl", "--max-overhang", 45, "--up", "auto", "--view")
        self.assertEqual(self.painted_areas(*drawn, "bottom"), {OVERHANG: 6})
        self.assertEqual(self.painted_areas(*drawn, "top"), {})

    def test_thin_walls_are_measured_and_painted(self):
        self.write("a.obj", obj(block=box(), sheet=box((2, 0, 0), (5, 2, 0.25))))
        self.assertEqual(self.check("a.obj", "--min-wall", 0.2, status=0)["thin_area"], 0)
        self.assertAlmostEqual(self.check("a.obj", "--min-wall", 0.3, status=3)["thin_area"], 12)
        text = self.tumble("a.obj", "--check", "--min-wall", 0.3, status=3).stdout
        self.assertRegex(text, r"thin area +12\n")
        painted = self.painted_areas("a.obj", "--min-wall", 0.3, "--view", "front")
        self.assertEqual(painted, {THIN: 6})

    def test_a_deviation_is_no_defect_and_follows_the_transform(self):
        self.write("a.obj", obj(a=box((-1, -1, -1), (1, 1, 1))))
        report = self.check("a.obj", "--compare", CUBE, status=0)
        self.assertEqual(report["deviation"], {"max": 0, "reverse_max": 0, "mean": 0})
        report = self.check("a.obj", "--compare", CUBE, "--translate", "0.5,0,0", status=0)
        self.assertEqual(report["deviation"], {"max": 0.5, "reverse_max": 0.5, "mean": 0.25})

    def test_a_deviation_is_red_outside_and_blue_inside(self):
        self.write("ball.obj", obj(a=sphere(radius=3)))
        moved = ("ball.obj", "--compare", "ball.obj", "--translate", "0.3,0,0", "--view", "front")
        row = self.picture(*moved, *FLAT)[80, :, :3]
        inside, outside = row[[25, 135]]
        self.assertGreater(inside[2] - inside[0], 80)
        self.assertGreater(outside[0] - outside[2], 80)
        self.assertLess(np.ptp(row[70:90], axis=1).min(), 20)

    def test_a_change_is_painted_only_where_it_is_and_what_went_is_a_veil(self):
        wall = box((-3, -3, -1), (3, 3, 0))
        self.write("new.obj", obj(a=wall))
        left, right = box((-3, -3, -1), (1, 3, 0)), box((2, -3, -1), (3, 3, 0))
        self.write("old.obj", obj(a=left, b=right, c=box((-2, -1, 0), (-1, 1, 0.5))))
        row = self.picture("new.obj", "--compare", "old.obj", "--view", "front", *FLAT)[80, :, :3]
        redness = row[:, 0] - row[:, 2]
        for x, sign in (-2.5, 0), (-1.5, -1), (0, 0), (0.9, 0), (1.5, 1), (2.1, 0):
            self.assertEqual(np.sign(int(redness[round(80 + 20 * x)] / 40)), sign, x)
        self.assertFalse(redness[65:98].any())

    def test_what_was_removed_is_framed_too(self):
        self.write("old.obj", obj(a=box((-1, -1, -1), (1, 1, 1)), b=box((5, -1, -1), (7, 1, 1))))
        flags = ("--compare", "old.obj", "--view", "front", "--background", "000000")
        row = self.picture(CUBE, *flags, *SMALL)[32]
        self.assertGreater((row[:, 2] - row[:, 0] > 60).sum(), 12)
        self.assertFalse(row[-1, :3].any())

    def test_a_deviation_either_way_past_the_limit_is_a_defect(self):
        self.write("a.xyz", "0 0 0\n1 0 0\n")
        self.write("b.xyz", "0 0 0\n1 0 0\n1 2 0\n")
        for limit, status in (1.9, 3), (2, 0):
            for pair in ("a.xyz", "b.xyz"), ("b.xyz", "a.xyz"):
                flags = (pair[0], "--compare", pair[1], "--max-deviation", limit)
                self.tumble(*flags, "--check", status=status)
                said = self.tumble(*flags, "-o", "a.png", "--size", "32x32", status=status).stdout
                self.assertIn("differ by more" if status else "agree to within", said)
        self.assertIn("--compare", self.tumble(CUBE, "--max-deviation", 1, status=2).stderr)

    def test_an_empty_side_is_all_added_or_all_removed(self):
        sides = (CUBE, "/dev/null")
        for pair, key, sign in (sides, "max", 1), (sides[::-1], "reverse_max", -1):
            flags = (pair[0], "--compare", pair[1])
            self.assertIsNone(self.check(*flags, status=0)["deviation"][key])
            self.tumble(*flags, "--max-deviation", 1e9, status=3)
            red, _, blue = self.picture(*flags, "--view", "front", *FLAT)[80, 80, :3]
            self.assertGreater(sign * (red - blue), 150)
        self.assertEqual(self.check("/dev/null", CUBE, status=0)["volume"], 8)
        self.tumble("/dev/null", "--check", status=1)

    def test_either_side_may_be_standard_input_or_a_pipe(self):
        text = obj(a=box((-1, -1, -1), (1, 1, 2)))
        os.mkfifo(self.folder / "pipe")
        for pair in ("-", CUBE), (CUBE, "-"), ("/dev/stdin", CUBE), ("-", "pipe"):
            if "pipe" in pair:
                Thread(target=self.write, args=("pipe", CUBE.read_text()), daemon=True).start()
            flags = (pair[0], "--compare", pair[1], "--check", "--json")
            report = json.loads(self.tumble(*flags, stdin=None, input=text).stdout)
            self.assertEqual(report["volume"], 8 if pair[0] == CUBE else 12)
            self.assertAlmostEqual(report["deviation"]["max"], 1)
        self.assertIn("-: ", self.tumble("-", "--info", stdin=None, input="", status=1).stderr)

    def test_a_pipe_is_known_by_its_content(self):
        off = "# a comment\nOFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"
        pcd = "VERSION .7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS 1\nDATA ascii\n1 2 3\n"
        for text, key in (off, "triangles"), (pcd, "points"), ("1 2 3\n", "points"):
            done = self.tumble("-", "--info", "--json", stdin=None, input=text)
            self.assertEqual(json.loads(done.stdout)[key], 1)

    def test_a_reference_must_exist_and_is_never_overwritten(self):
        done = self.tumble(CUBE, "--check", "--compare", "absent.obj", status=1)
        self.assertIn("absent.obj: ", done.stderr)
        self.write("design", CUBE.read_text())
        done = self.tumble(CUBE, "--compare", "design", "--output", "design", status=1)
        self.assertIn("is an input", done.stderr)

    def test_limits_out_of_range_are_wrong_usage(self):
        wrong = {"--tolerance": "-1 nan", "--max-overhang": "-1 91 steep", "--min-wall": "0 -2 1,2"}
        for flag, values in wrong.items():
            for value in values.split():
                self.assertIn(flag, self.tumble(CUBE, "--check", flag, value, status=2).stderr)
