"""STEP and IGES, through the importer of OCCT."""

import json
import math

import numpy as np
from cad_files import Step, iges_cube, tilted
from harness import TumbleTest, environment, needs
from squares import BLUE, RED
from test_strangers import zipped


def part(name="peg", **options):
    step = Step(options.pop("inches", False))
    step.product(name, step.cylinder(1, 0, 2, **options))
    return step.text()


def assembly(*files):
    step = Step()
    whole = step.product("whole")
    for i, file in enumerate(files):
        step.place(whole, step.external(file[-5], file), 10 * i, 0, 0)
    return step.text()


@needs("step")
class Cad(TumbleTest):
    def check(self, *arguments):
        done = self.tumble(*arguments, "--check", "--json")
        self.assertEqual(done.stderr, "")
        return json.loads(done.stdout)

    def test_a_solid_is_closed_and_keeps_its_unit(self):
        for unit in "millimeter", "inch":
            self.write("a.stp", part(inches=unit == "inch"))
            info = self.info("a.stp")
            self.assertEqual((info["up"], info["unit"]), ("z", unit))
            np.testing.assert_allclose(info["bounds"], [[-1, -1, 0], [1, 1, 2]], atol=1e-3)
            self.assertAlmostEqual(self.check("a.stp")["volume"], 2 * math.pi, delta=0.01)

    def test_triangles_stray_no_more_than_the_quality(self):
        self.write("a.step", part())
        losses = []
        for quality in 1e-2, 1e-3, 1e-5:
            losses.append(2 * math.pi - self.check("a.step", "--quality", quality)["volume"])
            self.assertLess(losses[-1], 4 * math.pi * quality * math.sqrt(12))
        self.assertGreater(losses[0], 3 * losses[1])

    def test_normals_are_the_surface_s_own_however_coarse_the_mesh(self):
        self.write("a.step", part())
        view = "--size 100x100 --eye 0,-9,1 --target 0,0,1 --ortho-height 2 --aa off".split()
        picture = self.picture("a.step", *view, "--quality", 0.1, "--shading", "normals")
        across = np.linspace(-0.99, 0.99, 100)
        np.testing.assert_allclose(picture[50, 9:-9, 0], 127.5 + 127.5 * across[9:-9], atol=5)

    def test_a_face_s_colour_covers_its_solid_s(self):
        self.write("a.step", part(color=BLUE, top_color=(255, 128, 0)))
        for eye, color in ("0,0.1,9", (255, 128, 0)), ("0,9,1", BLUE):
            flags = "--size", "9x9", "--shading", "unlit", "--eye", eye, "--target", "0,0,1"
            np.testing.assert_allclose(self.picture("a.step", *flags)[4, 4, :3], color, atol=1)

    def test_an_assembly_places_its_named_parts(self):
        step = Step()
        whole, pair = step.product("whole"), step.product("pair")
        for z in 0, 2:
            step.place(whole, pair, 0, 0, z)
        peg = step.product("peg", step.cylinder(1, 0, 2))
        step.place(pair, peg, 5, 0, 0)
        step.place(pair, step.product("SOLID", step.cylinder(1, 0, 2)), 0, 7, 0)
        info = self.info(self.write("a.step", step.text()))
        self.assertCountEqual([item["name"] for item in info["parts"]], ["peg", "pair"] * 2)
        np.testing.assert_allclose(info["bounds"], [[-1, -1, 0], [6, 8, 4]], atol=0.01)

    def test_the_touching_solids_of_one_product_are_each_sound(self):
        step = Step()
        step.product("stack", step.cylinder(1, 0, 1), step.cylinder(1, 1, 2))
        volume = self.check(self.write("a.step", step.text()))["volume"]
        self.assertAlmostEqual(volume, 2 * math.pi, delta=0.01)

    def test_a_cone_with_a_seam_is_closed_however_it_is_turned(self):
        step = Step()
        step.product("cone", step.cylinder(2, 0, 2, flare=1))
        for angle in 0, 1, 2:
            volume = self.check(self.write("a.step", tilted(step.text(), angle)))["volume"]
            self.assertAlmostEqual(volume, 56 / 3 * math.pi, delta=0.1)

    def test_a_part_far_from_the_origin_keeps_its_shape(self):
        volume = self.check(self.write("a.step", part(x=3e7)))["volume"]
        self.assertAlmostEqual(volume, 2 * math.pi, delta=0.01)

    def test_other_files_are_read_only_where_the_model_may_read(self):
        files = {
            "a.stp": assembly("sub/b.stp", "../d.stp", "a.stp"),
            "sub/b.stp": assembly("c.stp"),
            "sub/c.stp": part(),
        }
        for name, text in files.items():
            self.write("in/" + name, text)
        self.write("d.stp", part())
        said = self.tumble("in/a.stp", "--info").stderr
        self.assertRegex(said, "'../d.stp' was not found.*--confine")
        for arguments, names in [
            (["in/a.stp"], ["c"]),
            (["in/a.stp", "--confine", "."], ["c", "d"]),
            ([self.write("a.zip", zipped(files)) / "a.stp"], ["c"]),
        ]:
            self.assertEqual([item["name"] for item in self.info(*arguments)["parts"]], names)

    def test_loose_iges_faces_are_sewn_into_a_solid(self):
        self.write("download", iges_cube(2))
        info = self.info("download")
        self.assertEqual((info["unit"], len(info["parts"])), ("inch", 1))
        # The two cubes' faces are sewn to face opposite ways.
        for name in "download", self.write("mirrored.igs", iges_cube(-2)):
            self.assertAlmostEqual(self.check(name)["volume"], 8, delta=1e-4)
        picture = self.picture("download", "--size", "9x9", "--shading", "unlit")
        np.testing.assert_allclose(picture[4, 4, :3], RED, atol=1)

    def test_touching_groups_of_iges_faces_are_each_a_solid(self):
        self.assertAlmostEqual(self.check(self.write("a.igs", iges_cube(2, 3)))["volume"], 24, 4)
        self.assertEqual(len(self.info("a.igs")["parts"]), 3)

    def test_a_byte_order_mark_changes_nothing(self):
        self.assertTrue(self.check(self.write("a.stp", "\ufeff" + part()))["watertight"])

    def test_what_is_lost_from_a_damaged_file_is_a_warning(self):
        for name, content, cause in [
            ("a.igs", iges_cube(1)[: -81 * 6], "cut short"),
            ("a.stp", part().replace("=CYLINDRICAL_SURFACE", "=NONSENSE"), "left out"),
            ("a.stp", part().replace("(1.,0.,0.)", "(1.,0.,'x')", 1), "has a fault"),
            ("a.igs", iges_cube(1).replace("P      9\n", "P     10\n"), "has a fault"),
        ]:
            self.assertIn(cause, self.tumble(self.write(name, content), "--info").stderr)

    def test_no_missing_entity_changes_the_shape_in_silence(self):
        step = Step()
        whole, peg = step.product("whole"), step.product("peg", step.cylinder(1, 0, 2))
        for x in 5, 9:
            step.place(whole, peg, x, 0, 0)
        step.product("loose", step.cylinder(1, 0, 3))
        lines = step.text().splitlines(keepends=True)
        for kind, cause in [
            ("=CARTESIAN_POINT", "lacks entity {}"),
            ("=CIRCLE", "lacks entity {}"),
            ("=FACE_BOUND", "lacks entity {}"),
            ("=CLOSED_SHELL", "lacks entity {}"),
            ("=ITEM_DEFINED_TRANSFORMATION", "lacks entity {}"),
            ("LENGTH_UNIT", "lacks entity {}"),
            ("=CONTEXT_DEPENDENT_SHAPE", r"gives its part #\d+ no place"),
            ("=SHAPE_DEFINITION_REPRESENTATION", r"gives its solid #\d+ no place"),
        ]:
            lost = [line for line in lines if kind in line][-1]
            self.write("a.stp", "".join(line for line in lines if line != lost))
            said = self.tumble("a.stp", "--info").stderr
            self.assertRegex(said, cause.format(lost.split("=")[0]), kind)

    def test_a_file_without_shapes_is_refused_with_the_cause(self):
        for name, content, cause in [
            ("a.stp", part()[:900], "cut short"),
            ("a.stp", Step().text(), "no surfaces or curves"),
            ("a.stp", assembly("gone.stp"), "'gone.stp' was not found"),
            ("a.ifc", Step().text().replace("AUTOMOTIVE_DESIGN", "IFC4"), "is IFC"),
            ("a.igs", "nonsense", "neither STEP nor"),
        ]:
            self.assertIn(cause, self.tumble(self.write(name, content), "--info", status=1).stderr)


class Absent(TumbleTest):
    def test_a_file_names_the_command_that_adds_its_importer(self):
        alone = environment(TUMBLE_IMPORTERS=str(self.folder))
        laz = b"LASF".ljust(104, b"\0") + b"\x80\x14".ljust(130, b"\0")
        for feature, content in ("step", part()), ("usd", "#usda 1.0\n"), ("laz", laz):
            said = self.tumble(self.write("a", content), "--info", status=1, env=alone).stderr
            self.assertIn(f"'./dev add {feature}'", said)
