"""Many models at once: --output-dir, and reports on folders."""

import ctypes
import json
import os
import pty
import select
import shutil
import signal
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import CUBE, DIE, TIMEOUT, TUMBLE, TumbleTest, needs, read_picture
from PIL import Image

SMALL = ["--size", "48x32"]


class Bulk(TumbleTest):
    def add_cubes(self, *names):
        for name in names:
            self.write(name, CUBE.read_text())

    def outputs(self):
        folder = self.folder / "out"
        return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())

    def test_folders_are_walked_and_mirrored(self):
        self.add_cubes(
            "in/a/b.obj", "in/C.OBJ", "in/50%d.obj", "in/notes.txt", "in/._C.OBJ", "x/y.obj"
        )
        (self.folder / "in/a/loop").symlink_to("..")
        for spelling in ["in", "in/", "./in//", self.folder / "in"]:
            done = self.tumble(spelling, "x/y.obj", "x/y.obj", *SMALL, "--output-dir", "out")
            passed_over = "tumble: passed over 2 files: 1 .obj, 1 .txt\n"
            self.assertEqual((done.stdout, done.stderr), ("", passed_over))
            self.assertEqual(
                self.outputs(), ["50%d.obj.png", "C.OBJ.png", "a/b.obj.png", "y.obj.png"]
            )

    def test_a_folder_is_listed_once_and_by_its_own_path(self):
        # Each level has two links to the next, so the last has 2 ** 24 paths.
        self.add_cubes("in/z/own.obj", *(f"chain/{level}/m.obj" for level in range(25)))
        (self.folder / "in/alias").symlink_to("z")
        (self.folder / "in/chain").symlink_to("../chain/0")
        for level in range(24):
            for name in "ba":
                (self.folder / f"chain/{level}/{name}").symlink_to(f"../{level + 1}")
        files = [report["file"] for report in self.reports("in", "--info", status=0)[0]]
        expected = [f"in/chain/{'a/' * level}m.obj" for level in range(25)] + ["in/z/own.obj"]
        self.assertCountEqual(files, expected)

    def test_each_picture_is_what_output_draws(self):
        flags = [*SMALL, "--rotate", "10,20,30", "--grid"]
        for threads in [1, 2, 8]:
            self.tumble(DIE, CUBE, *flags, "--threads", threads, "--output-dir", "out")
            for model in [DIE, CUBE]:
                picture = read_picture(self.folder / f"out/{model.name}.png")
                np.testing.assert_equal(picture, self.picture(model, *flags))

    def test_the_other_outputs_are_suffixes(self):
        self.add_cubes("in/a.obj")
        suffixes = ["--depth", ".npy", "--camera", ".json", "--output", "-color.png"]
        self.tumble("in", *SMALL, "--output-dir", "out", "--turntable", 2, *suffixes)
        ends = ["-color.png", ".json", ".npy"]
        self.assertEqual(self.outputs(), [f"a.obj.00{i}{end}" for i in (0, 1) for end in ends])

    @needs("gif")
    def test_a_gif_has_no_number(self):
        self.tumble(CUBE, *SMALL, "--output-dir", "out", "--turntable", 2, "--output", ".gif")
        self.assertEqual(self.outputs(), ["cube.obj.gif"])

    def test_a_bad_file_is_named_and_the_rest_go_on(self):
        self.add_cubes("in/a.obj", "in/z.obj", "other/a.obj")
        self.write("in/empty.obj", "")
        (self.folder / "in/broken.obj").symlink_to("gone")
        done = self.tumble("in", "absent", "other", *SMALL, "--output-dir", "out", status=1)
        named = {line.split(":")[0] for line in done.stderr.splitlines()}
        self.assertEqual(
            named, {"in/empty.obj", "in/broken.obj", "absent", "other/a.obj", "tumble"}
        )
        self.assertIn("2 done, 4 failed", done.stderr)
        self.assertEqual(self.outputs(), ["a.obj.png", "z.obj.png"])

    def test_a_model_that_only_leaves_blank_is_named(self):
        done = self.tumble(CUBE, *SMALL, "--only", "wheel", "--output-dir", "out")
        self.assertRegex(done.stderr, "cube.obj: --only 'wheel' matches no part")

    def test_nothing_to_do_and_nowhere_to_write(self):
        self.add_cubes("in/notes.txt", "file")
        self.assertIn("no models", self.tumble("in", "--output-dir", "out", status=1).stderr)
        self.assertIn("file/out", self.tumble(CUBE, "--output-dir", "file/out", status=1).stderr)

    def test_runs_can_share_a_folder(self):
        names = [f"{i % 5}/{i % 3}/{i}.obj" for i in range(30)]
        self.add_cubes(*(f"in/{name}" for name in names))
        with ThreadPoolExecutor() as runs:
            list(runs.map(lambda _: self.tumble("in", *SMALL, "--output-dir", "out"), range(4)))
        self.assertEqual(self.outputs(), sorted(f"{name}.png" for name in names))
        contents = {(self.folder / "out" / name).read_bytes() for name in self.outputs()}
        self.assertEqual(len(contents), 1)

    def add_textured(self, name, texture):
        corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\n"
        stem = name.split("/")[-1]
        self.write(f"{name}.obj", f"mtllib {stem}.mtl\nusemtl m\n{corners}f 1/1 2/1 3/1\n")
        self.write(f"{name}.mtl", f"newmtl m\nmap_Kd {texture}\n")

    def assert_kept(self, name, *arguments):
        before = (self.folder / name).read_bytes()
        done = self.tumble(*arguments, *SMALL, "--output-dir", "in", status=1)
        self.assertRegex(done.stderr, f"(?m)^{name}: .*not overwritten$")
        self.assertIn(" 1 failed", done.stderr)
        self.assertEqual((self.folder / name).read_bytes(), before)

    def test_another_model_s_texture_is_kept(self):
        self.add_cubes("in/m.obj")
        Image.new("RGB", (4, 4), "red").save(self.folder / "in/m.obj.png")
        self.add_textured("in/z", "m.obj.png")
        self.assert_kept("in/m.obj.png", "in")
        self.assert_kept("in/m.obj.png", "in/m.obj")  # As when another run has z.obj.
        self.assertTrue((self.folder / "in/z.obj.png").exists())

    def test_no_output_replaces_a_stranger_s_file(self):
        self.add_cubes("in/m.obj")
        cases = {
            "in/m.obj.bin": ["--depth", ".bin"],
            "in/m.obj.txt": ["--camera", ".txt"],
            "in/m.obj.gif": ["--output", ".gif"],
            "in/m.obj.001.png": ["--turntable", 2],
        }
        for name, flags in cases.items():
            with self.subTest(name):
                self.write(name, "newmtl m\n")
                self.assert_kept(name, "in", *flags)
        self.assertEqual(len(list((self.folder / "in").iterdir())), 1 + len(cases))

    def test_a_user_s_own_arrays_and_cameras_are_kept(self):
        self.add_cubes("in/m.obj")
        np.save(self.folder / "in/m.obj.npy", np.zeros((32, 48), np.float32))
        self.assert_kept("in/m.obj.npy", "in", "--depth", ".npy")
        self.write("in/m.obj.json", '{"projection":"perspective"}')
        self.assert_kept("in/m.obj.json", "in", "--camera", ".json")

    def test_two_models_cannot_share_a_file_through_a_link(self):
        self.add_cubes("in/a.obj", "in/b.obj")
        (self.folder / "in/a.obj.png").symlink_to("b.obj.png")
        self.assertIn("one file", self.tumble("in", "--output-dir", "in", status=2).stderr)

    def test_a_picture_that_has_become_a_texture_is_kept(self):
        self.add_cubes("in/m.obj")
        self.tumble("in", "--size", "8x8", "--output-dir", "in")
        (self.folder / "in/link.png").symlink_to("m.obj.png")
        for user, texture in [("a", "m.obj.png"), ("z", "m.obj.png"), ("z", "link.png")]:
            self.add_textured(f"in/{user}", texture)
            for threads in [1, 4]:
                with self.subTest(user=user, texture=texture, threads=threads):
                    self.assert_kept("in/m.obj.png", "in", "--threads", threads)
            (self.folder / f"in/{user}.obj").unlink()

    def assert_replaced(self, *flags):
        self.add_cubes("out/a.obj", "out/b.obj")
        contents = []
        for size in ["8x8", "16x16"]:
            self.tumble("out", "--size", size, "--output-dir", "out", *flags)
            contents.append({path.read_bytes() for path in self.folder.glob("out/*.obj.*")})
        self.assertTrue(contents[0] and contents[0].isdisjoint(contents[1]))

    def test_a_second_run_replaces_the_first_s_files(self):
        self.assert_replaced("--depth", ".npy", "--camera", ".json")

    @needs("gif")
    def test_a_second_run_replaces_the_first_s_gifs(self):
        self.assert_replaced("--turntable", 2, "--output", ".gif")

    def test_a_second_run_reads_each_model_no_more_than_the_first(self):
        self.add_cubes("in/a.obj", "in/b.obj")
        libc, opened_or_closed = ctypes.CDLL(None), 0x20 | 0x10
        watch = libc.inotify_init1(os.O_NONBLOCK)
        self.addCleanup(os.close, watch)
        libc.inotify_add_watch(watch, bytes(self.folder / "in/b.obj"), opened_or_closed)
        event_bytes = []
        for _ in range(2):
            self.tumble("in", *SMALL, "--output-dir", "out")
            event_bytes.append(len(os.read(watch, 4096)))
        self.assertEqual(event_bytes[1], event_bytes[0])
        self.assertEqual(self.outputs(), ["a.obj.png", "b.obj.png"])

    def test_a_signal_leaves_no_temporary_file(self):
        self.add_cubes("in/a.obj", "in/b.obj", "in/c.obj")
        self.tumble("in", *SMALL, "--output-dir", "out")
        # Nobody reads this pipe, so the run stops there while the other new pictures wait.
        (self.folder / "out/c.obj.png").unlink()
        os.mkfifo(self.folder / "out/c.obj.png")
        for number, threads in (signal.SIGINT, 1), (signal.SIGTERM, 2), (signal.SIGHUP, 3):
            command = [TUMBLE, "in", *SMALL, "--threads", str(threads), "--output-dir", "out"]
            with subprocess.Popen(
                command, cwd=self.folder, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
            ) as process:
                deadline = time.monotonic() + TIMEOUT
                while time.monotonic() < deadline and not any(self.folder.glob("out/.tumble-*")):
                    time.sleep(0.001)
                process.send_signal(number)
            self.assertEqual(process.returncode, -number)
            self.assertEqual(self.outputs(), ["a.obj.png", "b.obj.png"])

    def peak_kilobytes(self, folder):
        # Python's own memory would count toward a child's peak, so `time` stands between.
        command = ["time", "-f", "%M", TUMBLE, folder, *SMALL, "--aa", "off", "--threads", "1"]
        done = subprocess.run(
            [*command, "--output-dir", "out"], cwd=self.folder, capture_output=True, check=True
        )
        return int(done.stderr.split()[-1])

    @unittest.skipIf(
        os.environ.get("TUMBLE_SANITIZE", "none") != "none", "ASan keeps what is freed"
    )
    def test_memory_does_not_grow_with_the_count_of_files(self):
        for folder, count in [("few", 10), ("many", 100)]:
            for i in range(count):
                shutil.copytree(DIE.parent, self.folder / folder / str(i))
        self.assertLess(self.peak_kilobytes("many"), self.peak_kilobytes("few") + 4096)

    def test_a_terminal_gets_progress(self):
        # Each picture goes into a pipe, so the test holds the run back until progress shows.
        names = [f"{i:03}.obj" for i in range(100)]
        self.add_cubes(*(f"in/{name}" for name in names))
        (self.folder / "out").mkdir()
        for name in names:
            os.mkfifo(self.folder / f"out/{name}.png")
        terminal, its_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, its_end)
        command = [TUMBLE, "in", *SMALL, "--aa", "off", "--threads", "1", "--output-dir", "out"]
        drain = {"stdout": subprocess.DEVNULL, "timeout": TIMEOUT, "check": True}
        with subprocess.Popen(command, cwd=self.folder, stderr=its_end):
            for name in names:
                select.select([terminal], [], [], 0.1)
                subprocess.run(["cat", self.folder / f"out/{name}.png"], **drain)
        shown = b""
        while select.select([terminal], [], [], 0.1)[0]:
            shown += os.read(terminal, 4096)
        self.assertRegex(shown, rb"\A(\r(\d+) of 100 models +\2%)+\r +\r\Z")

    def reports(self, *arguments, status):
        done = self.tumble(*arguments, "--json", status=status)
        return [json.loads(line) for line in done.stdout.splitlines()], done.stderr

    def test_a_folder_gets_a_line_for_each_model(self):
        self.add_cubes("in/b.obj", "in/a/deep.obj", "in/notes.txt", "alone.obj")
        lines, _ = self.reports("in", "alone.obj", "--info", "--check", "--scale", 2, status=0)
        names = [line.pop("file") for line in lines]
        self.assertEqual(names, ["in/a/deep.obj", "alone.obj", "in/b.obj"])
        self.assertEqual(lines, [self.info("alone.obj", "--check", "--scale", 2)] * 3)

    def test_a_failure_in_a_folder_outranks_defects(self):
        self.add_cubes("in/a.obj", "in/z.obj")
        self.write("in/open.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
        lines, _ = self.reports("in", "--check", status=3)
        self.assertEqual([line["holes"] for line in lines], [0, 1, 0])
        self.reports("in", "--info", status=0)
        self.write("in/empty.obj", "")
        again, errors = self.reports("in", "--check", status=1)
        self.assertEqual(again, lines)
        self.assertRegex(errors, r"\Ain/empty.obj: .*\ntumble: 3 done, 1 failed\n\Z")

    def test_a_folder_s_text_names_each_model_safely(self):
        self.add_cubes("in/\x1b[2J.obj", "in/b.obj", "bare/notes.txt")
        alone = self.tumble("in/b.obj", "--check").stdout
        text = self.tumble("in", "--check").stdout
        self.assertEqual(text, f"in/\\x1b[2J.obj:\n{alone}\nin/b.obj:\n{alone}\n")
        self.assertIn("no models", self.tumble("bare", "--info", status=1).stderr)
