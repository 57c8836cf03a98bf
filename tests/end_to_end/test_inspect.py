"""--check, --defects, --section and --measure, on shapes with known answers."""

import json
import math
import unittest

import numpy as np
from harness import CUBE, TumbleTest, needs

CLEAN = {
    "boundary_edges": 0,
    "holes": 0,
    "non_manifold_edges": 0,
    "flipped_edges": 0,
    "degenerate_faces": 0,
    "duplicate_faces": 0,
    "intersecting_faces": 0,
    "components": 1,
    "inverted_components": 0,
    "partial": False,
    "watertight": True,
}
BOUNDARY, NON_MANIFOLD, FLIPPED = (255, 75, 31), (255, 95, 210), (255, 213, 0)
DEGENERATE, DUPLICATE, RULER = (0, 210, 150), (46, 168, 255), (255, 210, 63)

# 400 pixels for 10 units, looking down the z axis at the origin.
FACE_ON = ("--view", "front", "--ortho-height", 10, "--target", "0,0,0", "--size", "400x400")
FLAT = ("--shading", "unlit", "--aa", "off", "--background", "000000")


def tube(sides=64):
    """Vertices and triangles: radii 2 and 3 about the z axis, from z = -1 to 1."""
    profile = [(2, -1), (3, -1), (3, 1), (2, 1)]
    angles = [2 * math.pi * i / sides for i in range(sides)]
    vertices = [(r * math.cos(a), r * math.sin(a), z) for a in angles for r, z in profile]
    faces = []
    for i in range(sides):
        here, there = 4 * i, 4 * ((i + 1) % sides)
        for k in range(4):
            a, b, c, d = here + k, there + k, there + (k + 1) % 4, here + (k + 1) % 4
            faces += [(a, b, c), (a, c, d)]
    return vertices, faces


def obj(vertices, faces):
    lines = [f"v {x!r} {y!r} {z!r}" for x, y, z in vertices]
    return "\n".join(lines + [f"f {a + 1} {b + 1} {c + 1}" for a, b, c in faces]) + "\n"


def box(low, high, name=None):
    """OBJ text that can be joined to more of the same."""
    corners = [[(low, high)[i >> k & 1][k] for k in range(3)] for i in range(8)]
    sides = ["8 6 5 7", "4 3 1 2", "8 7 3 4", "6 2 1 5", "8 4 2 6", "7 5 1 3"]
    lines = [f"o {name}"] if name else []
    lines += [f"v {x} {y} {z}" for x, y, z in corners]
    return "\n".join(lines + ["f -" + side.replace(" ", " -") for side in sides]) + "\n"


def where(picture, color):
    return (picture[..., :3] == color).all(axis=-1)


