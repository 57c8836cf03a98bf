"""Files that state different units, in one scene and in a comparison."""

import json

import numpy as np
from harness import TumbleTest, needs
from test_3mf import an_object, model, package, squares


@needs("3mf")
class Units(TumbleTest):
    def square(self, unit, side):
        item = f'<item objectid="1" transform="{side} 0 0 0 {side} 0 0 0 {side} 0 0 {side}"/>'
        self.write(f"{unit}.3mf", package(model(an_object(1, squares(0)), item, f'unit="{unit}"')))
        return f"{unit}.3mf"

    def test_a_scene_has_the_first_file_s_unit(self):
        inch, millimeter = self.square("inch", 1), self.square("millimeter", 50.8)
        orders = [((inch, millimeter), "inch", 2), ((millimeter, inch), "millimeter", 50.8)]
        for files, unit, side in orders:
            info = self.info(*files)
            self.assertEqual(info["unit"], unit)
            np.testing.assert_allclose(info["bounds"][1], [side] * 3, rtol=1e-6)

    def test_the_transform_follows_the_conversion(self):
        files = self.square("inch", 1), self.square("millimeter", 50.8)
        info = self.info(*files, "--scale", "2", "--translate", "10,0,0")
        np.testing.assert_allclose(info["bounds"][1], [14, 4, 4], rtol=1e-6)

    def test_a_file_without_a_unit_keeps_its_numbers(self):
        self.write("a.obj", "v 0 0 -3\n")
        info = self.info("a.obj", self.square("inch", 1), self.square("millimeter", 50.8))
        self.assertIsNone(info["unit"])
        np.testing.assert_allclose(info["bounds"], [[0, 0, -3], [2, 2, 2]], rtol=1e-6)

    def test_a_comparison_is_in_the_model_s_unit(self):
        inch, millimeter = self.square("inch", 1), self.square("millimeter", 50.8)
        report = self.tumble(inch, "--compare", millimeter, "--check", "--json", status=3).stdout
        self.assertAlmostEqual(json.loads(report)["deviation"]["max"], 1, places=5)
