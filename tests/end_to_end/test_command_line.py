"""Flags, messages and exit statuses."""

import json

import numpy as np
from harness import CUBE, DIE, TumbleTest, environment, has_feature
from PIL import Image

POINT = "v 1 2 3\n"


class Usage(TumbleTest):
    def assert_one_line(self, arguments, status, *words):
        with self.subTest(arguments):
            done = self.tumble(*arguments, status=status)
            self.assertEqual(done.stdout, "")
            self.assertEqual(done.stderr.count("\n"), 1, done.stderr)
            for word in words:
                self.assertIn(word, done.stderr)

    def test_help_fits_a_terminal(self):
        text = self.tumble("--help", "--info").stdout
        self.assertIn("--ortho-height H", text)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)

    def test_version_names_the_instruction_set(self):
        self.assertRegex(self.tumble("--version").stdout, r"^tumble \d.*\ncpu: (baseline|avx)")
        self.assertIn("cpu: baseline", self.tumble("--version", "--cpu", "baseline").stdout)

    def test_a_wrong_value_names_its_flag(self):
        wrong = {
            "--size": ["0x10", "10", "10x", "16385x1", "10x10x10", "-5x5", "1.5x2"],
            "--eye": ["1,2", "1,2,3,4", "1,2,x", "nan,0,0", "inf,0,0", "1,,3", "1,2,3,", ""],
            "--fov": ["0", "180", "wide"],
            "--ortho-height": ["0", "-1"],
            "--scale": ["0", "1,2"],
            "--rotate": ["1,2", "0,0,0,90"],
            "--section": ["0,0,0,1", "1,0,0"],
            "--background": ["fff", "red", "0x1234", "1234567"],
            "--shading": ["phong"],
            "--up": ["w"],
            "--aa": ["yes"],
            "--threads": ["0", "-1", "2x", "99999999999999999999"],
            "--label": ["1,2,3", "1,2:text"],
            "--measure": ["1,2,3", "1,2,3:4,5"],
        }
        for flag, values in wrong.items():
            for value in values:
                self.assert_one_line([CUBE, "--info", flag, value], 2, flag, f"'{value}'")

    def test_wrong_flags(self):
        self.assert_one_line(["--colour"], 2, "--colour", "--help")
        self.assert_one_line(["-x"], 2, "-x")
        self.assert_one_line(["--size"], 2, "--size")
        self.assert_one_line(["--grid=on"], 2, "--grid")
        self.assert_one_line(["--print=crayon"], 2, "ascii")
        self.assert_one_line(["--\033[2J"], 2, r"--\x1b[2J")

    def test_flags_that_make_no_sense_together(self):
        self.assert_one_line(["--json"], 2, "--info")
        self.assert_one_line(["--turntable", 3], 2, "--output")
        self.assert_one_line(["--turntable", 3, "--output", "a.png"], 2, "%03d")
        self.assert_one_line(["--turntable", 3, "--output", "a.gif", "--depth", "d.npy"], 2, "%03d")
        self.assert_one_line(["--info", "--output", "-"], 2, "standard output")
        self.assert_one_line(["--output", "a", "--depth", "a"], 2, "--depth")
        self.assert_one_line(["--output", "a.tga"], 2, "PNG")
        self.assert_one_line(["-o", "a.mp4"], 2, "--turntable")
        self.assert_one_line(["-o", "a.jpg", "--background", "none"], 2, "transparent")
        for typed, meant in {
            "--ouptut": "--output",
            "--colour": "--color",
            "-grid": "--grid",
            "--turn": "--turntable",
            "--backgroundcolor=0": "--background",
        }.items():
            self.assert_one_line([typed], 2, f"did you mean {meant}?")
        self.assert_one_line(["--xyzzy"], 2, "--help lists them")
        self.assert_one_line(["--output-dir", "out"], 2, "models")
        self.assert_one_line(["--eye", "1,1,1", "--target", "1,1,1", "--info"], 2, "same point")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_files_that_cannot_be_read(self):
        self.write("empty.obj", "")
        (self.folder / "folder.obj").mkdir()
        for name in ["missing.obj", "empty.obj", "folder.obj"]:
            self.assert_one_line([name, "--output", "a.png"], 1, name)
        self.assertFalse((self.folder / "a.png").exists())

    def test_with_no_display_or_terminal_it_names_output(self):
        self.assert_one_line([CUBE], 1, "--output")

    def test_a_display_that_is_gone_is_one_line(self):
        # A name with no number reaches no server.
        x11, wayland = {"DISPLAY": ":"}, {"WAYLAND_DISPLAY": "gone"}
        runtime = {"XDG_RUNTIME_DIR": str(self.folder)}
        for names in [x11, wayland, x11 | wayland, x11 | wayland | runtime]:
            with self.subTest(names):
                variables = environment(DBUS_SESSION_BUS_ADDRESS="disabled:")
                variables.pop("XDG_RUNTIME_DIR", None)
                done = self.tumble(CUBE, status=1, env=variables | names)
                self.assertRegex(done.stderr, r"\Atumble: cannot open the display.*--output\n\Z")

    def test_a_flag_works_or_says_that_the_build_lacks_it(self):
        flags = {
            "gif": ["--output", "a.gif"],
            "text": ["--label", "0,0,0:a", "--output", "a.png"],
            "terminal": ["--print=sixel"],
        }
        for feature, arguments in flags.items():
            if not has_feature(feature):
                self.assert_one_line([CUBE, *arguments], 1, "build")
            else:
                self.tumble(CUBE, "--size", "40x20", *arguments)

    def test_order_and_spelling(self):
        self.write("-point.obj", POINT)
        info = self.info("--translate", "9,9,9", "./-point.obj", "--translate=-1,-2,-3")
        self.assertEqual(info["bounds"], [[0, 0, 0], [0, 0, 0]])
        self.assertIn("points     1", self.tumble("--info", "--", "-point.obj").stdout)