class Check(TumbleTest):
    def check(self, *arguments, status):
        return json.loads(self.tumble(*arguments, "--check", "--json", status=status).stdout)

    def test_a_cube_is_clean_and_follows_the_transform(self):
        self.assertEqual(self.check(CUBE, status=0), CLEAN | {"area": 24, "volume": 8})
        moved = self.check(CUBE, "--scale", "1,2,-3", "--translate", "5e5,5e6,0", status=0)
        self.assertEqual(moved, CLEAN | {"area": 88, "volume": 48})

    def test_a_tube_has_its_volume(self):
        report = self.check(self.write("tube.obj", obj(*tube())), status=0)
        self.assertAlmostEqual(report["volume"], 2 * (9 - 4) * 32 * math.sin(math.pi / 32), 10)

    def test_each_kind_of_defect_is_status_3(self):
        vertices, faces = tube()
        leaky = {"watertight": False}
        for broken, expected in [
            (faces[1:], leaky | {"boundary_edges": 3, "holes": 1}),
            ([faces[0][::-1], *faces[1:]], leaky | {"flipped_edges": 3}),
            ([*faces, faces[9]], leaky | {"non_manifold_edges": 3, "duplicate_faces": 1}),
            ([*faces, (0, 0, 1)], {"degenerate_faces": 1}),
        ]:
            with self.subTest(expected):
                report = self.check(self.write("broken.obj", obj(vertices, broken)), status=3)
                self.assertEqual({key: report[key] for key in CLEAN}, CLEAN | expected)
                self.assertEqual(report["volume"] is None, not report["watertight"])

    def test_separate_pieces_are_no_defect(self):
        report = self.check(CUBE, self.write("tube.obj", obj(*tube())), status=0)
        self.assertEqual(report["components"], 2)

    def test_touching_parts_are_sound_and_so_is_a_skin_in_groups(self):
        skin = box((2, 0, 0), (3, 1, 1)).split("f ")
        groups = skin[0] + "".join(f"o side{i}\nf {side}" for i, side in enumerate(skin[1:]))
        text = box((0, 0, 0), (1, 1, 1), "a") + box((1, 0, 0), (2, 1, 1), "b") + groups
        report = self.check(self.write("row.obj", text), status=0)
        self.assertEqual(report, CLEAN | {"components": 3, "area": 18, "volume": 3})

    def test_faces_intersect_only_within_a_part(self):
        for name, status in (None, 3), ("b", 0):
            text = box((0, 0, 0), (4, 4, 4), "a") + box((2.5, 0.5, 3), (3, 1, 5), name)
            report = self.check(self.write("peg.obj", text), status=status)
            self.assertEqual(report["intersecting_faces"], 9 if status else 0)

    def test_the_text_has_the_same_numbers(self):
        vertices, faces = tube()
        text = self.tumble(self.write("open.obj", obj(vertices, faces[2:])), "--check", status=3)
        self.assertRegex(text.stdout, r"boundary edges +4\n")
        self.assertRegex(text.stdout, r"holes +1\n")
        self.assertRegex(text.stdout, r"watertight +no\n")
        self.assertRegex(self.tumble(CUBE, "--check").stdout, r"volume +8\n")

    def test_the_text_remarks_on_a_mesh_that_is_inside_out(self):
        corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n"
        inward = self.write("inward.obj", corners + "f 1 2 3\nf 1 4 2\nf 1 3 4\nf 2 4 3\n")
        self.assertIn("inside out", self.tumble(inward, "--check", status=3).stdout)
        self.assertNotIn("inside out", self.tumble(CUBE, "--check", "--scale", "1,1,-1").stdout)

    def test_a_point_cloud_is_no_solid(self):
        report = self.check(self.write("cloud.obj", "v 0 0 0\nv 1 2 3\n"), status=3)
        found = report["components"], report["area"], report["watertight"]
        self.assertEqual(found, (0, 0, False))


