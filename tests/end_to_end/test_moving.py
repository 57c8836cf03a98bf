"""Walking, comparing revisions, the controls and the export panel, in the real window."""

import numpy as np
from desktop import Desktop, Window, wait_for
from harness import CUBE, TumbleTest, needs, read_picture
from PIL import Image
from rigs import arm

SIZE = ("--size", "640x480")
CORNERS = [(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)]
SIDES = ["-8 -7 -5 -6", "-4 -2 -1 -3", "-8 -4 -3 -7", "-6 -5 -1 -2", "-8 -6 -2 -4", "-7 -3 -1 -5"]


def blocks(*boxes):
    """An OBJ of boxes, each given as its least and greatest corners."""
    lines = []
    for ends in boxes:
        lines += [f"v {ends[x][0]} {ends[y][1]} {ends[z][2]}" for x, y, z in CORNERS]
        lines += [f"f {side}" for side in SIDES]
    return "\n".join(lines) + "\n"


# Toward -z: a floor, two steps of 0.2, and a wall whose face is at z = -6.
HALL = blocks(
    ((-5, -0.1, -7), (5, 0, 8)),
    ((-5, 0, -7), (5, 0.2, -2)),
    ((-5, 0.2, -7), (5, 0.4, -2.3)),
    ((-5, 0, -7), (5, 3, -6)),
)


class WindowCase(TumbleTest):
    @classmethod
    def setUpClass(cls):
        cls.desktop = Desktop()
        cls.addClassCleanup(cls.desktop.close)

    def open(self, *arguments):
        window = Window(self.desktop, [*SIZE, *arguments], self.folder)
        self.addCleanup(window.close)
        wait_for(lambda: len(np.unique(window.pixels()[150:330])) > 3, "the model")
        return window


class Walking(WindowCase):
    def test_it_stays_level_climbs_steps_and_stops_at_a_wall(self):
        hall = self.write("hall.obj", HALL)
        window = self.open(hall, "--up", "y", "--walk", "--eye", "0,1.5,1", "--target", "0,0,-1")
        window.send("keydown shift keydown w")
        self.addCleanup(window.send, "keyup w keyup shift")
        wait_for(lambda: np.allclose(window.camera()[0][1:], [1.9, -5.7], atol=0.15), "the wall")
        window.send("sleep 0.5 keyup w keyup shift")
        eye, _ = window.camera()
        np.testing.assert_allclose(eye[:2], [0, 1.9], atol=1e-6)
        self.assertTrue(-5.8 < eye[2] < -5.5, eye)
        self.assertIn("--walk", window.arguments())

    def test_f2_stands_on_the_floor_and_the_mouse_walks(self):
        window = self.open(self.write("hall.obj", HALL), "--up", "y")
        window.send("key F2")
        eye, target = window.camera()
        np.testing.assert_allclose([eye[1], target[1]], 1.6, atol=0.01)
        window.send("mousemove 320 200 click 4")
        stepped, _ = window.camera()
        self.assertAlmostEqual(np.linalg.norm(stepped - eye), 0.8, delta=0.01)
        window.send("mousemove 320 400 click 1")
        clicked, _ = window.camera()
        self.assertAlmostEqual(clicked[1], 2, delta=0.01, msg="on the upper step")
        self.assertAlmostEqual(stepped[2] - clicked[2], 1.2 * 240 / 160 / np.tan(np.pi / 6), 1)
        window.send("key F2")
        self.assertNotIn("--walk", window.arguments())

    def test_shift_and_the_wheel_and_sideways_scrolling_pan(self):
        window = self.open(CUBE, "--eye", "0,0,5", "--target", "0,0,0")
        window.send("mousemove 320 200 keydown shift click 4 keyup shift click 7")
        eye, target = window.camera()
        np.testing.assert_allclose(eye - target, [0, 0, 5], atol=1e-9)
        self.assertTrue(target[0] > 0.1 and target[1] > 0.1, target)


