"""Point clouds and OFF: each format's ways of saying the same four points."""

import numpy as np

from cloud_files import geokeys, las, pcd, wkt
from harness import TumbleTest

POINTS = [(-0.5, 0.5, 0), (0.5, 0.5, 0), (-0.5, -0.5, 0), (0.5, -0.5, 0.25)]
COLORS = [(250, 10, 20), (30, 240, 0), (0, 50, 230), (200, 210, 7)]
INTENSITIES, CLASSES = [0, 100, 200, 300], [2, 6, 2, 9]
GREY = [(204,) * 3] * 4
VIEW = "--size 40x40 --eye 0,0,5 --target 0,0,0 --ortho-height 2 --shading unlit --aa off".split()


def rows(*columns, between=" "):
    lines = [between.join(str(v) for item in row for v in np.ravel(item)) for row in zip(*columns)]
    return "\n".join(lines) + "\n"


class CloudTest(TumbleTest):
    def seen(self, *arguments):
        return self.picture(*arguments, *VIEW)[[10, 10, 30, 30], [10, 30, 10, 30], :3]

    def assert_cloud(self, name, content, colors):
        self.write(name, content)
        self.assertEqual(self.tumble(name, "--info").stderr, "")
        info = self.info(name)
        self.assertEqual(info["points"], 4)
        np.testing.assert_allclose(info["bounds"], [[-0.5, -0.5, 0], [0.5, 0.5, 0.25]])
        np.testing.assert_allclose(self.seen(name), colors, atol=1)

    def assert_intensities(self, name):
        brightness = self.seen(name, "--channel", "intensity").sum(1)
        self.assertTrue((np.diff(brightness) > 0).all(), brightness)

    def assert_classes(self, name):
        colors = [tuple(color) for color in self.seen(name, "--channel", "class")]
        self.assertEqual([colors.index(color) for color in colors], [0, 1, 0, 3])
        for classes, shown in ("2,9", [1, 0, 1, 1]), ("6", [0, 1, 0, 0]):
            colors = self.seen(name, "--classes", classes, "--background", "ff00ff")
            np.testing.assert_equal((colors != (255, 0, 255)).any(axis=1), shown)


