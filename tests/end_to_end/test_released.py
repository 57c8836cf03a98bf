"""Programs built against the released headers in tests/released run with today's library."""

import os
import re
import subprocess
import unittest
from pathlib import Path

import numpy as np
from harness import DIE, ROOT, TIMEOUT, TUMBLE, TumbleTest, environment, read_picture

RELEASED, CURRENT = ROOT / "tests/released", ROOT / "include"
LIBRARY = Path(TUMBLE).parent / "include/libtumble.so.0"
HEADERS = re.sub(r"//.*", "", "".join(map(Path.read_text, sorted(RELEASED.glob("tumble/*.h")))))

# Stands in for the user: saves what the window shows, and closes it.
SAVE_AND_QUIT = """
#include <SDL.h>
static SDL_Window *shown;
int __wrap_SDL_UpdateWindowSurface(SDL_Window *window)
{
    shown = window;
    return 0;
}
int __wrap_SDL_WaitEvent(SDL_Event *event)
{
    event->type = SDL_QUIT;
    return SDL_SaveBMP(SDL_GetWindowSurface(shown), "window.bmp") == 0;
}
"""


def layout_expressions():
    """The size of each released struct, the place of each field, and the value of each constant."""
    for body, name in re.findall(r"typedef struct \w+ \{(.*?)\} (\w+);", HEADERS, re.S):
        yield f"sizeof({name})"
        yield f"_Alignof({name})"
        body = re.sub(r"\(\*(\w+)\)\(.*?\)", r"\1", body)  # A pointer to a function.
        for field in re.findall(r"(\w+)(?:\[\d+\])?[,;]", body):
            if field != "reserved":
                yield f"offsetof({name}, {field})"
                yield f"sizeof((({name} *)0)->{field})"
    for body in re.findall(r"enum \w* ?\{(.*?)\}", HEADERS, re.S):
        yield from re.findall(r"TUMBLE_\w+", body)


@unittest.skipIf(os.environ.get("TUMBLE_SANITIZE", "none") != "none", "callers are not sanitized")
class Released(TumbleTest):
    def run_command(self, *command):
        variables = environment(LD_LIBRARY_PATH=str(LIBRARY.parent), SDL_VIDEODRIVER="dummy")
        options = {"capture_output": True, "timeout": TIMEOUT, "env": variables}
        done = subprocess.run(command, cwd=self.folder, **options)
        self.assertEqual(done.returncode, 0, done.stderr.decode())
        return done.stdout

    def build(self, headers, *arguments):
        self.run_command("cc", "-std=c11", "-Werror", f"-I{headers}", *arguments, LIBRARY)

    def test_structs_and_constants_are_as_released(self):
        expressions = list(layout_expressions())
        for known in ("offsetof(tumble_load_options, progress)", "offsetof(tumble_image, width)"):
            self.assertIn(known, expressions)
        prints = "".join(f'printf("{text} %zu\\n", (size_t){text});\n' for text in expressions)
        includes = "#include <stdio.h>\n#include <tumble/tumble.h>\n"
        self.write("layout.c", f"{includes}int main(void) {{\n{prints}}}\n")
        layouts = []
        for headers in (RELEASED, CURRENT):
            self.build(headers, "layout.c")
            layouts.append(self.run_command("./a.out").decode().splitlines())
        self.assertEqual(*layouts)

    def test_every_released_function_keeps_its_prototype_and_is_exported(self):
        prototypes = re.findall(r"^TUMBLE_API [^;]*;", HEADERS, re.M)
        self.assertGreater(len(prototypes), 25)
        names = [re.search(r"(\w+)\(", prototype)[1] for prototype in prototypes]
        table = ", ".join(f"(void (*)(void)){name}" for name in names)
        lines = ["#include <tumble/tumble.h>", *prototypes, f"void (*all[])(void) = {{{table}}};"]
        self.write("all.c", "\n".join(lines) + "\nint main(void) {}\n")
        self.build(CURRENT, "all.c")
        self.assertIn(b"[libtumble.so.0]", self.run_command("readelf", "--dynamic", "a.out"))

    def test_the_picture_example(self):
        self.build(RELEASED, RELEASED / "picture.c")
        picture = read_picture(self.write("die.ppm", self.run_command("./a.out", DIE)))
        np.testing.assert_equal(picture[0, 0], 255)
        red, green, blue, _ = picture[240, 360]
        self.assertGreater(red, 2 * max(green, blue))

    def test_the_window_example(self):
        sdl = self.run_command("pkg-config", "--cflags", "--libs", "sdl2").decode().split()
        wraps = "-Wl,--wrap=SDL_WaitEvent,--wrap=SDL_UpdateWindowSurface"
        self.write("user.c", SAVE_AND_QUIT)
        self.build(RELEASED, RELEASED / "window.c", "user.c", wraps, *sdl)
        self.run_command("./a.out")
        picture = read_picture(self.folder / "window.bmp")[..., :3]
        np.testing.assert_equal(picture[0, 0], (0x20, 0x24, 0x28))
        self.assertGreater(picture[240, 320].max(), 0x60)