class Defects(TumbleTest):
    def marks(self, *arguments):
        """Below the legend, the mean x in the scene of each colour that shows."""
        picture = self.picture(*arguments, "--defects", *FACE_ON, *FLAT)[150:]
        colors = (BOUNDARY, NON_MANIFOLD, FLIPPED, DEGENERATE, DUPLICATE)
        columns = {color: np.nonzero(where(picture, color))[1] for color in colors}
        return {color: (x.mean() - 199.5) / 40 for color, x in columns.items() if x.size}

    def test_each_kind_is_marked_where_it_is(self):
        model = self.write(
            "faults.obj",
            "o doubled\nv -4 0 0\nv -3.5 -1 0\nv -3 0 0\nf 1 2 3\nf 1 2 3\nf 1 2 3\n"
            "o flat\nv -1 0 0\nv -1 -1 0\nv -1 -2 0\nf 4 5 6\n"
            "o folded\nv 2 0 0\nv 2 -2 0\nv 1 -1 0\nv 3 -1 0\nf 7 8 9\nf 7 8 10\n",
        )
        expected = {DUPLICATE: -3.5, NON_MANIFOLD: -3.5, DEGENERATE: -1, FLIPPED: 2, BOUNDARY: 2}
        marks = self.marks(model)
        for color, x in expected.items():
            self.assertAlmostEqual(marks[color], x, delta=0.05)
        self.assertEqual(set(self.marks(model, "--only", "flat")), {DEGENERATE})
        cut = self.marks(model, "--section", "-1,0,0,-2.5")
        self.assertEqual(set(cut), {BOUNDARY})
        self.assertAlmostEqual(cut[BOUNDARY], 2.75, delta=0.05)

    def test_intersecting_faces_are_painted_and_their_crossing_is_drawn(self):
        text = "v -3 -3 0\nv 3 -3 0\nv 0 1 0\nv 0 -2 -1\nv 1 -2.5 1\nv 1 -1.5 1\nf 1 2 3\nf 4 5 6\n"
        model = self.write("spike.obj", text)
        picture = self.picture(model, "--defects", *FACE_ON, *FLAT)
        self.assertTrue(where(picture, (166, 214, 43))[280, 170])
        self.assertTrue(where(picture, (63, 125, 0))[280, 219])

    @needs("text")
    def test_a_clean_mesh_has_only_a_legend(self):
        plain = self.picture(CUBE, *FACE_ON, *FLAT)
        differs = (self.picture(CUBE, "--defects", *FACE_ON, *FLAT) != plain).any(axis=-1)
        self.assertTrue(differs[:100].any())
        self.assertFalse(differs[100:].any())


class Outline(TumbleTest):
    def lines(self, model, *flags):
        """Where the outline is much darker than the solid picture."""
        scene = (model, *FACE_ON, *FLAT, "--background", "ffffff", *flags)
        solid, outline = (self.picture(*scene, "--style", name) for name in ("solid", "outline"))
        return solid[..., 0] - outline[..., 0] > 80

    def test_a_cube_shows_nine_edges_and_no_diagonal(self):
        lines = self.lines(CUBE, "--eye", "9,9,9", "--ortho-height", 4)
        radius = 100 * math.sqrt(8 / 3)
        corners = radius * np.exp(1j * np.radians(np.arange(7) * 60 + 30))
        edges = [*zip(corners, corners[1:]), *((0, corner) for corner in corners[1::2])]
        points = np.concatenate([np.linspace(a, b, 200) for a, b in edges]) + 199.5 + 199.5j
        rows, columns = np.nonzero(lines)
        gaps = abs((columns + 1j * rows)[:, None] - points)
        self.assertLess(gaps.min(axis=1).max(), 1.5)
        self.assertLess(gaps.min(axis=0).max(), 1.5)

    def test_a_smooth_side_has_only_its_silhouettes(self):
        vertices, faces = tube()
        two_sided = faces + [face[::-1] for face in faces]
        for model in faces, two_sided:
            row = self.lines(self.write("tube.obj", obj(vertices, model)), "--view", "top")[200]
            self.assertTrue(row[78:82].any() and row[318:322].any())
            self.assertFalse(row[82:318].any())

    def test_hidden_parts_and_cuts_are_followed(self):
        parts = box((-1, -1, -3), (1, 1, -2), "a"), box((-3, -3, 0), (3, 3, 1), "b")
        model = self.write("two.obj", "".join(parts))
        self.assertFalse(self.lines(model)[90:310, 90:310].any())
        self.assertTrue(self.lines(model, "--hide", "b")[200, 158:162].any())
        self.assertFalse(self.lines(model, "--hide", "b")[200, :150].any())
        cut = self.lines(model, "--section", "1,0,0,2")[200]
        self.assertTrue(cut[278:282].any())
        self.assertFalse(cut[283:].any())

    def test_threads_do_not_change_it(self):
        scene = (self.write("tube.obj", obj(*tube(900))), "--style", "outline", "--size", "300x200")
        np.testing.assert_array_equal(*(self.picture(*scene, "--threads", n) for n in (1, 5)))