class Text(CloudTest):
    def test_separators_titles_and_counts(self):
        plain = rows(POINTS, COLORS)
        for content in [
            plain,
            rows(POINTS, COLORS, between=","),
            rows(POINTS, COLORS, between=", ").replace("\n", " \r\n"),
            rows(POINTS, COLORS, between=";").replace(".", ","),
            plain.replace(".", ",").replace(" ", "\t"),
            "Site 12, north\n# 1 2 3\n4\n" + plain,
            "2\n" + rows(POINTS[:2], COLORS[:2]) + "2\n" + rows(POINTS[2:], COLORS[2:]),
            plain.encode("utf-16"),
            "".join('"' + line.replace(" ", '","') + '"\n' for line in plain.splitlines()),
        ]:
            with self.subTest(content):
                self.assert_cloud("a.xyz", content, COLORS)
        self.assertEqual(self.info("a.xyz")["up"], "z")

    def test_columns_are_known_by_their_numbers(self):
        normals = [(0, 0.6, 0.8), (0, 0, 1), (-0.6, 0, 0.8), (0, 0, 1)]
        for name, columns, colors in [
            ("a.xyz", [], GREY),
            ("a.xyz", [normals], GREY),
            ("a.xyz", [np.divide(COLORS, 255)], COLORS),
            ("a.xyz", [np.multiply(COLORS, 257), normals], COLORS),
            ("a.xyz", [normals, COLORS], COLORS),
            ("a.xyz", [COLORS, [255] * 4], COLORS),
            ("a.xyz", [INTENSITIES], GREY),
            ("a.xyz", [INTENSITIES, COLORS], COLORS),
            ("a.pts", [np.subtract(INTENSITIES, 2000), COLORS], COLORS),
            ("a.pts", [INTENSITIES, COLORS, normals], COLORS),
        ]:
            with self.subTest(columns):
                self.assert_cloud(name, rows(POINTS, *columns), colors)
                if columns and np.ndim(columns[0]) == 1:
                    self.assert_intensities(name)

    def test_classes_that_cannot_filter_are_named(self):
        self.write("plain.xyz", rows(POINTS))
        self.write("a.xyz", "x y z classification\n" + rows(POINTS, CLASSES))
        for name, words in ("plain.xyz", "no classes"), ("a.xyz", "none of"):
            self.assertIn(words, self.tumble(name, "--classes", 5, "-o", "a.png").stderr)
        np.testing.assert_equal(self.seen("plain.xyz", "--classes", 5), GREY)
        for wrong in "256", "-1", "2.5", "2,", "ground":
            self.tumble("a.xyz", "--classes", wrong, "--info", status=2)

    def test_a_class_has_no_holes_at_a_coarse_level(self):
        grid = np.mgrid[:1100, :1100].reshape(2, -1).T
        fields = [(name, "<f4") for name in "xyz"] + [("label", "u1")]
        records = np.zeros(len(grid), fields)
        records["x"], records["y"] = grid.T / 500 - 1.1
        records["label"] = np.where((grid % 3 == 1).all(axis=1), 2, 5)
        self.write("a.pcd", pcd(records, "binary"))
        flags = "--classes 2 --detail auto --background none --point-size 4".split()
        self.assertEqual(self.picture("a.pcd", *VIEW, *flags)[..., 3].min(), 255)

    def test_a_header_row_names_the_columns(self):
        body = rows(range(4), POINTS, CLASSES, np.flip(COLORS, 1), INTENSITIES, between=",")
        self.assert_cloud("a.xyz", '//Id,"X",Y,Z,Classification,B,G,R,Intensity\n' + body, COLORS)
        self.assert_intensities("a.xyz")
        self.assert_classes("a.xyz")

    def test_a_cell_keeps_its_column_whatever_it_holds(self):
        names = ["P1", "P2", "P3", "P4"]
        notes = ["indoor", "Room 12 north", "7 m pole", "Nancy"]
        quoted = [[f'"{v}"'.replace(".", ",") for v in point] for point in POINTS]
        for content in [
            rows(quoted, COLORS, between=","),
            rows(POINTS, COLORS, notes),
            rows(POINTS, COLORS, notes, between=","),
            rows(POINTS, COLORS, [f'"{n}, 1, 2"' for n in notes], between=","),
            rows(POINTS, notes, COLORS, between=";"),
            rows(names, POINTS, COLORS),
            rows(POINTS, ["", 5, "", 9], COLORS, between="\t"),
            ",X (m),Y (m),Z (m),My note,R,G,B\n"
            + rows(range(4), POINTS, ["", "a b", 3, ""], COLORS, between=",")
            + ",,,,,,,\n",
            "# Columns: x [m] y [m] z [m] r g b\n" + rows(POINTS, COLORS),
        ]:
            with self.subTest(content):
                self.assert_cloud("a.xyz", content, COLORS)
                self.assert_cloud("a.txt", content, COLORS)

    def test_a_number_may_group_its_digits(self):
        for content in [
            '"1,234.5","2,000",3.5\n',
            "1.234,5;2.000;3,5\n",
            '1 234,5;"2 000";3,5\n',
            "1,234.5 2,000 3.5\n",
            "P1;1.234,5;2.000;3,5\n",
            "01.02.2020\n" + "1234,500 2000,000 3,500\n" * 3,
        ]:
            self.write("a.xyz", content)
            self.assertEqual(self.info("a.xyz")["bounds"][0], [1234.5, 2000, 3.5])

    def test_a_surveyor_s_point_numbers_are_not_x(self):
        self.write("a.csv", "".join(f"{i},10.5,{i}.25,3.5,fence\n" for i in range(1, 21)))
        self.assertEqual(self.info("a.csv")["bounds"], [[10.5, 1.25, 3.5], [10.5, 20.25, 3.5]])

    def test_a_bad_line_is_named_and_a_molecule_is_refused(self):
        self.write("a.xyz", "title\n1 2 3\n1 x 3\n4 5 6\n")
        self.assertRegex(self.tumble("a.xyz", "--info").stderr, "^a.xyz:3: ")
        self.write("a.xyz", "2\nwater\nO 0 0 0\nH 0 0 1\n")
        self.assertIn("three numbers", self.tumble("a.xyz", "--info", status=1).stderr)

    def test_a_ply_cloud_has_intensities_and_classes(self):
        header = "ply\nformat ascii 1.0\nelement vertex 4\n"
        header += "".join(f"property float {n}\n" for n in [*"xyz", "scalar_Intensity", "label"])
        body = rows(POINTS, INTENSITIES, CLASSES)
        self.assert_cloud("a.ply", header + "end_header\n" + body, GREY)
        self.assert_intensities("a.ply")
        self.assert_classes("a.ply")


