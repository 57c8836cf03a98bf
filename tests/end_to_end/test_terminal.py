"""--terminal in a real tmux: keys and mouse reports in, the captured screen and the modes out."""

import os
import re
import shlex
import signal
import termios

import numpy as np

from harness import CUBE, TUMBLE, TumbleTest, needs
from splat_files import CONSTANT_HARMONIC, Splats, trained_ply
from terminals import Tmux

# The cube's front face, from column 30 to 50 and from row 6 to 16. $ is its top right corner.
FRONT = (CUBE, "--view", "front", "--ortho-height", "4.6", "--label", "1.05,1,1:$")
MODES = ("alternate_on", "cursor_flag", "wrap_flag", "keypad_cursor_flag")
MODES += ("mouse_button_flag", "mouse_sgr_flag")


def find(screen, text="$"):
    """The column and the row, or None."""
    places = ((line.find(text), row) for row, line in enumerate(screen.splitlines()))
    return next((place for place in places if place[0] >= 0), None)


@needs("terminal")
class TerminalTest(TumbleTest):
    def setUp(self):
        super().setUp()
        self.tmux = Tmux(self.folder)
        self.addCleanup(self.tmux.close)
        self.shell_modes = self.modes()

    def modes(self):
        with open(self.tmux.value("pane_tty"), "rb", buffering=0) as device:
            line_discipline = termios.tcgetattr(device)
        return {name: self.tmux.value(name) for name in MODES}, line_discipline

    def launch(self, *arguments):
        command = shlex.join(["sh", "-c", 'echo $$ >pid; exec "$@"', "-", TUMBLE])
        self.write("run", f"{command} {shlex.join(map(str, arguments))}")
        self.tmux.type(". ./run\n")

    def start(self, *arguments):
        """Shows the cube from the front."""
        self.launch(*FRONT, *arguments)
        return self.wait_for_label(lambda x, y: (x, y) == (50, 6))

    def wait_for_label(self, condition):
        return self.tmux.wait(lambda s: "Q: quit" in s and find(s) and condition(*find(s)))

    def pid(self):
        return int((self.folder / "pid").read_text())

    def drag(self, code, start, end):
        self.tmux.mouse(code, *start)
        self.tmux.mouse(code + 32, *end)
        self.tmux.mouse(code, *end, released=True)

    def assert_restored(self, status):
        """The shell is back as it was, and reads a command with nothing stray before it."""
        self.tmux.wait(lambda screen: screen.rstrip().endswith("\n$") and "Q: quit" not in screen)
        self.tmux.type("echo status=$?.\n")
        screen = self.tmux.wait_for(f"status={status}.")
        self.assertEqual(self.modes(), self.shell_modes)
        self.assertTrue(screen.startswith("$ . ./run\n"), screen)
        self.assertNotIn("^[", screen)
        return screen

    def test_splats_are_drawn_in_their_own_colour(self):
        splats = Splats(300)
        splats.base[:], splats.rest[:] = np.array([1, -1, -1]) / CONSTANT_HARMONIC, 0
        self.launch(self.write("red.ply", trained_ply(splats)))
        red = re.compile(r"[34]8;(2;255;0;0|5;196)m")
        self.tmux.wait(lambda _: red.search(self.tmux.run("capture-pane", "-e", "-p")))

    def test_with_no_display_it_draws_blocks_and_q_leaves(self):
        self.launch(CUBE)
        screen = self.tmux.wait(lambda screen: "▀" in screen and "Q: quit" in screen)
        self.assertRegex(screen.splitlines()[23], r"cube\.obj .* H: help +Q: quit")
        expected = dict(zip(MODES, "100111"))
        self.assertEqual(self.modes()[0], expected)
        self.tmux.keys("q")
        self.assert_restored(0)

    def test_keys_move_the_camera_and_the_label_follows(self):
        self.start("--terminal=ascii")
        self.tmux.keys("-", "-", "-")
        self.wait_for_label(lambda x, y: 40 < x < 48 and y > 6)
        self.tmux.keys("Enter")
        self.wait_for_label(lambda x, y: (x, y) == (50, 6))
        self.tmux.keys("Right", "Right")
        self.wait_for_label(lambda x, y: x > 50 and y == 6)
        self.tmux.keys("1")
        self.wait_for_label(lambda x, y: (x, y) == (50, 6))
        self.tmux.keys("d", "d", "d")
        self.wait_for_label(lambda x, y: x < 50 and y == 6)

    def test_the_mouse_pans_zooms_and_orbits(self):
        self.start("--terminal=blocks")
        self.drag(1, (40, 12), (30, 15))
        self.wait_for_label(lambda x, y: (x, y) == (40, 9))
        self.drag(4, (30, 15), (40, 12))  # Shift and the left button.
        self.wait_for_label(lambda x, y: (x, y) == (50, 6))
        self.drag(0, (40, 12), (45, 12))
        self.wait_for_label(lambda x, y: x > 50 and y == 6)
        for _ in range(3):
            self.tmux.mouse(64, 40, 11)
        self.wait_for_label(lambda x, y: x > 55 and y < 6)

    def test_help_fits_and_escape_closes_it_and_then_quits(self):
        self.start()
        self.tmux.keys("h")
        screen = self.tmux.wait(lambda screen: "orbit" in screen.lower())
        self.assertNotIn("F11", screen)
        self.tmux.keys("Escape")
        self.tmux.wait(lambda screen: "orbit" not in screen.lower() and "Q: quit" in screen)
        self.tmux.keys("Escape")
        self.tmux.wait_for("Esc again")
        self.tmux.keys("Escape")
        self.assert_restored(0)

    def test_the_gallery_works_by_keys(self):
        for name in ("ash", "elm", "oak"):
            self.write(f"pack/trees/{name}.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
        self.launch("pack")
        self.tmux.wait_for("trees")
        self.tmux.keys("Enter")
        self.tmux.wait(lambda screen: "3 models" in screen and "▀" in screen)
        self.tmux.keys("Tab", "a", "k")
        self.tmux.wait(lambda screen: "1 marked" in screen and "elm" not in screen)
        self.tmux.keys("Tab", "Enter")
        self.tmux.wait_for("ash.obj and 1 more")
        self.tmux.keys("C-o", "BSpace", "BSpace", "BSpace")
        self.tmux.wait_for("folder")
        self.tmux.keys("C-q")
        self.assert_restored(0)

    def test_resizing_fills_the_new_screen(self):
        self.start("--terminal=ascii")
        for columns, rows, label in (120, 47, (81, 13)), (2, 1, None), (80, 24, (50, 6)):
            self.tmux.run("resize-window", "-x", columns, "-y", rows)
            if label:
                screen = self.wait_for_label(lambda x, y: abs(x - label[0]) + abs(y - label[1]) < 2)
                self.assertEqual(find(screen, "Q: quit"), (columns - 8, rows - 1))

    def test_c_shows_the_command_and_prints_it_on_leaving(self):
        self.start()
        self.tmux.keys("c")
        self.tmux.wait(lambda screen: "--eye" in screen.replace("\n", ""))
        self.tmux.keys("q")
        self.assert_restored(0)
        lines = self.tmux.run("capture-pane", "-p", "-J").splitlines()
        self.assertRegex(lines[1], r"^tumble .*cube\.obj.* --eye ")
        height, width, _ = self.picture(*shlex.split(lines[1])[1:]).shape
        self.assertAlmostEqual(width / height, 80 / (2 * 23), places=2)

    def test_two_clicks_measure_the_face(self):
        self.start("--terminal=ascii")
        self.tmux.keys("m")
        for column in 32, 47:
            self.tmux.mouse(0, column, 11)
            self.tmux.mouse(0, column, 11, released=True)
        self.tmux.wait(lambda screen: re.search(r"Length +1\.50*\b", screen))

    def test_the_section_key_cuts_the_model(self):
        def ink(screen):
            """The columns of the cube's middle row that are drawn."""
            return [column for column, mark in enumerate(screen.splitlines()[11]) if mark != " "]

        whole = ink(self.start("--terminal=ascii"))
        self.tmux.keys("k", "n")  # The second direction is x, which takes the right half away.
        half = ink(self.tmux.wait(lambda screen: re.search(r"Section +x = 0", screen)))
        self.assertEqual(half[0], whole[0])
        self.assertAlmostEqual(len(half), len(whole) / 2, delta=1)
        self.tmux.keys("k")
        self.tmux.wait(lambda screen: ink(screen) == whole)

    def test_a_part_is_listed_and_hidden(self):
        self.write("a.obj", "o 日本\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
        self.launch("a.obj")
        self.tmux.wait_for("▀")
        self.tmux.keys("p")
        self.tmux.wait_for("日本")
        self.tmux.keys("Space", "Escape")
        self.tmux.wait(lambda screen: "日本" not in screen and "▀" not in screen)

    def test_ctrl_l_repairs_a_screen_that_something_else_wrote_on(self):
        self.start()
        with open(self.tmux.value("pane_tty"), "w") as device:
            device.write("\x1b[2;2HBroadcast")
        self.tmux.wait_for("Broadcast")
        self.tmux.keys("C-l")
        self.tmux.wait(lambda screen: "Broadcast" not in screen and "Q: quit" in screen)

    def test_ctrl_c_restores_the_terminal(self):
        self.start()
        self.tmux.keys("Space", "C-c")
        self.assert_restored(128 + signal.SIGINT)

    def test_sigterm_restores_the_terminal(self):
        self.start()
        os.kill(self.pid(), signal.SIGTERM)
        self.assert_restored(128 + signal.SIGTERM)

    def test_a_load_error_is_read_after_leaving(self):
        self.launch("absent.obj", "--terminal")
        self.assertEqual(self.assert_restored(1).count("absent.obj"), 1)

    def test_warnings_are_read_after_leaving(self):
        self.write("a.obj", "mtllib absent.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
        self.launch("a.obj")
        self.tmux.wait_for("▀")
        self.tmux.keys("Q")
        self.assertRegex(self.assert_restored(0), r"\na\.obj:1: .*absent\.mtl")

    def test_ctrl_z_hands_the_terminal_back_and_fg_takes_it_again(self):
        self.start()
        viewer_modes = self.modes()
        self.tmux.keys("C-z")
        self.assert_restored(128 + signal.SIGTSTP)
        self.tmux.type("fg\n")
        self.wait_for_label(lambda x, y: (x, y) == (50, 6))
        self.assertEqual(self.modes(), viewer_modes)
        self.tmux.keys("Right", "Right")
        self.wait_for_label(lambda x, y: x > 50)
        self.tmux.keys("q")
        self.assert_restored(0)

    def test_a_stopped_viewer_can_be_killed(self):
        self.start()
        self.tmux.keys("C-z")
        self.tmux.wait_for("Stopped")
        self.tmux.type("bg; kill %1; while kill -0 $(cat pid); do sleep 0.1; done; echo gone$?\n")
        self.tmux.wait_for("gone0")
        self.assertEqual(self.modes(), self.shell_modes)