class Info(TumbleTest):
    def test_the_cube(self):
        done = self.tumble(CUBE, "--info", "--json")
        info = json.loads(done.stdout)
        self.assertEqual(done.stderr, "")
        self.assertEqual([info[key] for key in ("triangles", "lines", "points")], [12, 0, 0])
        self.assertEqual(info["bounds"], [[-1, -1, -1], [1, 1, 1]])
        self.assertEqual(info["parts"], [{"name": "cube", "triangles": 12}])

    def test_with_check_it_gives_both_reports(self):
        self.write("open.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")

        def report(*flags):
            return self.tumble("open.obj", *flags, status=3 if "--check" in flags else 0).stdout

        merged = json.loads(report("--info", "--json")) | json.loads(report("--check", "--json"))
        for both in [("--info", "--check"), ("--check", "--info")]:
            self.assertEqual(report(*both), report("--info") + report("--check"))
            self.assertEqual(json.loads(report(*both, "--json")), merged)

    def test_the_sample_is_the_die(self):
        self.assertEqual(self.info(), self.info(DIE))
        np.testing.assert_equal(
            self.picture("--size", "64x64"), self.picture(DIE, "--size", "64x64")
        )

    def test_names_stay_text(self):
        self.write("a.obj", b'v 0 0 0\nv 1 0 0\nv 0 1 0\no a\x1b[2J"\xe9\xc3\xa9\nf 1 2 3\n')
        self.assertEqual(self.info("a.obj")["parts"][0]["name"], 'a\x1b[2J"\\xe9é')
        self.assertIn('\\x1b[2J"\\xe9é: 1 triangle\n', self.tumble("a.obj", "--info").stdout)

    def test_bounds_keep_every_digit(self):
        self.write("a.obj", "v 0.1 0 0\n")
        self.assertEqual(self.info("a.obj", "--translate", "0.2,0,0")["bounds"][0][0], 0.1 + 0.2)

    def test_the_model_transform(self):
        self.write("point.obj", POINT)
        cases = {
            "--scale 2": [2, 4, 6],
            "--scale 2,-1,3 --pivot 1,1,1": [1, 0, 7],
            "--rotate 90,0,0": [1, -3, 2],
            "--rotate 0,90,0": [3, 2, -1],
            "--rotate 0,0,90": [-2, 1, 3],
            "--rotate 90,90,0": [2, -3, -1],
            "--rotate 5,5,5,120": [3, 1, 2],
            "--translate 10,0,0 --rotate 0,0,90 --scale 2,1,1": [8, 2, 3],
            "--rotate 0,0,1,180 --pivot 1,0,0 --translate 0,0,1": [1, -2, 4],
        }
        for flags, expected in cases.items():
            with self.subTest(flags):
                bounds = self.info("point.obj", *flags.split())["bounds"]
                np.testing.assert_allclose(bounds[0], expected, atol=1e-14)

    def test_an_object_or_a_word_selects_groups(self):
        starts = ["o Car\ng wheel", "g front door", "o Bus\ng wheel", "o Old Van"]
        quads = [
            f"{start}\nv {x} 0 0\nv {x + 1} 0 0\nv {x + 1} 1 0\nv {x} 1 0\nf -4 -3 -2 -1\n"
            for x, start in enumerate(starts)
        ]
        self.write("fleet.obj", "".join(quads))
        names = [part["name"] for part in self.info("fleet.obj")["parts"]]
        self.assertEqual(names, ["wheel", "front door", "wheel", "Old Van"])
        view = "--size 32x8 --view front --ortho-height 1 --background none".split()
        view += ["--target", "2,0.5,0", "--output", "out.png"]
        cases = {"Car": [0, 1], "wheel": [0, 2], "door": [1], "Bus/wh*": [2]}
        cases |= {"#4": [3], "Van": [], "C*l": []}
        for glob, parts in cases.items():
            with self.subTest(glob):
                warnings = self.tumble("fleet.obj", *view, "--hide", glob).stderr
                with Image.open(self.folder / "out.png") as image:
                    alpha = np.asarray(image.convert("RGBA"))[4, 4::8, 3]
                self.assertEqual(list(np.flatnonzero(alpha == 0)), parts)
                self.assertEqual("matches no part" in warnings, not parts)

    def test_a_glob_that_matches_nothing_is_pointed_out(self):
        self.assertIn("'cub'", self.tumble(CUBE, "--info", "--only", "cub").stderr)
        self.assertEqual(self.tumble(CUBE, "--info", "--only", "cub*").stderr, "")
        self.write("a.obj", CUBE.read_text().replace("o cube", "o wheel[1]"))
        self.assertEqual(self.tumble("a.obj", "--info", "--only", "wheel[1]").stderr, "")