class Binary(CloudTest):
    def test_each_encoding_of_pcd(self):
        for packing in "<u4", "<f4":
            fields = [("x", "<f4"), ("y", "<f4"), ("_", "u1", 12), ("z", "<f8"), ("rgb", packing)]
            records = np.zeros(5, fields + [("intensity", "<i2"), ("label", "<u4")])
            records["x"], records["y"], records["z"] = np.transpose([(np.nan,) * 3] + POINTS)
            records["rgb"][1:] = np.dot(COLORS, [65536, 256, 1]).astype("<u4").view(packing)
            records["intensity"][1:], records["label"][1:] = np.subtract(INTENSITIES, 150), CLASSES
            for encoding in "ascii", "binary", "binary_compressed":
                with self.subTest(encoding, packing=packing):
                    self.assert_cloud("a.pcd", pcd(records, encoding), COLORS)
                    self.assert_intensities("a.pcd")
                    self.assert_classes("a.pcd")

    def test_each_point_format_of_las(self):
        for form in range(11):
            with self.subTest(form):
                colors = COLORS if form in (2, 3, 5, 7, 8, 10) else GREY
                self.assert_cloud("a.las", las(POINTS, COLORS, INTENSITIES, CLASSES, form), colors)
                self.assert_intensities("a.las")
                self.assert_classes("a.las")

    def test_survey_coordinates_keep_their_millimetres(self):
        shift = 512345.678, 5432109.876, 300
        self.write("a.las", las(POINTS, COLORS, INTENSITIES, CLASSES, 2, shift))
        np.testing.assert_allclose(self.info("a.las")["bounds"][0], np.add(shift, POINTS[2]), 1e-14)
        back = ",".join(str(-v) for v in shift)
        np.testing.assert_equal(self.seen("a.las", "--translate", back), COLORS)

    def test_a_file_that_is_cut_short_is_refused(self):
        self.write("a.las", las(POINTS, COLORS, INTENSITIES, CLASSES, 2)[:-1])
        said = self.tumble("a.las", "--info", status=1).stderr
        self.assertIn("claims 4 points, but the file holds 3", said)


