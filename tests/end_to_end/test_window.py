"""The real window under Xvfb, driven through real events."""

import select
import shutil
import signal
import subprocess
import unittest
from contextlib import closing
from unittest import mock

import numpy as np
from desktop import Desktop, Window, read_line, wait_for
from harness import CUBE, DIE, TIMEOUT, TUMBLE, TumbleTest, environment, needs, read_picture
from rigs import arm
from shapes import box, obj
from test_studio import radiance_file
from Xlib import X
from Xlib.display import Display

SIZE = ("--size", "320x240")
FROM_FRONT = ("--eye", "0,0,5", "--target", "0,0,0")


class WindowTest(TumbleTest):
    @classmethod
    def setUpClass(cls):
        cls.desktop = Desktop()
        cls.addClassCleanup(cls.desktop.close)

    def launch(self, *arguments):
        window = Window(self.desktop, arguments, self.folder)
        self.addCleanup(window.close)
        return window

    def open(self, *arguments):
        """Gives the window once the model is in it."""
        window = self.launch(*SIZE, *arguments)
        self.assert_shows(window, *SIZE, *arguments)
        return window

    def assert_shows(self, window, *arguments):
        """The window comes to show what --output draws. A command's eye is rounded to doubles,
        which can tip a few samples over an edge."""
        expected = self.picture(*arguments)[..., :3]

        def matches():
            pixels = window.pixels()
            return pixels.shape == expected.shape and (abs(pixels - expected) > 2).sum() < 30

        wait_for(matches, f"the window to show {arguments}")

    def assert_quits(self, window):
        self.assertEqual((window.process.wait(TIMEOUT), window.process.stderr.read()), (0, ""))

    def test_it_shows_the_refined_picture_and_then_sleeps(self):
        window = self.open(DIE)
        self.assertIn("die.obj", window.title())

        def sleeps():
            return window.count("status", "voluntary_ctxt_switches")

        # It wakes now and then to look at the file. A frame would be a write to the X server.
        def sleeps_without_drawing():
            writes, goal = window.count("io", "syscw"), sleeps() + 4
            wait_for(lambda: sleeps() >= goal, "four sleeps")
            return window.count("io", "syscw") == writes

        wait_for(sleeps_without_drawing, "the window to stop drawing")
        window.send("key Escape key Escape")
        self.assert_quits(window)

    def test_drags_orbit_pan_look_around_and_zoom(self):
        window = self.open(DIE, *FROM_FRONT)

        def after(actions):
            window.send(f"key Return mousemove 160 120 {actions}")
            return window.camera()

        eye, target = after("mousedown 1 mousemove 190 120 mousemove 214 132 mouseup 1")
        self.assertAlmostEqual(np.degrees(np.arctan2(eye[0], eye[2])), -45)
        self.assertAlmostEqual(np.degrees(np.arcsin(eye[1] / 5)), 10)
        np.testing.assert_array_equal(target, 0)

        quarter = 5 * np.tan(np.radians(22.5)) / 2
        for press, release in (
            ("mousedown 2", "mouseup 2"),
            ("keydown shift mousedown 1", "mouseup 1 keyup shift"),
        ):
            eye, target = after(f"{press} mousemove 220 120 {release}")
            expected = [[-quarter, 0, 5], [-quarter, 0, 0]]
            np.testing.assert_allclose([eye, target], expected, atol=1e-9)

        eye, target = after("keydown ctrl mousedown 1 mousemove 220 120 mouseup 1 keyup ctrl")
        np.testing.assert_allclose(eye, [0, 0, 5], atol=1e-9)
        self.assertGreater(target[0], 1)

        self.assertLess(after("mousedown 3 mousemove 160 60 mouseup 3")[0][2], 4)
        eye, target = after("mousemove 180 120 click 4")
        self.assertAlmostEqual(np.linalg.norm(eye - target), 5 / 1.2)
        self.assertGreater(target[0], 0)

    @needs("text")
    def test_the_mouse_alone_plays_scrubs_and_chooses(self):
        window = self.open(self.write("arm.glb", arm().glb()), "--size", "640x480")

        def value_of(flag):
            words = window.arguments()
            return words[words.index(flag) + 1] if flag in words else None

        def plate():
            """The left and right of the bar, which is darker than anything else at the foot."""
            columns = np.flatnonzero(window.pixels()[468].max(axis=1) <= 35)
            return len(columns) and (columns[0], columns[-1])

        window.send("mousemove 320 200 mousemove 320 468")
        left, right = wait_for(plate, "the bar")
        window.send(f"mousemove {left + 16} 425 click 1")
        first = wait_for(lambda: value_of("--time"), "the clip")
        wait_for(lambda: value_of("--time") != first, "the clip to play")

        window.send(f"mousemove {right - 120} 425 mousedown 1 mousemove 639 300 mouseup 1")
        wait_for(lambda: value_of("--time") == "2", "the clip's end")
        window.send(f"mousemove {left + 60} 425 click 1")
        wait_for(lambda: window.pixels()[396, left + 37].max() <= 35, "the list of clips")
        window.send(f"mousemove {left + 60} 386 click 1")
        wait_for(lambda: value_of("--animation") == "hop", "the second clip")

        window.send("mousemove 320 100")
        wait_for(lambda: not plate(), "the bar to fade")

    def test_the_user_s_flags_are_for_the_viewer_alone(self):
        lines = "# Mine\n--style edges --fov 30\n--grdi\n--output x.png\n"
        lines += "--background '#102030' # navy\n"
        self.write("config/tumble/flags", lines)
        config = {"XDG_CONFIG_HOME": str(self.folder / "config")}
        with mock.patch.dict(self.desktop.environment, config):
            window = self.launch(CUBE, *SIZE, "--fov", 50)
        self.assert_shows(window, CUBE, *SIZE, "--style=edges", "--fov=50", "--background=102030")
        window.send("key ctrl+w")
        window.process.wait(TIMEOUT)
        self.assertRegex(window.process.stderr.read(), r"flags:3: .*--grdi.*\n.*flags:4: .*\n\Z")

        plain = self.picture(CUBE, *SIZE)
        self.tumble(CUBE, *SIZE, "--output", "own.png", env=environment(**config))
        np.testing.assert_equal(read_picture(self.folder / "own.png"), plain)

    def test_a_double_click_sets_the_pivot(self):
        window = self.open(CUBE, *FROM_FRONT)

        def lands_on_the_front_face():
            window.send("mousemove 180 110 click --repeat 2 --delay 1 1")
            return abs(window.camera()[1][2] - 1) < 1e-5

        wait_for(lands_on_the_front_face, "the pivot")

    def test_held_keys_fly_until_released(self):
        window = self.open(CUBE, *FROM_FRONT)
        window.send("keydown s keydown d")
        wait_for(lambda: window.camera()[0][0] > 0.5, "flight")
        window.send("keyup s keyup d")
        eye, target = window.camera()
        self.assertGreater(eye[2], 5.3)
        np.testing.assert_allclose(eye - target, [0, 0, 5], atol=1e-9)
        np.testing.assert_array_equal(window.camera()[0], eye)

    def test_c_gives_the_picture_after_keys_a_drag_and_a_resize(self):
        shutil.copy(CUBE, self.folder / "it's é.obj")
        window = self.open("it's é.obj")
        window.send("key 7 key KP_3 key Left key Up key minus")
        window.send("key Tab key Tab key l key g key x key t")
        window.send("mousemove 50 50 mousedown 1 mousemove 80 70 mouseup 1")
        window.send(f"windowsize --sync {window.id} 400 300")
        wait_for(lambda: "400x300" in window.arguments(), "the new size")
        line = window.press_c()
        self.assertEqual(self.desktop.run("xclip", "-o", "-selection", "clipboard"), line.strip())
        arguments = window.arguments()
        self.assertLessEqual({"edges", "headlight", "--grid", "--axes", "--roll"}, set(arguments))
        self.assert_shows(window, *arguments)

    def test_the_quad_view_and_a_screenshot_of_it(self):
        window = self.open(CUBE)
        window.send("key v key F12")
        self.assert_shows(window, CUBE, *SIZE, "--view", "quad")
        saved = read_picture(self.folder / "cube-001.png")
        np.testing.assert_array_equal(saved, self.picture(CUBE, *SIZE, "--view", "quad"))
        window.send("mousemove 20 20")
        self.assertIn("160x120", window.arguments())
        self.assertGreater(window.camera()[0][1], 1)

    @needs("text")
    def test_help_comes_and_goes(self):
        window = self.open(CUBE)
        before = window.pixels()
        window.send("key h")
        wait_for(lambda: (window.pixels() != before).any(axis=2).mean() > 0.5, "the help")
        window.send("key Escape")
        self.assert_shows(window, CUBE, *SIZE)

    def test_stepping_reloading_and_dropping(self):
        shutil.copy(CUBE, self.folder / "a.obj")
        self.write("b.obj", "v 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2 3\n")
        window = self.open("a.obj")
        window.send("key Next")
        self.assert_shows(window, "b.obj", *SIZE)
        self.assertIn("b.obj", window.title())

        arguments = window.arguments()
        self.write("b.obj", "v 0 0 0\nv 5 0 0\nv 5 5 0\nf 1 2 3\n")
        self.assert_shows(window, *arguments)

        dropped = self.write("two words.obj", "v 0 0 0\nv 3 0 0\nv 0 3 0\nf 1 2 3\n")
        window.drop(dropped, CUBE)
        self.assert_shows(window, dropped, CUBE, *SIZE)

    def test_enter_and_flight_go_by_what_shows(self):
        self.write("two.obj", obj(near=box(), far=box((1e7, 0, 0), (1e7 + 1, 1, 1))))
        window = self.launch("two.obj", *SIZE)
        self.assertIn("too small to see", read_line(window.process.stderr))
        window.send("key p key slash key Escape key Return")
        self.assert_shows(window, "two.obj", *SIZE, "--only", "near")
        before = window.camera()[0]
        window.send("key d")
        # By the whole model's size, the shortest tap would go 40,000.
        self.assertTrue(0 < np.linalg.norm(window.camera()[0] - before) < 1000)

    def test_alone_it_spins_the_sample(self):
        window = self.launch(*SIZE)
        wait_for(lambda: (window.pixels()[120, 160] != window.pixels()[0, 0]).any(), "the sample")
        first = window.pixels()
        wait_for(lambda: (window.pixels() != first).any(axis=2).mean() > 0.1, "it to turn")
        window.process.send_signal(signal.SIGTERM)
        self.assert_quits(window)

    @needs("text")
    def test_a_long_load_shows_progress_and_can_be_left(self):
        # Three terabytes to read in all, and almost nothing to keep.
        self.write("a", "v 0 0 0\n" + ("#" * 99 + "\n") * 600_000)
        window = self.launch(*SIZE, *["a"] * 50_000)
        wait_for(lambda: window.pixels().max() > 200, "the progress panel's text")
        window.send("key Escape key Escape")
        self.assert_quits(window)

    @needs("text")
    def test_a_long_load_is_cancelled_and_the_model_stays(self):
        slow = self.write("a", "v 0 0 0\n" + ("#" * 99 + "\n") * 600_000)
        window = self.open(CUBE)
        for cancel in "key Escape", "mousemove 298 28 click 1 mousemove 0 0":
            window.drop(*[slow] * 2000)
            wait_for(lambda: window.pixels()[14, 160].max() < 45, "the strip of progress")
            window.send(cancel)
            self.assert_shows(window, CUBE, *SIZE)

    def test_f5_loads_the_model_again(self):
        window = self.launch(self.write("a.obj", "mtllib absent.mtl\n" + obj(part=box())), *SIZE)
        self.assertIn("absent.mtl", read_line(window.process.stderr))
        window.send("key F5")
        self.assertIn("absent.mtl", read_line(window.process.stderr))

    def test_a_missing_file_is_one_line(self):
        done = self.tumble("absent.obj", status=1, env=self.desktop.environment)
        self.assertRegex(done.stderr, r"\A.*absent\.obj.*\n\Z")

    def test_a_screen_of_sixteen_bits_gets_converted_pixels(self):
        desktop = Desktop(depth=16)
        self.addCleanup(desktop.close)
        window = Window(desktop, [CUBE, *SIZE, "--background", "0000ff"], self.folder)
        self.addCleanup(window.close)
        with closing(Display(desktop.name)) as display:
            root = display.screen().root

            def pixel(x, y):
                data = root.get_image(x, y, 2, 1, X.ZPixmap, 0xFFFF).data[:2]
                return data.encode() if isinstance(data, str) else data  # Xlib gives either.

            blue = b"\x1f\x00"
            wait_for(lambda: pixel(2, 2) == pixel(316, 236) == blue != pixel(160, 120), "the cube")

    def test_a_screen_without_shared_memory_gets_every_change(self):
        desktop = Desktop(options="-extension MIT-SHM")
        self.addCleanup(desktop.close)
        window = Window(desktop, [DIE, *SIZE], self.folder)
        self.addCleanup(window.close)
        self.assert_shows(window, DIE, *SIZE)
        window.send("key Left key minus key minus key x")
        self.assert_shows(window, *window.arguments())
        window.send(f"windowunmap --sync {window.id} windowmap --sync {window.id}")
        window.send(f"windowfocus --sync {window.id}")
        self.assert_shows(window, *window.arguments())

    def test_a_dropped_environment_lights_the_model(self):
        window = self.open(DIE)
        window.drop(self.write("bad.hdr", "no picture"))
        self.assertIn("bad.hdr", read_line(window.process.stderr))
        for name, color in ("red.hdr", (1, 0, 0)), ("blue.HDR", (0, 0, 1)):
            sky = self.write(name, radiance_file([[color] * 8] * 4))
            window.drop(sky)
            self.assert_shows(window, DIE, *SIZE, "--environment", sky)
        self.assertIn(str(sky), window.arguments())

    def test_a_dense_screen_gets_a_larger_window_that_fits(self):
        desktop = Desktop("2600x1500")
        self.addCleanup(desktop.close)
        desktop.set_density(192)
        window = Window(desktop, [CUBE, "--aa", "off"], self.folder)
        self.addCleanup(window.close)
        wait_for(lambda: window.pixels()[675, 1248].min() > 100, "the cube")
        arguments = window.arguments()
        self.assertIn("2496x1350", arguments)
        self.assert_shows(window, *arguments)
        rows = np.flatnonzero((window.pixels()[:, 400:-400].min(axis=2) > 100).any(axis=1))
        self.assertLess(rows[-1], 1350 - 2 * 46, "the cube reaches under the bar")