class Revisions(WindowCase):
    def setUp(self):
        super().setUp()
        self.write("a.obj", blocks(((0, 0, 0), (2, 1, 1))))
        self.write("b.obj", blocks(((0, 0, 0), (2, 1.1, 1)), ((0, 0, 1), (1, 0.5, 1.1))))
        self.write("c.obj", blocks(((0, 0, 0), (9, 9, 9))))

    def test_each_pane_of_a_picture_has_its_own_file_through_one_camera(self):
        view = ["--eye", "4,3,5", "--target", "1,0.5,0.5", "--shading", "headlight"]
        both = self.picture("a.obj", "b.obj", "--side-by-side", *view, "--size", "400x200")
        for name, left in ("a.obj", 0), ("b.obj", 200):
            alone = self.picture(name, *view, "--size", "200x200")
            np.testing.assert_allclose(both[50:, left + 3 : left + 197], alone[50:, 3:197], atol=2)
        refusal = self.tumble("a.obj", "--side-by-side", "-o", "a.png", status=2).stderr
        self.assertIn("two to four", refusal)

    def test_a_drag_in_one_pane_turns_both(self):
        window = self.open("a.obj", "b.obj", "--side-by-side")
        before = window.camera()
        window.send("mousemove 100 200 mousedown 1 mousemove 130 200 mousemove 180 220 mouseup 1")
        self.assertFalse(np.allclose(window.camera(), before))
        expected = self.picture(*window.arguments())[:380, :, :3]
        wait_for(lambda: (abs(window.pixels()[:380] - expected) > 2).sum() < 30, "both to turn")

    def test_the_camera_stays_for_a_revision_and_not_for_another_model(self):
        window = self.open("a.obj")
        window.send("mousemove 320 240 click 4")
        camera = window.camera()
        for name, is_kept in ("b.obj", True), ("c.obj", False):
            window.send("key Next")
            wait_for(lambda: name in window.title(), name)
            self.assertEqual(np.array_equal(window.camera(), camera), is_kept)

    def test_a_missing_texture_appears_when_its_file_does(self):
        self.write("t.mtl", "newmtl m\nKd 1 1 1\nmap_Kd C:\\art\\Red.png\n")
        triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"
        self.write("t.obj", "mtllib t.mtl\nusemtl m\n" + triangle)
        window = self.open("t.obj", "--shading", "unlit")
        (self.folder / "textures").mkdir()
        Image.new("RGB", (2, 2), "red").save(self.folder / "textures/red.png")
        wait_for(lambda: (window.pixels() == [255, 0, 0]).all(axis=2).sum() > 5000, "the texture")


@needs("text")
class Panels(WindowCase):
    """The dock's rows are 32 pixels apart, and are counted here from the first under its title."""

    def open_panel(self, key, *arguments):
        window = self.open(*arguments)
        window.send(f"mousemove 20 20 key {key}")
        wait_for(lambda: window.pixels()[:, 635].max() < 45, "the dock")
        return window

    def click(self, window, x, row, times=1):
        window.send(f"mousemove {x} {56 + 32 * row} click --repeat {times} --delay 1 1")

    def saved(self, name):
        return wait_for(lambda: (self.folder / name).exists() and self.folder / name, name)

    def test_a_transparent_picture_goes_to_a_typed_folder_and_replaces_nothing(self):
        old = self.write("shots/cube-001.png", "old")
        window = self.open_panel("ctrl+s", CUBE)
        self.click(window, 560, 3)
        self.click(window, 480, 4)
        window.send("type /shots")
        window.send("key Return")
        self.click(window, 450, 5)
        picture = read_picture(self.saved("shots/cube-002.png"))
        self.assertEqual((picture.shape, old.read_text()), ((480, 640, 4), "old"))
        self.assertEqual((picture[0, 0, 3], picture[240, 320, 3]), (0, 255))

    @needs("gif")
    def test_a_turntable_lasts_whole_loops_of_the_clip_and_can_be_cancelled(self):
        seconds = self.info(self.write("a.glb", arm().glb()))["animations"][0]["seconds"]
        window = self.open_panel("ctrl+s", "a.glb", "--aa", "off")
        self.click(window, 560, 0)
        self.click(window, 450, 6, times=2)
        window.press_c()  # Once C has been answered twice, the window has drawn both clicks.
        window.press_c()
        wait_for(lambda: window.pixels()[256, 370, 2] > 200, "the Export button")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["a.glb"])
        self.click(window, 450, 6)
        with Image.open(self.saved("a-001.gif")) as gif:
            length = sum(gif.seek(i) or gif.info["duration"] for i in range(gif.n_frames))
        self.assertEqual(length, 3000 * seconds)

    def test_the_controls_set_the_frame_and_the_lens(self):
        window = self.open_panel("4", self.write("a.glb", arm().glb()))
        self.click(window, 500, 2)
        window.send("type 15")
        window.send("key Return")
        self.click(window, 565, 0)
        window.send("mousemove 500 88 mousedown 1 mousemove 639 88 mouseup 1")
        words = window.arguments()
        self.assertEqual(words[words.index("--speed") + 1], "4")
        self.assertEqual(words[words.index("--time") + 1], "0.5")
        self.assertLess(float(words[words.index("--fov") + 1]), 10)

    def test_a_slider_holds_a_morph_target_until_reset(self):
        view = "--eye 5,-1,9 --target 5,-1,0 --ortho-height 12 --background 00ff00 --aa off".split()
        window = self.open_panel("4", self.write("a.glb", arm().glb()), *view)

        def model():
            return (window.pixels()[:360, :335] != [0, 255, 0]).any(axis=2)

        rest = model()
        self.click(window, 560, 4)
        wait_for(lambda: (model() != rest).sum() > 100, "the morph")
        words = window.arguments()
        self.assertEqual(words[words.index("--morph") + 1][:5], "#1=0.")
        self.click(window, 605, 3)
        wait_for(lambda: np.array_equal(model(), rest), "the rest pose")
