"""What is in the files that tumble writes, and how they reach the disk."""

import io
import json
import os
import resource
import shutil
import stat
import subprocess

import numpy as np
from harness import CUBE, DIE, TumbleTest, environment, needs, read_picture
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


class Formats(TumbleTest):
    def assert_near(self, pixels, expected):
        shown = expected[..., 3] == 255
        self.assertLess(np.abs(pixels[..., :3] - expected[..., :3])[shown].mean(), 3)

    def test_a_jpeg_is_the_picture(self):
        expected = self.picture(DIE, *SMALL, "--background", "#ffffff")
        self.tumble(DIE, *SMALL, "--background", "white", "-o", "a.JPG")
        with Image.open(self.folder / "a.JPG") as image:
            self.assertEqual(image.format, "JPEG")
        self.assert_near(read_picture(self.folder / "a.JPG"), expected)

    @needs("webp")
    def test_a_webp_is_a_picture_or_a_loop_and_keeps_alpha(self):
        view = [DIE, "--size", "200x150", "--background", "none"]
        self.tumble(*view, "-o", "a.webp")
        self.assert_near(read_picture(self.folder / "a.webp"), self.picture(*view))
        for name in "turn.webp", "%d.webp":
            self.tumble(*view, "--turntable", 3, "-o", name)
        with Image.open(self.folder / "turn.webp") as loop:
            self.assertEqual((loop.n_frames, loop.info["loop"]), (3, 0))
            for i, frame in enumerate(ImageSequence.Iterator(loop)):
                pixels, expected = np.asarray(frame), read_picture(self.folder / f"{i}.webp")
                np.testing.assert_equal(pixels[..., 3], expected[..., 3])
                self.assert_near(pixels, expected)
                self.assertAlmostEqual(frame.info["duration"], 5000 / 3, delta=1)

    def test_an_mp4_has_every_frame_at_an_even_size(self):
        view = [DIE, "--size", "199x150", "--turntable", 6, "--fps", 12]
        self.tumble(*view, "-o", "a; b.mp4")
        self.tumble(*view, "-o", "%d.png")
        decode = ["ffmpeg", "-v", "error", "-i", "a; b.mp4", "-r", "12", "out%d.png"]
        subprocess.run(decode, cwd=self.folder, check=True, stdin=subprocess.DEVNULL)
        self.assertEqual(len(list(self.folder.glob("out*"))), 6)
        for i in range(6):
            pixels = read_picture(self.folder / f"out{i + 1}.png")
            self.assert_near(pixels[:, :199], read_picture(self.folder / f"{i}.png"))

    def test_an_absent_or_failing_ffmpeg_is_named_and_the_old_file_stays(self):
        old = self.write("a.mp4", "old")
        view = [DIE, "--turntable", 2, "-o", "a.mp4"]
        options = {"status": 1, "env": environment(PATH=str(self.folder))}
        self.assertIn("not on the PATH", self.tumble(*view, **options).stderr)
        self.write("ffmpeg", "#!/bin/sh\necho half; echo no codec >&2; exit 1").chmod(0o755)
        self.assertIn("ffmpeg failed: no codec", self.tumble(*view, **options).stderr)
        self.assertEqual(old.read_text(), "old")

    @needs("webp")
    def test_output_dir_replaces_only_its_own_in_each_format(self):
        for suffix, *more in [".jpg"], [".webp"], [".mp4", "--turntable", 2]:
            command = [CUBE, *SMALL, *more, "--output-dir", "out", "-o", suffix]
            self.tumble(*command)
            self.tumble(*command)
            path = self.folder / f"out/cube.obj{suffix}"
            path.write_bytes(path.read_bytes().replace(b"tumble", b"camera"))
            self.assertIn("not written by tumble", self.tumble(*command, status=1).stderr)

    @needs("gif")
    def test_a_gif_keeps_the_mean_of_a_gradient_that_its_palette_cannot_hold(self):
        corners = "v -1 -1 0 1 0 0\nv 1 -1 0 0 1 0\nv 1 1 0 0 0 1\nv -1 1 0 1 1 1\nf 1 2 3 4\n"
        view = [self.write("a.obj", corners), "--view", "front", "--ortho-height", 2]
        view += ["--size", "400x400", "--shading", "unlit"]
        self.tumble(*view, "-o", "a.gif")
        errors = (read_picture(self.folder / "a.gif") - self.picture(*view))[..., :3]
        blurred = errors.reshape(100, 4, 100, 4, 3).mean(axis=(1, 3))
        self.assertLess(np.abs(blurred).mean(), 0.6 * np.abs(errors).mean())
