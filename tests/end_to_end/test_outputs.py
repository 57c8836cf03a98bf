"""What is in the files that tumble writes, and how they reach the disk."""

import io
import json
import os
import resource
import shutil
import stat

import numpy as np
from harness import CUBE, DIE, TumbleTest, needs, read_picture
from PIL import Image, ImageSequence

SMALL = ["--size", "96x64"]


def unproject(depth, camera):
    """The scene's points under the pixels that have a depth."""
    rows, columns = np.nonzero(depth)
    pixels = np.stack([columns + 0.5, rows + 0.5, np.ones(len(rows))])
    points = np.linalg.inv(camera["K"]) @ pixels
    if camera["projection"] == "perspective":
        points *= depth[rows, columns]
    points[2] = depth[rows, columns]
    return (np.linalg.inv(camera["world_to_camera"]) @ [*points, np.ones(len(rows))])[:3].T


class Saving(TumbleTest):
    def names(self):
        return sorted(path.name for path in self.folder.iterdir())

    def test_standard_output_pipes_and_devices(self):
        self.tumble(CUBE, *SMALL, "--output", "a.png")
        expected = (self.folder / "a.png").read_bytes()
        for name in ["-", "/dev/stdout"]:
            self.assertEqual(
                self.tumble(CUBE, *SMALL, "--output", name, text=False).stdout, expected
            )

        os.mkfifo(self.folder / "pipe")
        with open(os.open(self.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
            self.tumble(CUBE, *SMALL, "--output", "pipe")
            self.assertEqual(pipe.read(), expected)
        self.assertTrue((self.folder / "pipe").is_fifo())

    def test_a_terminal_gets_no_binary(self):
        terminal, its_end = os.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, its_end)
        for flag, status in {"--output": 2, "--depth": 2, "--camera": 0}.items():
            self.tumble(CUBE, *SMALL, flag, "-", status=status, stdout=its_end)
        self.assertTrue(os.read(terminal, 100).startswith(b'{"software"'))

    def test_a_full_disk_is_a_failure(self):
        for arguments in [["--output", "-"], ["--info"], ["--info", "--json"], ["--help"]]:
            with open("/dev/full", "wb") as full:
                done = self.tumble(CUBE, *SMALL, *arguments, status=1, stdout=full)
            self.assertIn("No space left", done.stderr)

    def test_a_write_that_fails_leaves_the_old_file(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        old = self.write("old", "precious")
        for flag in ["--output", "--depth", "--camera"]:
            for name in ["old", "new"]:
                done = self.tumble(CUBE, *SMALL, flag, name, status=1, preexec_fn=limit_files)
                self.assertRegex(done.stderr, f"^{name}: cannot write")
        self.assertEqual((self.names(), old.read_text()), (["old"], "precious"))

    def test_an_unwritable_output_stops_the_others_too(self):
        for name in ["nowhere/a.npy", "."]:
            done = self.tumble(CUBE, "--output", "a.png", "--depth", name, status=1)
            self.assertRegex(done.stderr, f"^{name}: cannot write.*\n$")
        self.assertEqual(self.names(), [])

    def test_replacing_keeps_links_and_permissions(self):
        self.write("real.png", "old").chmod(0o640)
        (self.folder / "link.png").symlink_to("real.png")
        self.tumble(CUBE, *SMALL, "--output", "link.png")
        self.assertEqual(read_picture(self.folder / "real.png").shape, (64, 96, 4))
        self.assertEqual(stat.S_IMODE((self.folder / "real.png").stat().st_mode), 0o640)

    def test_a_link_to_a_new_file_stays_a_link(self):
        (self.folder / "far").mkdir()
        (self.folder / "link.png").symlink_to("far/next.png")
        (self.folder / "far/next.png").symlink_to("new.png")
        self.tumble(CUBE, *SMALL, "--output", "link.png")
        self.assertEqual(read_picture(self.folder / "far/new.png").shape, (64, 96, 4))
        self.assertTrue((self.folder / "link.png").is_symlink())

    def test_two_outputs_with_one_file_are_wrong_usage(self):
        (self.folder / "here").symlink_to(".")
        (self.folder / "soft").symlink_to("x")
        os.link(self.write("old", "old"), self.folder / "hard")
        before = self.names()
        for flags in [
            "--output x --depth ./x",
            "--output x --ids here/x",
            "--output x --camera soft",
            "--output old --normals hard",
            "--output - --depth /dev/stdout",
            "--output /dev/stdout --info",
            "--output x1%d --depth x%d --turntable 11",
        ]:
            done = self.tumble(CUBE, *SMALL, *flags.split(), status=2)
            self.assertIn("are one file", done.stderr)
        self.assertEqual(self.names(), before)

    def test_a_later_job_cannot_drop_a_check(self):
        for job in "--print", "--terminal", "--benchmark=1":
            self.assertIn("--check", self.tumble(CUBE, "--check", job, status=2).stderr)

    def test_a_number_is_no_name_for_a_camera_file(self):
        for value in "1", "#2", "0,1.5,-3":
            self.assertIn("--camera", self.tumble(CUBE, "--camera", value, status=2).stderr)
        self.assertEqual(self.names(), [])

    def test_an_input_is_never_overwritten(self):
        for source in DIE.parent.glob("die*"):
            shutil.copy(source, self.folder)
        (self.folder / "soft.png").symlink_to("die.mtl")
        os.link(self.folder / "die.obj", self.folder / "hard.png")
        shutil.copy(CUBE, self.folder)
        undrawn = "map_Ks -s 2 shine.png\nnewmtl spare\nmap_Kd spare.png\n"
        self.write("die.mtl", (self.folder / "die.mtl").read_text() + undrawn)
        self.write("shine.png", "precious")
        self.write("spare.png", "precious")
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        for name in self.names():
            for flag, status in ("--output", 1), ("--depth", 2 if name.endswith(".png") else 1):
                self.assertIn(name, self.tumble("die.obj", flag, name, status=status).stderr)
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)


class TrainingData(TumbleTest):
    def test_depth_lands_on_the_surface(self):
        views = ["", "--ortho", "--up z --roll 30 --fov 70", "--eye 0.2,0.1,0.3 --target 1,1,1"]
        outputs = ["--depth", "d%03d.npy", "--camera", "c%03d.json", "--turntable", 3]
        centre = np.array([500000.25, 20, 4000000.5])
        for flags, offset in [*((view, 0 * centre) for view in views), ("", centre)]:
            translation = ",".join(map(str, offset))
            self.tumble(CUBE, *SMALL, *outputs, "--translate", translation, *flags.split())
            for frame in range(3):
                with self.subTest(flags, frame=frame):
                    depth = np.load(self.folder / f"d{frame:03}.npy")
                    camera = json.loads((self.folder / f"c{frame:03}.json").read_text())
                    self.assertEqual((depth.shape, depth.dtype), ((64, 96), np.float32))
                    points = unproject(depth, camera) - offset
                    self.assertGreater(len(points), 1000)
                    np.testing.assert_allclose(np.abs(points).max(axis=1), 1, atol=1e-3)

    def test_depth_is_never_antialiased(self):
        picture = self.picture(
            DIE, *SMALL, "--background", "none", "--aa", "off", "--depth", "a.npy"
        )
        self.tumble(DIE, *SMALL, "--depth", "b.npy")
        np.testing.assert_equal(np.load(self.folder / "a.npy"), np.load(self.folder / "b.npy"))
        np.testing.assert_equal(np.load(self.folder / "a.npy") > 0, picture[..., 3] == 255)

    def test_normals_are_in_the_scene_s_axes(self):
        for view, color in {"right": [255, 128, 128], "bottom": [128, 0, 128]}.items():
            picture = self.picture(CUBE, *SMALL, "--shading", "normals", "--view", view)
            np.testing.assert_allclose(picture[32, 48, :3], color, atol=1)

    def test_transparent_edges_have_no_fringe(self):
        picture = self.picture(CUBE, *SMALL, "--shading", "unlit", "--background", "none")
        alpha = picture[..., 3]
        self.assertGreater(np.count_nonzero((alpha > 0) & (alpha < 255)), 50)
        np.testing.assert_allclose(picture[alpha > 0][:, :3], 204, atol=2)


class Turntable(TumbleTest):
    def frames(self, count, *arguments):
        self.tumble(*arguments, "--turntable", count, "--output", "100%-%03d.png")
        self.assertEqual(len(list(self.folder.glob("100%-*"))), count)
        return [read_picture(self.folder / f"100%-{frame:03}.png") for frame in range(count)]

    def test_frames_go_round_by_azimuth(self):
        view = [DIE, *SMALL, "--eye", "0,2,6"]
        for frame, picture in enumerate(self.frames(4, *view)):
            np.testing.assert_equal(picture, self.picture(*view, "--azimuth", 90 * frame))

    def test_a_long_model_is_never_cropped(self):
        for flags in ["", "--ortho", "--view front", "--up z --elevation 60", "--target 3,0,0"]:
            with self.subTest(flags):
                view = [*SMALL, "--scale", "9,1,1", "--background", "none", "--aa", "off"]
                covered = np.any(self.frames(24, CUBE, *view, *flags.split()), axis=0)[..., 3]
                self.assertFalse(covered[[0, -1]].any() or covered[:, [0, -1]].any())
                covered[8:-8, 12:-12] = False
                self.assertTrue(covered.any(), "it is framed too loosely")

    def test_frames_can_be_streamed(self):
        stream = self.tumble(CUBE, *SMALL, "--turntable", 3, "--output", "-", text=False).stdout
        self.assertEqual(stream.count(b"\x89PNG"), 3)
        self.assertEqual(Image.open(io.BytesIO(stream)).size, (96, 64))

    @needs("gif")
    def test_a_turn_takes_five_seconds_unless_browsers_cannot_keep_up(self):
        for count, milliseconds in (2, 5000), (8, 5000), (60, 5000), (200, 5000), (300, 6000):
            view = [CUBE, "--size", "24x24", "--aa", "off", "--turntable", count]
            self.tumble(*view, "--output", "turn.gif")
            with Image.open(self.folder / "turn.gif") as gif:
                delays = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
            self.assertEqual((len(delays), sum(delays)), (count, milliseconds))
            self.assertGreaterEqual(min(delays), max(20, max(delays) - 10))

    @needs("gif")
    def test_the_gif_loops_and_matches_the_frames(self):
        for background in ["336699", "none"]:
            view = [DIE, *SMALL, "--background", background]
            self.tumble(*view, "--turntable", 9, "--output", "turn.gif")
            with Image.open(self.folder / "turn.gif") as gif:
                self.assertEqual((gif.n_frames, gif.info["loop"]), (9, 0))
                frames = [
                    np.asarray(frame.convert("RGBA")) for frame in ImageSequence.Iterator(gif)
                ]
            colors = set()
            for frame, expected in zip(frames, self.frames(9, *view)):
                shown = expected[..., 3] >= 128
                np.testing.assert_equal(frame[..., 3] == 255, shown)
                self.assertLess(np.abs(frame - expected)[shown][:, :3].mean(), 2)
                if background != "none":
                    np.testing.assert_equal(frame[0, 0], [0x33, 0x66, 0x99, 255])
                colors |= set(map(bytes, frame[shown]))
            self.assertLessEqual(len(colors), 256, "the frames do not share one palette")