class Camera(TumbleTest):
    def camera(self, flags):
        arguments = [CUBE, "--size", "40x20", "--camera", "-", *flags.split()]
        camera = json.loads(self.tumble(*arguments).stdout)
        camera["eye"] = np.linalg.inv(camera["world_to_camera"])[:3, 3]
        camera["axes"] = np.array(camera["world_to_camera"])[:3, :3]
        return camera

    def test_the_matrices_are_opencv_s(self):
        camera = self.camera("--eye 1,2,5 --target 1,2,0 --fov 90")
        self.assertEqual(camera["projection"], "perspective")
        np.testing.assert_allclose(camera["K"], [[10, 0, 20], [0, 10, 10], [0, 0, 1]])
        expected = [[1, 0, 0, -1], [0, -1, 0, 2], [0, 0, -1, 5], [0, 0, 0, 1]]
        np.testing.assert_allclose(camera["world_to_camera"], expected, atol=1e-15)
        self.assertEqual(self.camera("--ortho-height 4")["K"], [[5, 0, 20], [0, 5, 10], [0, 0, 1]])

    def test_where_the_eye_goes(self):
        azimuth, elevation = np.radians([35, 25])
        level = np.cos(elevation)
        cases = {
            "": [level * np.sin(azimuth), np.sin(elevation), level * np.cos(azimuth)],
            "--azimuth 90 --elevation 0": [1, 0, 0],
            "--up z --view front": [0, -1, 0],
            "--up +Z --view top": [0, 0, 1],
            "--view left": [-1, 0, 0],
            "--view top --view back": [0, 0, -1],
            "--view top --eye 0,0,3": [0, 0, 1],
            "--eye 0,0,3 --azimuth 20 --view right": [1, 0, 0],
            "--view front --azimuth 90": [1, 0, 0],
            "--view bottom --up -z": [0, 0, 1],
        }
        for flags, direction in cases.items():
            with self.subTest(flags):
                eye = self.camera(flags)["eye"]
                np.testing.assert_allclose(eye / np.linalg.norm(eye), direction, atol=1e-14)
        np.testing.assert_allclose(
            self.camera("--eye 0,3,4 --azimuth -90")["eye"], [-4, 3, 0], 0, 1e-14
        )
        np.testing.assert_allclose(self.camera("--eye 0,0,0")["eye"], [0, 0, 0], atol=1e-14)

    def test_from_above_the_front_is_at_the_bottom(self):
        for flags in ["--view top", "--elevation 90", "--eye 0,7,0"]:
            np.testing.assert_allclose(self.camera(flags)["axes"][1], [0, 0, 1], atol=1e-14)

    def test_the_last_projection_wins(self):
        self.assertEqual(self.camera("--view top --fov 30")["projection"], "perspective")
        self.assertEqual(self.camera("--fov 30 --ortho")["projection"], "orthographic")

    def test_the_model_fills_the_picture_at_any_size(self):
        for flags in ["--scale 1e-6", "--scale 1e9", "--translate 5e6,0,4e6 --ortho", "--fov 120"]:
            with self.subTest(flags):
                arguments = ["--size", "200x100", "--background", "none", *flags.split()]
                rows = np.flatnonzero(self.picture(DIE, *arguments)[..., 3].any(axis=1))
                margin = min(rows[0], 99 - rows[-1])
                self.assertTrue(2 <= margin <= 10, margin)


class Benchmark(TumbleTest):
    def test_it_reports_and_saves_its_last_frame(self):
        view = [DIE, "--size", "96x64", "--eye", "0,2,6", "--aa", "off"]
        report = json.loads(self.tumble(*view, "--benchmark", 4, "--output", "last.png").stdout)
        self.assertEqual(list(report), ["frames", "triangles", "mean_ms", "median_ms"])
        self.assertEqual((report["frames"], report["triangles"]), (4, self.info()["triangles"]))
        self.assertGreater(min(report["mean_ms"], report["median_ms"]), 0)
        self.tumble(*view, "--azimuth", 270, "--output", "turned.png")
        last, turned = ((self.folder / name).read_bytes() for name in ("last.png", "turned.png"))
        self.assertEqual(last, turned)