@unittest.skipUnless(shutil.which("weston"), "weston is not installed")
class WaylandTest(TumbleTest):
    """Weston at scale 2, in a window of an X server that also stands in for XWayland."""

    def setUp(self):
        super().setUp()
        self.desktop = Desktop("1000x800")
        self.addCleanup(self.desktop.close)
        self.wayland = {"XDG_RUNTIME_DIR": str(self.folder), "WAYLAND_DISPLAY": "socket"}
        options = "--backend=x11-backend.so --use-pixman --scale=2 --width=500 --height=400"
        weston = subprocess.Popen(
            ["weston", *options.split(), "--socket=socket", "--no-config"],
            env=self.desktop.environment | {"XDG_RUNTIME_DIR": str(self.folder)},
            stderr=subprocess.DEVNULL,
        )
        self.addCleanup(weston.wait)
        self.addCleanup(weston.terminate)
        wait_for((self.folder / "socket").exists, "weston")

    def test_the_command_keeps_the_size_in_pixels(self):
        alone = self.desktop.environment | self.wayland
        del alone["DISPLAY"]
        process = subprocess.Popen(
            [TUMBLE, CUBE, *SIZE], env=alone, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)

        def prints_the_size():
            self.assertIsNone(process.poll())
            self.desktop.xdotool("mousemove", 500, 400, "key", "c")
            is_ready = select.select([process.stdout], [], [], 0.2)[0]
            return is_ready and b"--size 320x240" in process.stdout.read1()

        wait_for(prints_the_size, "the size that was asked for")

    def test_without_egl_it_goes_through_x11_or_says_why_not(self):
        absent = {"SDL_VIDEO_EGL_DRIVER": "/absent", "SDL_VIDEO_GL_DRIVER": "/absent"}
        absent["SDL_VULKAN_LIBRARY"] = "/absent"  # Under sdl2-compat, Vulkan would stand in.
        self.desktop.environment |= self.wayland | absent | {"SDL_VIDEODRIVER": "wayland"}
        window = Window(self.desktop, [CUBE, *SIZE], self.folder)
        self.addCleanup(window.close)
        expected = self.picture(CUBE, *SIZE)[..., :3]
        wait_for(lambda: np.array_equal(window.pixels(), expected), "the cube")

        # Libraries that SDL loads for Wayland leak, which is not for the sanitizer to judge here.
        alone = self.desktop.environment | {"DISPLAY": "", "ASAN_OPTIONS": "detect_leaks=0"}
        self.assertIn("XWayland or EGL", self.tumble(CUBE, status=1, env=alone).stderr)