class Survey(TumbleTest):
    POINTS = [(0, 0, 0), (10, 20, 30)]
    DEGREES = 'GEOGCS["WGS 84",DATUM["d",SPHEROID["s",6378137,298.2]],UNIT["degree",0.01745329]]'
    FEET = f'PROJCS["a [b]",{DEGREES},PARAMETER["p",1],UNIT["US survey foot",0.304800609601219]]'
    HEIGHTS = 'VERT_CS["h",VERT_DATUM["d",2005],UNIT["metre",1],AXIS["Up",UP]]'

    def save(self, name="a.las", points=POINTS, classes=(2, 2), form=6, **options):
        return self.write(name, las(points, COLORS, INTENSITIES, classes, form, **options))

    def test_the_unit_is_read_and_heights_are_brought_to_it(self):
        second = (
            'COMPOUNDCRS["c",PROJCRS["p",BASEGEOGCRS["g",ELLIPSOID["e",1,2,LENGTHUNIT["m",1]]],'
            'CONVERSION["c",PARAMETER["p",1,LENGTHUNIT["ft",0.3048]]],CS[Cartesian,2],\n'
            ' AXIS["x",east,LENGTHUNIT["metre",1]]],VERTCRS["v",LENGTHUNIT["ft",0.3048]]]'
        )
        for record, unit, height in [
            (geokeys({}), None, 30),
            (geokeys({1024: 1, 3072: 32633}), "meter", 30),
            (geokeys({1024: 1, 3072: 2263}), "foot", 30),
            (geokeys({1024: 1, 3072: 32767}), None, 30),
            (geokeys({3072: 32633, 3076: 9003, 4099: 9002}), "foot", 30),
            (geokeys({3076: 9001, 4099: 9003}), "meter", 30 * 1200 / 3937),
            (geokeys({3072: 26910, 4096: 6360}), "meter", 30 * 1200 / 3937),
            (wkt(self.FEET), "foot", 30),
            (wkt(f'COMPD_CS["c",{self.FEET},{self.HEIGHTS}]'), "foot", 30 * 3937 / 1200),
            (wkt(self.FEET + ',VERTCS["h",UNIT["US survey foot",1.0]]'), "foot", 30),
            (wkt(second), "meter", 30 * 0.3048),
        ]:
            for place in "vlrs", "evlrs":
                with self.subTest(record, place=place):
                    info = self.info(self.save(**{place: [record]}))
                    self.assertEqual((info["unit"], info["points"]), (unit, 2))
                    np.testing.assert_allclose(info["bounds"][1], [10, 20, height])

    def test_degrees_are_drawn_in_metres_about_the_centre(self):
        points = [(0, 0, 400), (0.002, 0.002, 430)]
        place = {"points": points, "shift": (8, 59.999, 0), "step": 1e-7}
        for vlrs in [geokeys({1024: 2, 2048: 4326})], [wkt(self.DEGREES)], []:
            self.assertIn("degrees", self.tumble(self.save(vlrs=vlrs, **place), "--info").stderr)
            info = self.info("a.las")
            self.assertEqual(info["unit"], "meter")
            bounds = [[-55.8, -111.412, 400], [55.8, 111.412, 430]]
            np.testing.assert_allclose(info["bounds"], bounds, atol=0.001)
        east = self.save("b.las", **(place | {"shift": (8.002, 59.999, 0)}))
        self.assertAlmostEqual(self.info("a.las", east)["bounds"][1][0], 3 * 55.8, delta=0.01)

    def test_survey_feet_meet_metres_exactly(self):
        self.save("m.las", vlrs=[geokeys({3076: 9001})])
        self.save("f.las", shift=(3937000, 0, 0), vlrs=[geokeys({3076: 9003})])
        far_x = self.info("m.las", "f.las")["bounds"][1][0]
        self.assertAlmostEqual(far_x, 1200000 + 10 * 1200 / 3937, delta=1e-4)

    def test_metres_that_are_called_degrees_stay_as_they_are(self):
        self.save(vlrs=[geokeys({1024: 2, 2048: 4326})])
        np.testing.assert_allclose(self.info("a.las")["bounds"], self.POINTS)

    def test_withheld_points_are_left_out(self):
        for form in 1, 6:
            info = self.info(self.save(classes=(2, -1), form=form))
            self.assertEqual((info["points"], info["bounds"][1]), (1, [0, 0, 0]))

    def test_a_viewpoint_turns_and_moves_a_pcd(self):
        records = np.array([(1, 0, 0)], [(axis, "<f4") for axis in "xyz"])
        self.write("a.pcd", pcd(records, "binary", "5 6 7 1 0 0 1"))
        np.testing.assert_allclose(self.info("a.pcd")["bounds"][0], [5, 7, 7])

    def test_a_lidar_s_pcd_has_z_up_and_a_depth_camera_s_has_not(self):
        for corner, up in ((40, 30, 3), "z"), ((2, 1.5, 3), "y"):
            records = np.array([(-1, -1, 2.5), corner], [(axis, "<f4") for axis in "xyz"])
            self.assertEqual(self.info(self.write("a.pcd", pcd(records, "binary")))["up"], up)


