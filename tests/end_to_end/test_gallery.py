"""The gallery in a real window under Xvfb, driven through real events."""

import subprocess
import zipfile
from unittest import mock

from desktop import Desktop, Window, read_line, wait_for
from harness import TIMEOUT, TUMBLE, TumbleTest, needs
from shapes import box, obj

SIZE = ("--size", "800x600")
COLUMNS = 5


def tile(number):
    """The middle of a picture on the first screen."""
    return 88 + 155 * (number % COLUMNS), 124 + 192 * (number // COLUMNS)


@needs("text")
class GalleryTest(TumbleTest):
    @classmethod
    def setUpClass(cls):
        cls.desktop = Desktop()
        cls.addClassCleanup(cls.desktop.close)

    def launch(self, *arguments):
        state = {"XDG_STATE_HOME": str(self.folder / "state")}
        with mock.patch.dict(self.desktop.environment, state):
            self.window = Window(self.desktop, [*arguments, *SIZE], self.folder)
        self.addCleanup(self.window.close)
        return self.window

    def pack(self, count=12):
        for number in range(count):
            self.write(f"pack/part{number}.obj", obj(part=box((0, 0, 0), (1, 1, 1.5))))

    def picture_at(self, number):
        x, y = tile(number)
        return self.window.pixels()[y - 40 : y + 40, x - 40 : x + 40]

    def await_picture(self, number):
        wait_for(lambda: (self.picture_at(number).min(axis=2) > 110).mean() > 0.2, "a thumbnail")

    def await_title(self, name):
        wait_for(lambda: self.window.title().startswith(f"{name} - "), f"the title {name}")

    def click(self, number, dx=0, dy=0):
        x, y = tile(number)
        self.window.send(f"mousemove {x + dx} {y + dy} click 1")

    def test_a_model_turns_opens_and_is_found_again(self):
        self.pack()
        self.write("pack/part1.obj", "not a model\n")
        window = self.launch("pack")
        self.await_picture(11)
        still = self.picture_at(2)
        window.send("mousemove {} {}".format(*tile(2)))
        wait_for(lambda: (self.picture_at(2) != still)[20:, 20:].mean() > 0.05, "the model to turn")
        self.click(10)
        self.await_title("part10.obj")
        window.send("key ctrl+o")
        self.await_title("pack")
        window.send("key Right key Return")
        self.await_title("part11.obj")

    def test_marked_models_are_copied_and_open_together_or_side_by_side(self):
        self.pack()
        window = self.launch("pack")
        self.await_picture(0)
        self.click(3, -52, -52)
        self.click(7)
        window.send("key ctrl+c")
        paths = [str((self.folder / f"pack/part{number}.obj").resolve()) for number in (3, 7)]
        self.assertEqual(read_line(window.process.stdout).strip(), paths[0])
        self.assertEqual(window.process.stdout.readline().strip(), paths[1])
        self.assertEqual(self.desktop.run("xclip", "-o", "-selection", "c").split("\n"), paths)
        window.send("mousemove 750 578 click 1")
        self.await_title("part3.obj and 1 more")
        words = window.arguments()
        self.assertTrue("--spread" in words and "--side-by-side" not in words, words)
        (left, _, _), (right, _, _) = self.info(*words[:2], "--spread")["bounds"]
        self.assertTrue(2 < right - left < 2.5, "two boxes and a gap")
        window.send("key ctrl+o")
        self.await_title("pack")
        window.send("key ctrl+b")
        self.await_title("part3.obj and 1 more")
        wait_for(lambda: "--side-by-side" in window.arguments(), "two panes")
        self.assertNotIn("--spread", window.arguments())

    def test_tiles_that_belong_together_are_not_spread_out(self):
        for x in 0, 1, 2:
            self.write(f"site/{x}.obj", obj(part=box((x, 0, 0), (x + 1, 1, 1))))
        window = self.launch("site")
        self.await_picture(2)
        window.send("key ctrl+a key Return")
        self.await_title("0.obj and 2 more")
        self.assertNotIn("--spread", wait_for(window.arguments, "the command"))

    def test_folders_typing_and_recent_models(self):
        self.pack()
        self.write("pack/more/Oak Chair.obj", obj(part=box()))
        self.write("pack/more/Ash Chair.obj", obj(part=box()))
        window = self.launch("pack")
        self.await_picture(1)
        window.send("mousemove {} {} click --repeat 2 --delay 1 1".format(*tile(0)))
        self.await_title("more")
        window.send("key o key a key k key Return")
        self.await_title("Oak Chair.obj")
        window.send("key ctrl+o mousemove 26 22 click 1")
        self.await_title("pack")
        self.click(1)
        self.await_title("part0.obj")
        window.send("key ctrl+o key ctrl+r")
        self.click(1)
        self.await_title("Oak Chair.obj")

    def test_f5_finds_a_new_model(self):
        self.pack(1)
        window = self.launch("pack")
        self.await_picture(0)
        self.pack(2)
        window.send("key F5")
        self.await_picture(1)

    def test_the_scroll_bar_reaches_the_end_of_thousands(self):
        self.pack(3000)
        window = self.launch("pack")
        self.await_picture(0)
        window.send("mousemove 793 60 mousedown 1 mousemove 793 599 mouseup 1")
        self.await_picture(14)
        self.click(14)
        self.await_title("part2999.obj")

    @needs("3mf")
    def test_a_zip_of_several_models_is_a_folder(self):
        with zipfile.ZipFile(self.folder / "kit.zip", "w") as archive:
            for name in ("a.obj", "deep/b.obj", "deep/c.obj"):
                archive.writestr(name, obj(part=box()))
        window = self.launch("kit.zip")
        self.await_picture(2)
        self.click(1)
        self.await_title("b.obj")
        window.send("key Next")
        self.await_title("c.obj")
        window.send("key ctrl+o key BackSpace")
        self.await_title(self.folder.name)
        window.send("key Return")
        self.await_title("kit.zip")
        window.send("key Escape")
        self.picture(*window.arguments())
        self.assertIn("holds no d.obj", self.tumble("kit.zip/d.obj", "--info", status=1).stderr)

    def test_the_sample_invites_and_ctrl_q_quits(self):
        window = self.launch()
        wait_for(lambda: window.pixels()[34, 400:600, 2].max() == 255, "the invitation")
        window.send("mousemove 520 34 click 1")
        self.await_title(self.folder.name)
        window.send("key ctrl+q")
        self.assertEqual(window.process.wait(TIMEOUT), 0)

    def test_a_failure_that_nobody_would_read_is_shown(self):
        self.write("bad.obj", "not a model\n")
        self.write("good.obj", obj(part=box()))
        start = subprocess.Popen

        def without_reader(command, **options):
            if command[0] == TUMBLE:
                options["stderr"] = subprocess.DEVNULL
            return start(command, **options)

        with mock.patch("subprocess.Popen", without_reader):
            window = self.launch("bad.obj")
        wait_for(lambda: (window.pixels() == (255, 198, 97)).all(axis=2).any(), "the warning")
        window.send("key ctrl+o key Right key Return")
        self.await_title("good.obj")
        window.send("key Escape key Escape")
        self.assertEqual(window.process.wait(TIMEOUT), 0)
