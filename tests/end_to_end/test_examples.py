"""The examples, built against the shared library and run."""

import os
import subprocess
import unittest
from pathlib import Path

import numpy as np
from harness import DIE, ROOT, TIMEOUT, TUMBLE, TumbleTest, environment, read_picture

LIBRARY = Path(TUMBLE).parent / "include/libtumble.so.1"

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


@unittest.skipIf(os.environ.get("TUMBLE_SANITIZE", "none") != "none", "callers are not sanitized")
class Examples(TumbleTest):
    def run_command(self, *command):
        variables = environment(LD_LIBRARY_PATH=str(LIBRARY.parent), SDL_VIDEODRIVER="dummy")
        options = {"capture_output": True, "timeout": TIMEOUT, "env": variables}
        done = subprocess.run(command, cwd=self.folder, **options)
        self.assertEqual(done.returncode, 0, done.stderr.decode())
        return done.stdout

    def build(self, *arguments):
        self.run_command("cc", "-std=c11", "-Werror", f"-I{ROOT}/include", *arguments, LIBRARY)

    def test_the_picture_example(self):
        self.build(ROOT / "examples/picture.c")
        picture = read_picture(self.write("die.ppm", self.run_command("./a.out", DIE)))
        np.testing.assert_equal(picture[0, 0], 255)
        red, green, blue, _ = picture[240, 360]
        self.assertGreater(red, 2 * max(green, blue))

    def test_the_window_example(self):
        sdl = self.run_command("pkg-config", "--cflags", "--libs", "sdl2").decode().split()
        wraps = "-Wl,--wrap=SDL_WaitEvent,--wrap=SDL_UpdateWindowSurface"
        self.write("user.c", SAVE_AND_QUIT)
        self.build(ROOT / "examples/window.c", "user.c", wraps, *sdl)
        self.run_command("./a.out")
        picture = read_picture(self.folder / "window.bmp")[..., :3]
        np.testing.assert_equal(picture[0, 0], (0x20, 0x24, 0x28))
        self.assertGreater(picture[240, 320].max(), 0x60)
