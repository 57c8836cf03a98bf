"""The bar, the dock and the tools' strips, worked with the mouse in the real window."""

import numpy as np
from desktop import wait_for
from harness import needs
from shapes import box, obj
from test_moving import HALL, WindowCase

# The bar's buttons, in a folder of two models.
BAR_Y, OPEN, PREVIOUS, NEXT, VIEW, LIGHT, TOOLS = 452, 85, 113, 188, 227, 380, 456
STRIP_Y = 28
FACE_ON = "--view front --ortho-height 4.8".split()  # A unit is 100 pixels.


@needs("text")
class Mouse(WindowCase):
    def setUp(self):
        super().setUp()
        self.write("a.obj", obj(cube=box((-1, -1, -1), (1, 1, 1))))
        self.write("b.obj", obj(cube=box()))

    def click(self, x, y):
        self.window.send(f"mousemove {x} {y} click 1")

    def choose(self, menu, words):
        self.click(menu, BAR_Y)
        self.window.send(f"type {words}")
        self.window.send("key Return")

    def value_of(self, flag):
        words = self.window.arguments()
        return words[words.index(flag) + 1] if flag in words else None

    def model_box(self):
        """The first and last rows and columns that have the model's one unlit colour."""
        rows, columns = np.nonzero((self.window.pixels() == 204).all(axis=2))
        return len(rows) and (rows.min(), rows.max(), columns.min(), columns.max())

    def test_the_bar_steps_through_the_folder_and_opens_the_gallery(self):
        self.window = self.open("a.obj")
        for button, title in (NEXT, "b.obj"), (PREVIOUS, "a.obj"), (OPEN, self.folder.name):
            self.click(button, BAR_Y)
            wait_for(lambda: self.window.title().startswith(title), title)

    def test_the_model_is_framed_clear_of_the_bar_and_the_dock(self):
        self.write("a.obj", obj(wall=box((0, 0, 0), (4, 3, 0.01))))
        self.window = self.open("a.obj", "--view", "front", "--shading", "unlit")
        _, bottom, _, right = self.model_box()
        self.assertTrue(bottom > 440 and right > 500, "the wall starts under both")
        self.window.send(f"mousemove 5 {BAR_Y}")
        wait_for(lambda: self.model_box()[1] < 434 > self.model_box()[0] > 46, "room for the bar")
        before = self.window.arguments()
        self.window.send("key i")
        wait_for(lambda: self.model_box()[3] < 335 and self.model_box()[2] > 5, "room for the dock")
        self.assertEqual(self.window.arguments(), before)

    def test_the_model_is_framed_clear_of_stacked_strips(self):
        self.write("a.obj", obj(wall=box((0, 0, 0), (4, 3, 0.01))))
        self.window = self.open("a.obj", "--view", "front", "--shading", "unlit")
        self.choose(TOOLS, "defects")
        self.choose(TOOLS, "measure")
        wait_for(lambda: self.model_box()[1] < 480 - 92, "as much room below as two strips take")

    def test_a_click_on_a_second_menu_opens_it(self):
        self.window = self.open("a.obj")
        self.click(VIEW, BAR_Y)
        self.choose(LIGHT, "sunset")
        self.assertEqual(self.value_of("--environment"), "sunset")

    def test_stand_here_waits_for_a_floor(self):
        self.write("a.obj", HALL)
        self.window = self.open("a.obj", "--up", "y", "--eye", "0,9,9", "--target", "0,0,3")
        self.choose(VIEW, "stand")
        self.click(5, 5)
        self.assertNotIn("--walk", self.window.arguments())
        self.click(320, 240)
        self.assertIn("--walk", self.window.arguments())
        np.testing.assert_allclose(self.window.camera()[0], [0, 1.6, 3], atol=0.05)

    def test_the_light_menu_has_the_skies_and_the_backdrop(self):
        self.window = self.open("a.obj")
        self.choose(LIGHT, "sunset")
        self.choose(LIGHT, "blurred")
        self.assertEqual(self.value_of("--environment"), "sunset")
        self.assertEqual(self.value_of("--backdrop"), "0.4")
        self.choose(LIGHT, "white")
        self.assertEqual(self.value_of("--background"), "ffffff")
        self.assertIsNone(self.value_of("--backdrop"))

    def test_the_section_s_strip_turns_slides_flips_and_closes(self):
        self.window = self.open("a.obj", *FACE_ON)
        self.choose(TOOLS, "section")
        self.click(450, STRIP_Y)
        self.window.send(f"mousemove 318 {STRIP_Y} mousedown 1 mousemove 639 300 mouseup 1")
        self.assertEqual(self.value_of("--section"), "1,0,0,1")
        self.click(579, STRIP_Y)
        self.assertEqual(self.value_of("--section"), "-1,0,0,-1")
        self.click(612, STRIP_Y)
        self.assertIsNone(self.value_of("--section"))

    def test_the_ruler_s_strip_chooses_a_diameter(self):
        self.window = self.open("a.obj", *FACE_ON)
        self.choose(TOOLS, "measure")
        for x, y in (260, STRIP_Y), (222, 142), (418, 142), (418, 338):
            self.click(x, y)
        self.assertEqual(self.value_of("--measure"), "-1,1,1:1,1,1:1,-1,1")

    def test_the_strip_of_defects_sets_a_limit(self):
        self.window = self.open("a.obj")
        self.choose(TOOLS, "defects")
        self.click(278, STRIP_Y)
        self.click(278, 114)
        self.assertEqual(self.value_of("--max-overhang"), "60")

    def test_a_click_on_the_legend_hides_a_class_or_shows_it_alone(self):
        cloud = self.write("a.xyz", "x y z classification\n0 0 0 2\n1 0 0 6\n0 1 0 9\n")
        self.window = self.open(cloud, "--channel", "class", "--point-size", 64, *FACE_ON)
        for row, key, shown in (1, "", "2,9"), (1, "", None), (2, "shift", "9"), (2, "", None):
            click = f"keydown {key} click 1 keyup {key}" if key else "click 1"
            self.window.send(f"mousemove 605 {46 + 19 * row} {click}")
            self.assertEqual(self.value_of("--classes"), shown)

    def test_parts_are_filtered_by_typing_and_hidden_by_their_boxes(self):
        self.write("a.obj", obj(hull=box(), sail=box(), keel=box()))
        self.window = self.open("a.obj")
        self.choose(TOOLS, "parts")
        self.window.send("type kee")
        self.click(366, 86)
        self.click(5, 5)
        self.assertEqual(self.value_of("--hide"), "keel")
        self.assertNotIn("--section", self.window.arguments())