class Section(TumbleTest):
    def depth(self, *arguments):
        self.tumble(*arguments, "--depth", "depth.npy")
        return np.load(self.folder / "depth.npy")

    def test_a_tube_is_capped_and_stays_hollow(self):
        vertices, faces = tube()
        for name, model in [("plain", faces), ("inside out", [face[::-1] for face in faces])]:
            with self.subTest(name):
                cut = (self.write("tube.obj", obj(vertices, model)), "--section", "0,0,2,0.5")
                depth = self.depth(*cut, *FACE_ON, "--eye", "0,0,10")
                radius = np.hypot(*(np.mgrid[:400, :400] - 199.5)) / 40
                np.testing.assert_allclose(depth[(radius > 2.01) & (radius < 2.99)], 9.75, 1e-5)
                self.assertFalse(depth[(radius < 1.99) | (radius > 3.01)].any())
                colors = self.picture(*cut, *FACE_ON, *FLAT)[depth > 0]
                self.assertEqual(len(np.unique(colors, axis=0)), 1)
                self.assertNotEqual(tuple(colors[0][:3]), (204, 204, 204))

    def test_an_open_mesh_is_cut_and_not_capped(self):
        vertices, faces = tube()
        slit = self.write("slit.obj", obj(vertices, faces[8:]))
        depth = self.depth(slit, "--section", "0,0,1,0", *FACE_ON, "--eye", "0,0,10")
        self.assertAlmostEqual(depth[200, 100], 11, 4)

    @needs("text")
    def test_a_small_picture_has_no_panel_over_its_ruler(self):
        for width, has_panel in (260, False), (400, True):
            scene = (CUBE, *FACE_ON, *FLAT, "--size", f"{width}x400")
            is_changed = self.picture(*scene, "--measure", "-1,-1,1:1,-1,1") != self.picture(*scene)
            self.assertEqual(is_changed[:100].any(), has_panel)


@needs("text")
class Captions(TumbleTest):
    def overlays(self, width, height, *flags):
        empty = ["--hide", "*", "--background", "ffffff"]
        return self.picture(CUBE, *empty, "--size", f"{width}x{height}", *flags)[..., :3]

    def test_they_never_cover_the_axes(self):
        for width, height in [(100, 100), (128, 128), (149, 100), (200, 150)]:
            with self.subTest(width=width):
                quad = self.overlays(2 * width, 2 * height, "--axes", "--grid", "--view", "quad")
                alone = self.overlays(width, height, "--axes")
                is_axis = np.ptp(alone, axis=2) > 140
                self.assertTrue(is_axis.any())
                self.assertGreater(np.ptp(quad[height:, width:], axis=2)[is_axis].min(), 100)

    def test_they_are_left_out_of_tiny_panes(self):
        for side, has_captions in [(64, False), (128, True)]:
            quad = self.overlays(2 * side, 2 * side, "--view", "quad")
            self.assertEqual((quad[: side - 2, : side - 2] < 255).any(), has_captions)

    def test_a_legend_is_left_out_where_it_could_not_be_read(self):
        for side, has_legend in [(128, False), (256, True)]:
            self.assertEqual((self.overlays(side, side, "--defects") < 255).any(), has_legend)


class Measure(TumbleTest):
    def test_the_ruler_joins_its_ends_at_survey_coordinates(self):
        far = ("--translate", "512345,5412345,300", "--target", "512345,5412345,300")
        ruler = "512344.25,5412344,301:512346,5412344,301"
        picture = self.picture(CUBE, *FACE_ON, *FLAT, *far, "--measure", ruler)
        columns = np.nonzero(where(picture, RULER)[240])[0]
        self.assertAlmostEqual(columns.min(), 170 - 3, delta=1)
        self.assertAlmostEqual(columns.max(), 239 + 3, delta=1)
        self.assertEqual(len(columns), columns.max() - columns.min() + 1)


if __name__ == "__main__":
    unittest.main()
