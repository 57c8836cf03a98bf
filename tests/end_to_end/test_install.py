"""What `meson install` gives: the command, its manuals and desktop files, and the library."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from harness import DIE, ROOT, TIMEOUT, TUMBLE, TumbleTest, environment, needs, read_picture

# The names in the table of options, read from its source and not from --help.
OPTIONS = re.findall(r'^    \{"([a-z-]+)",', (ROOT / "src/options/options.c").read_text(), re.M)

TWO_THREADS_IN_CPP = r"""
#include <tumble/tumble.h>
#include <thread>
#include <vector>

extern "C" int pool_create() { return 0; } // Also the name of a function inside the library.

static std::vector<uint32_t> draw(const tumble_model *model, double azimuth)
{
    std::vector<uint32_t> pixels(128 * 128);
    tumble_image image = {};
    image.pixels = pixels.data();
    image.width = image.height = 128;
    tumble_camera camera = tumble_camera_framing(tumble_model_bounds(model), 1);
    tumble_camera_orbit(&camera, azimuth, 0);
    tumble_renderer *renderer = tumble_renderer_create(nullptr, nullptr);
    for (int i = 0; i < 5; i++)
        tumble_render(renderer, model, &camera, nullptr, &image);
    tumble_renderer_destroy(renderer);
    return pixels;
}