class Off(CloudTest):
    CORNERS = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]

    def test_each_kind_of_header(self):
        for header in "OFF\n4 1 0\n", "OFF4 1 0\n", "# a\nOFF # b\n\n# c\n4 1 4\n\n", "4 1\n":
            self.write("a.off", header + rows(self.CORNERS) + "4 0 1 2 3 # d\n")
            self.assertEqual(self.tumble("a.off", "--info").stderr, "")
            self.assertEqual(self.info("a.off")["triangles"], 2)

    def test_colours_of_vertices_and_of_faces(self):
        for content in [
            "COFF\n4 1 0\n" + rows(self.CORNERS, [(255, 0, 51, 255)] * 4) + "4 0 1 2 3\n",
            "CNOFF\n4 1 0\n" + rows(self.CORNERS, [(0, 0, 1, 1, 0, 0.2, 1)] * 4) + "4 0 1 2 3\n",
            "NCOFF\n4 1 0\n" + rows(self.CORNERS, [(1, 0, 0.2, 0, 0, 1)] * 4) + "4 0 1 2 3\n",
            "NCOFF\n4 1 0\n" + rows(self.CORNERS, [(0, 0, 1, 255, 0, 51)] * 4) + "4 0 1 2 3\n",
            "OFF\n4 1 0\n" + rows(self.CORNERS, [(1, 0, 0.2)] * 4) + "4 0 1 2 3\n",
            "OFF\n4 1 0\n" + rows(self.CORNERS) + "4 0 1 2 3 255 0 51\n\n",
        ]:
            self.write("a.off", content)
            np.testing.assert_equal(self.seen("a.off"), [(255, 0, 51)] * 4)

    def test_a_record_may_run_over_several_lines(self):
        ply = "ply\nformat ascii 1.0\nelement vertex 4\n"
        ply += "".join(f"property float {axis}\n" for axis in "xyz")
        ply += "element face 2\nproperty list uchar int vertex_indices\nend_header\n"
        body = rows(self.CORNERS) + "3 0 1 2\n3 2 3 0\n"
        for name, header in ("a.off", "OFF\n4 2 0\n"), ("a.ply", ply):
            for wrapped in body.replace(" ", " \r\n"), body.replace("\n3 ", "\n3\n").strip():
                self.write(name, header + wrapped)
                self.assertEqual(self.tumble(name, "--info").stderr, "")
                np.testing.assert_equal(self.seen(name), GREY)

    def test_only_some_faces_have_colours(self):
        self.write("a.off", "OFF\n4 2 0\n" + rows(self.CORNERS) + "3 0 1 3 255 0 51\n3 1 2 3\n")
        self.assertEqual(self.tumble("a.off", "--info").stderr, "")
        np.testing.assert_equal(self.seen("a.off")[1:3], [GREY[0], (255, 0, 51)])

    def test_unannounced_normals_are_not_colours(self):
        body = rows(self.CORNERS, [(0, 0.6, 0.8)] * 4) + "4 0 1 2 3\n"
        np.testing.assert_equal(self.seen(self.write("a.off", "OFF\n4 1 0\n" + body)), GREY)

    def test_a_warning_has_the_file_s_own_line(self):
        self.write("a.off", "OFF\n# a\n4 2 0\n" + rows(self.CORNERS) + "3 0 1 2\n3 0 1 9\n")
        self.assertRegex(self.tumble("a.off", "--info").stderr, "^a.off:9: ")


def ball(count):
    points = np.random.default_rng(1).normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


class Look(TumbleTest):
    VIEW = "--eye 0,0,4 --target 0,0,0 --ortho-height 2 --background none".split()

    def save(self, points):
        records = np.zeros(len(points), [(axis, "<f4") for axis in "xyz"])
        records["x"], records["y"], records["z"] = points.T
        return self.write("a.pcd", pcd(records, "binary"))

    def test_points_grow_to_close_the_surface_unless_their_size_is_given(self):
        cloud = self.save(ball(40000)), *self.VIEW, "--aa", "off", "--section", "0,0,-1,0"
        for side in 100, 400:
            middle = np.s_[side // 4 : -side // 4, side // 4 : -side // 4, 3]
            self.assertGreater(self.picture(*cloud, "--size", f"{side}x{side}")[middle].mean(), 245)
        fine = self.picture(*cloud, "--size", "400x400", "--point-size", 1)
        self.assertLess(fine[middle].mean(), 40)

    def test_a_point_is_as_large_as_is_asked(self):
        self.write("a.xyz", "0.001 0.002 0\n")
        for size in 1, 2, 3, 9:
            seen = self.picture("a.xyz", *self.VIEW, "--aa", "off", "--point-size", size)
            self.assertEqual((seen[..., 3] > 0).sum(), size**2)

    def test_the_studio_shows_the_shape_of_bare_points_while_they_move(self):
        flags = self.save(ball(40000)), *self.VIEW, "--aa", "off", "--size", "100x100"
        grey = self.picture(*flags)[..., 1]
        self.assertGreater(grey[45:55, 45:55].mean(), 1.3 * grey[45:55, 3:9].mean())

    def test_a_few_hundred_outliers_do_not_decide_the_framing(self):
        points = ball(20000)
        shares = []
        for cloud in points, np.vstack([points, 30 * ball(300)]):
            seen = self.picture(self.save(cloud), "--background", "none", "--size", "200x200")
            shares.append((seen[..., 3] > 0).mean())
        self.assertAlmostEqual(*shares, delta=0.03)

    def test_detail_changes_a_large_picture_but_never_its_depth(self):
        flags = self.save(ball(1050000)), *self.VIEW, "--aa", "off", "--size", "64x64"
        full = self.picture(*flags)
        self.assertTrue((self.picture(*flags, "--detail", "auto") != full).any())
        np.testing.assert_equal(self.picture(*flags, "--detail", "auto", "--depth", "d.npy"), full)
