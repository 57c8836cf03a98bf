"""The Windows package under wine, held to Linux's build. `packaging/windows test` runs this."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import test_cases
from desktop import Desktop, Window, wait_for
from harness import CUBE, DIE, ROOT, TIMEOUT, TumbleTest, environment, read_picture
from PIL import Image

PACKAGE = Path(os.environ["PACKAGE"])
LINUX = ROOT / "build/tumble"
SIZE = ("--size", "320x240")
FLAT = (*SIZE, "--shading", "unlit", "--eye", "0,0,2", "--target", "0,0,0")
SQUARE = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1 4/1\n"
RED = (255, 0, 0)
COPYING_FFMPEG = """#include <stdio.h>
#include <io.h>
int main(int count, char **words) {
    _setmode(0, 0x8000);
    FILE *movie = fopen(words[count - 1], "wb");
    for (int byte; (byte = getchar()) != EOF;) putc(byte, movie);
}"""


def on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


class WindowsTest(TumbleTest):
    def run_program(self, *command, **options):
        options = {"cwd": self.folder, "env": environment(), "timeout": TIMEOUT} | options
        return subprocess.run(list(map(str, command)), check=True, capture_output=True, **options)

    def compile(self, program, text):
        package = f"-I{PACKAGE}/include", f"-L{PACKAGE}/lib", "-ltumble"
        compiler = os.environ["WINDOWS_CC"].split()
        self.run_program(*compiler, self.write("main.c", text), "-o", program, *package)

    def linux_picture(self, *arguments):
        self.run_program(LINUX, *arguments, "--output", "linux.png")
        return read_picture(self.folder / "linux.png")

    def textured(self, folder, texture):
        """A square in the folder, whose material names that texture."""
        self.write(f"{folder}/m.mtl", f"newmtl m\nKd 1 1 1\nmap_Kd {texture}\n")
        return self.write(f"{folder}/m.obj", "mtllib m.mtl\n" + SQUARE)

    def red(self, name):
        Image.new("RGB", (2, 2), RED).save(path := self.write(name, b""))
        return path

    def is_red(self, *arguments):
        return tuple(self.picture(*arguments, *FLAT)[120, 160, :3]) == RED


class Package(WindowsTest):
    def test_it_has_every_format_whose_library_can_be_had(self):
        wanted = "3mf assimp collada draco exr gif lzf meshopt stb text tiff webp zstd"
        self.assertLessEqual(set(wanted.split()), set(os.environ["TUMBLE_FEATURES"].split()))

    def test_only_the_com_file_asks_for_a_console(self):
        for name, subsystem in (("tumble.exe", "Windows GUI"), ("tumble.com", "Windows CUI")):
            headers = self.run_program("x86_64-w64-mingw32-objdump", "-p", PACKAGE / name).stdout
            self.assertIn(subsystem.encode(), headers)
            self.assertIn(b"cpu", self.run_program("wine", PACKAGE / name, "--version").stdout)

    def test_each_dll_has_a_licence(self):
        owners = {"jpeg8": "libjpeg", "turbojpeg": "libjpeg", "sharpyuv": "libwebp"}
        owners |= {"png16": "libpng", "sdl2_ttf": "sdl2-ttf", "openexrcore": "openexr"}
        owners |= {"vcruntime140": "vc14", "vcruntime140_1": "vc14", "msvcp140": "vc14"}
        licences = [path.name for path in (PACKAGE / "licenses").iterdir()]
        for path in set(PACKAGE.glob("*.dll")) - {PACKAGE / "libtumble-1.dll"}:
            name = path.stem.lower().removeprefix("lib")
            self.assertTrue(any(owners.get(name, name) in each for each in licences), path.name)

    def test_a_program_with_no_manifest_gives_the_library_utf8(self):
        content = (ROOT / "tests/cases/3ds-no-material/model.3ds").read_bytes()
        model = on_windows(self.write("瓦.3ds", content))
        literal = json.dumps(model, ensure_ascii=False)
        self.compile(
            "a.exe",
            "#include <tumble/tumble.h>\n#include <stdio.h>\nint main(void) {"
            f"tumble_model *model = tumble_model_load({literal}, 0, 0);"
            'printf("%d", (int)tumble_model_triangle_count(model)); }',
        )
        counted = self.run_program("wine", "a.exe", env=environment(WINEPATH=on_windows(PACKAGE)))
        self.assertEqual(int(counted.stdout), self.info(model)["triangles"])


class Pictures(WindowsTest):
    def assert_as_on_linux(self, *arguments):
        """The two C libraries may round a sine or a power differently."""
        difference = abs(self.picture(*arguments) - self.linux_picture(*arguments))
        self.assertLess((difference > 2).mean(), 1e-3, arguments)

    def test_each_look_and_instruction_set(self):
        cpu = self.tumble("--version").stdout.split("cpu: ")[1].split()[0]
        for flags in (
            *(f"--cpu {name}" for name in {"baseline", cpu, cpu.replace("512", "2")}),
            "--shading headlight --style wireframe",
            "--shading normals --threads 1",
            "--background none",
        ):
            self.assert_as_on_linux(DIE, *SIZE, *flags.split())

    def test_each_case_in_one_run(self):
        cases = [
            case
            for case in test_cases.CASES
            if all(map(test_cases.has_feature, test_cases.features_of(case)))
        ]
        for case in cases:
            shutil.copytree(case, self.folder / "cases" / case.name)
        flags = ("cases", "--size", "64x64", "--output-dir")
        self.tumble(*flags, "windows", status=1)  # Some cases are meant to fail.
        subprocess.run([LINUX, *flags, "linux"], cwd=self.folder, capture_output=True)
        drawn = {
            system: sorted(path.relative_to(top) for path in top.rglob("*.png"))
            for system in ("windows", "linux")
            if (top := self.folder / system)
        }
        self.assertEqual(drawn["windows"], drawn["linux"])
        self.assertGreater(len(drawn["linux"]), 100)
        for name in drawn["linux"]:
            ours, theirs = (read_picture(self.folder / system / name) for system in drawn)
            self.assertLess((abs(ours - theirs) > 2).mean(), 2e-3, name)

    def test_each_kind_of_output(self):
        for name in ("a.jpg", "a.webp", "a.gif"):
            self.tumble(DIE, *SIZE, "-o", name, *(("--turntable", 2) if "gif" in name else ()))
            self.assertEqual(read_picture(self.folder / name).shape, (240, 320, 4))
        self.tumble(DIE, *SIZE, "-o", "a.png", "--depth", "a.npy")
        self.assertGreater(np.load(self.folder / "a.npy").max(), 0)
        piped = self.tumble(DIE, *SIZE, "-o", "-", text=False).stdout
        self.assertEqual(piped, (self.folder / "a.png").read_bytes())


class Streams(WindowsTest):
    def test_a_model_comes_through_a_pipe(self):
        model = (ROOT / "tests/fuzz/samples/binary.stl").read_bytes()
        piped = self.tumble("-", "--info", "--json", stdin=None, input=model, text=False).stdout
        whole = self.info(self.write("a.stl", model))
        self.assertEqual(json.loads(piped)["bounds"], whole["bounds"])

    def test_a_picture_is_printed_as_on_linux(self):
        flags = CUBE, "--print=blocks", "--shading", "unlit", "--aa", "off"
        on_linux = self.run_program(LINUX, *flags, env=environment(COLORTERM="truecolor")).stdout
        self.assertIn("▀".encode(), on_linux)
        self.assertEqual(self.tumble(*flags, text=False).stdout, on_linux)

    def test_ffmpeg_is_sent_every_frame_and_is_not_taken_from_the_current_folder(self):
        self.compile("ffmpeg.exe", COPYING_FFMPEG)
        flags = DIE, *SIZE, "--turntable", 3, "-o", "a.mp4"
        self.assertIn("not on the PATH", self.tumble(*flags, status=1).stderr)
        on_path = environment(WINEPATH=on_windows(self.folder))
        self.run_program("wine", PACKAGE / "tumble.exe", *flags, env=on_path)
        frames = np.fromfile(self.folder / "a.mp4", np.uint8, 3 * 240 * 320 * 4)
        self.tumble(*flags[:-1], "%d.png")
        last = frames.reshape(3, 240, 320, 4)[2, ..., [2, 1, 0]].transpose(1, 2, 0)
        np.testing.assert_array_equal(last, read_picture(self.folder / "2.png")[..., :3])


class Files(WindowsTest):
    def test_paths_may_have_backslashes_any_script_and_any_length(self):
        for folder in ("größe/瓦 🙂", "/".join(["long" * 20] * 4)):
            self.red(f"{folder}/tex/é.png")
            model = self.textured(folder, "tex\\é.png")
            self.assertTrue(self.is_red(on_windows(model)))
        self.tumble("größe\\", *SIZE, "--output-dir", on_windows(self.folder / "新/b"))
        self.assertTrue((self.folder / "新/b/瓦 🙂/m.obj.png").exists())
        self.assertIn("größe\\无.obj", self.tumble("größe\\无.obj", "--info", status=1).stderr)

    def test_a_model_reads_only_its_own_folder(self):
        secret, own = self.red("private/secret.png"), self.red("model/deep/own.png")
        self.assertTrue(self.is_red(self.textured("model", on_windows(own))))
        climbing = "..\\private\\secret.png"
        for name in (on_windows(secret), climbing, climbing.replace("\\", "%5C"), "NUL"):
            self.assertFalse(self.is_red(self.textured("model", name)), name)
        model = self.textured("model", on_windows(secret))
        self.assertTrue(self.is_red(model, "--confine", on_windows(self.folder)))
        self.red("textures/beside.png")
        self.assertTrue(self.is_red(self.textured("model", "..\\Textures\\beside.png")))

    def test_a_save_replaces_the_file_in_one_step_and_never_an_input(self):
        old = self.write("a.png", "old")
        with old.open() as reader:
            self.tumble(CUBE, *SIZE, "-o", "a.png")
            self.assertEqual(reader.read(), "old")
        self.assertEqual(read_picture(old).shape, (240, 320, 4))
        self.assertEqual(os.listdir(self.folder), ["a.png"])
        refused = self.tumble(self.textured(".", "a.png"), "-o", ".\\A.PNG", status=1)
        self.assertIn("is an input", refused.stderr)
        self.tumble(CUBE, *SIZE, "-o", "NUL")


class Windows(WindowsTest):
    @classmethod
    def setUpClass(cls):
        cls.desktop = Desktop("1600x1200")
        cls.addClassCleanup(cls.desktop.close)
        # Wine keeps the display, or the lack of one, that its first window had. Its own programs
        # are started here, since they would otherwise hold on to a test's pipes.
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "timeout": TIMEOUT}
        for command in ("wineserver --kill", "wineserver --persistent", "wineboot"):
            subprocess.run(command.split(), env=cls.desktop.environment, **quiet)

    def launch(self, *arguments):
        window = Window(self.desktop, arguments, self.folder)
        self.addCleanup(window.close)
        return window

    def assert_shows(self, window, *arguments):
        expected = self.linux_picture(*arguments)[..., :3]

        def matches():
            pixels = window.pixels()
            return pixels.shape == expected.shape and (abs(pixels - expected) > 2).mean() < 1e-3

        wait_for(matches, f"the window to show {arguments}")

    def test_a_drag_orbits_and_escape_quits(self):
        window = self.launch(DIE, *SIZE, "--eye", "0,0,5", "--target", "0,0,0")
        self.assert_shows(window, DIE, *SIZE, "--eye", "0,0,5", "--target", "0,0,0")
        window.send("mousemove 160 120 mousedown 1 mousemove 190 120 mousemove 214 132 mouseup 1")
        eye, _ = window.camera()
        self.assertAlmostEqual(np.degrees(np.arctan2(eye[0], eye[2])), -45)
        self.assertAlmostEqual(np.degrees(np.arcsin(eye[1] / 5)), 10)
        window.send("key Escape key Escape")
        self.assertEqual(window.process.wait(TIMEOUT), 0)

    def test_a_dropped_file_opens_and_reloads(self):
        window = self.launch(CUBE, *FLAT)
        self.assert_shows(window, CUBE, *FLAT)
        texture = self.red("瓦/é.png")
        window.drop(self.textured("瓦", "é.png").rename(self.folder / "瓦/größe.obj"))
        wait_for(lambda: "größe.obj" in window.title(), "the dropped file")
        wait_for(lambda: (window.pixels() == RED).all(axis=2).any(), "the texture")
        Image.new("RGB", (2, 2), (0, 255, 0)).save(texture)
        wait_for(lambda: (window.pixels() == (0, 255, 0)).all(axis=2).any(), "the new texture")

    def text_height(self):
        """Of the first line of the help, in pixels."""
        window = self.launch(CUBE, "--size", "1400x1000", "--background", "black", "--hide", "*")
        window.send("key h")
        rows = wait_for(lambda: [*np.flatnonzero(window.pixels().max(axis=(1, 2)) > 150)], "text")
        window.close()
        return next(i for i, row in enumerate(rows) if row != rows[0] + i)

    def set_density(self, dots_an_inch):
        setting = "HKCU\\Control Panel\\Desktop", "/v", "LogPixels", "/t", "REG_DWORD", "/f"
        self.desktop.run("wine", "reg", "add", *setting, "/d", dots_an_inch)

    def test_text_has_the_screens_scale_and_is_not_stretched(self):
        ordinary = self.text_height()
        self.addCleanup(self.set_density, 96)
        self.set_density(192)
        self.assertAlmostEqual(self.text_height() / ordinary, 2, delta=0.3)
        self.assert_shows(self.launch(DIE, *SIZE), DIE, *SIZE)