int main(int, char **argv)
{
    const tumble_model *model = tumble_model_load(argv[1], nullptr, nullptr);
    std::vector<uint32_t> other;
    std::thread thread([&] { other = draw(model, 90); });
    const std::vector<uint32_t> own = draw(model, 0);
    thread.join();
    return own == draw(model, 0) && other == draw(model, 90) && own != other ? pool_create() : 1;
}
"""


@unittest.skipIf(os.environ.get("TUMBLE_SANITIZE", "none") != "none", "callers are not sanitized")
class Installed(TumbleTest):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="tumble-install-")
        cls.addClassCleanup(scratch.cleanup)
        install = ["meson", "install", "--no-rebuild", "--destdir", scratch.name]
        subprocess.run(install, cwd=Path(TUMBLE).parent, check=True, stdout=subprocess.DEVNULL)
        cls.staging = Path(scratch.name)

        # As a package manager would, had it put them here.
        pc_file = cls.find("tumble.pc")
        pc_file.write_text(re.sub("^prefix=", f"prefix={cls.staging}", pc_file.read_text()))

    @classmethod
    def find(cls, pattern):
        (path,) = cls.staging.rglob(pattern)
        return path

    def run_command(self, *command):
        paths = {
            "PKG_CONFIG_PATH": str(self.find("tumble.pc").parent),
            "LD_LIBRARY_PATH": str(self.find("libtumble.so").parent),
        }
        options = {"capture_output": True, "timeout": TIMEOUT, "env": environment(**paths)}
        done = subprocess.run(command, cwd=self.folder, **options)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_the_library_needs_nothing_for_a_display_for_sound_or_for_rare_images(self):
        needs = subprocess.check_output(["ldd", self.find("libtumble.so")], text=True)
        self.assertIn("libpng", needs)
        unwanted = "SDL|X11|xcb|wayland|libE?GL|drm|asound|pulse|libavif|OpenEXR|libtiff|webp"
        self.assertNotRegex(needs + self.find("tumble.pc").read_text(), f"(?i){unwanted}")

    def test_the_thumbnailer_s_command_makes_a_picture(self):
        line = re.search("^Exec=(.*)", self.find("tumble.thumbnailer").read_text(), re.M)[1]
        program, *words = shlex.split(line)
        values = {"%sx%s": "64x64", "%o": ".thumbnail.x1Yz", "%i": DIE}
        self.run_command(f"{self.staging}{program}", *(values.get(word, word) for word in words))
        alpha = read_picture(self.folder / values["%o"])[..., 3]
        self.assertEqual((alpha.shape, alpha[0, 0], alpha[32, 32]), ((64, 64), 0, 255))

    def test_the_desktop_entry_is_valid(self):
        self.assertEqual(
            self.run_command("desktop-file-validate", self.find("tumble.desktop")), b""
        )
        self.assertIn("Icon=" + self.find("apps/*.svg").stem, self.find("*.desktop").read_text())

    def test_the_man_page_and_zsh_have_every_option(self):
        self.assertGreater(len(OPTIONS), 40)
        page = self.find("man1/tumble.1").read_text().replace("\\-", "-")
        self.assertEqual(re.findall(r"^\.TP\n\\fB--([a-z-]+)", page, re.M), OPTIONS)
        self.assertIn(r"\fBwireframe\fR", page)
        self.assertEqual(re.findall(r'"\*--([a-z-]+)', self.find("_tumble").read_text()), OPTIONS)

    def complete(self, *words):
        script = """source "$0"; compopt() { :; }; COMP_WORDS=(tumble "$@"); COMP_CWORD=$#
            _tumble tumble "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
        completion = self.find("completions/tumble")
        return self.run_command("bash", "-c", script, completion, *words).decode().split()

    def test_bash_completes_options_and_their_values(self):
        self.assertEqual(self.complete("--"), [f"--{name}" for name in OPTIONS])
        self.assertEqual(self.complete("--style", "w"), ["wireframe"])
        self.assertEqual(self.complete("--environment", "sun"), ["sunset"])
        self.assertEqual(self.complete("--up", "-"), ["-x", "-y", "-z"])
        self.assertEqual(self.complete("--print", "=", "a"), ["auto", "ascii"])
        self.assertEqual(self.complete("--print", "a"), [])

    def test_the_libraries_export_what_the_headers_declare(self):
        headers = "".join(path.read_text() for path in self.find("include/tumble").iterdir())
        declared = set(re.findall(r"^TUMBLE_API [^(]*\b(tumble_\w+)\(", headers, re.M))
        for library, table in [("libtumble.so", "--dynamic"), ("libtumble.a", "--extern-only")]:
            names = self.run_command("nm", "-j", "--defined-only", table, self.find(library))
            self.assertEqual(set(names.decode().split()), declared)

    def test_the_headers_the_library_and_the_package_agree_on_the_version(self):
        version = self.run_command("pkg-config", "--modversion", "tumble")
        major, minor, patch = map(int, version.split(b"."))
        number = major * 10000 + minor * 100 + patch
        differs = f"TUMBLE_VERSION != {number} || tumble_version() != {number}"
        self.write("main.c", f"#include <tumble/tumble.h>\nint main(void) {{ return {differs}; }}")
        flags = self.run_command("pkg-config", "--cflags", "--libs", "tumble").split()
        self.run_command("cc", "main.c", *flags)
        self.run_command("./a.out")

    def test_the_examples(self):
        self.run_command(
            "meson", "setup", "--werror", "--wrap-mode=nofallback", ROOT / "examples", "."
        )
        self.run_command("ninja")
        self.write("die.ppm", self.run_command("./picture", DIE))
        picture = read_picture(self.folder / "die.ppm")
        np.testing.assert_equal(picture[0, 0], 255)
        red, green, blue, _ = picture[240, 360]
        self.assertGreater(red, 2 * max(green, blue))

    @needs("assimp")
    def test_the_command_and_both_libraries_find_their_importer(self):
        model = ROOT / "tests/cases/3ds-no-material/model.3ds"
        self.run_command(self.find("bin/tumble"), model, "--info")
        load = "int main(int n, char **names) { return !tumble_model_load(names[n - 1], 0, 0); }"
        self.write("main.c", "#include <tumble/tumble.h>\n" + load)
        flags = self.run_command("pkg-config", "--cflags", "--libs", "tumble").split()
        self.run_command("cc", "main.c", *flags)
        self.run_command("./a.out", model)
        # The staged prefix is not the one that was built in, so this program takes its own copy.
        self.run_command("cc", "main.c", *self.static_flags(), "-lm")
        shutil.copy(self.find("tumble-import-assimp"), self.folder)
        self.run_command("./a.out", model)

    def static_flags(self):
        private = self.run_command("pkg-config", "--print-requires-private", "tumble").split()
        flags = self.run_command("pkg-config", "--cflags", "--libs", "tumble", *private)
        return flags.decode().replace("-ltumble", "-l:libtumble.a").split()

    def test_the_static_library_serves_two_threads_of_cpp(self):
        self.write("main.cpp", TWO_THREADS_IN_CPP)
        flags = self.static_flags()
        self.run_command("c++", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "main.cpp", *flags)
        self.assertNotIn(b"libtumble", self.run_command("readelf", "--dynamic", "a.out"))
        self.run_command("./a.out", DIE)
