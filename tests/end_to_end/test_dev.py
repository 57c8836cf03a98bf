"""./dev on a system that is not Debian."""

import shutil
import subprocess

from harness import ROOT, TumbleTest


class WithoutApt(TumbleTest):
    """./dev run, on a PATH whose pkg-config finds only the libraries that tumble must have."""

    def dev_run(self, manager, missing, **variables):
        required = {"sdl2", "libpng", "libturbojpeg", "libdeflate", "libcjson", "libutf8proc"}
        scripts = {
            manager: "exit 1",
            "pkg-config": f"case $1 in {'|'.join(required - {missing})}) ;; *) exit 1 ;; esac",
            "cc": "",
            "ninja": "",
            "meson": 'echo "meson $*"; exit 7',
        }
        tools = self.folder / f"tools-{manager}-{missing}-{len(variables)}"
        for name, text in scripts.items():
            self.write(tools / name, f"#!/bin/sh\n{text}\n").chmod(0o755)
        for name in "dirname", "realpath", "grep":
            (tools / name).symlink_to(shutil.which(name))
        command = [shutil.copy(ROOT / "dev", self.folder), "run"]
        env = {"PATH": tools} | variables
        return subprocess.run(command, env=env, capture_output=True, text=True).stderr

    def test_it_names_what_is_required_in_the_words_of_the_system(self):
        for manager, variables, advice in [
            ("dnf", {}, "sudo dnf install turbojpeg-devel"),
            ("pacman", {}, "sudo pacman -S libjpeg-turbo"),
            ("brew", {}, "brew install jpeg-turbo"),
            ("pacman", {"MINGW_PACKAGE_PREFIX": "ucrt"}, "pacman -S ucrt-libjpeg-turbo"),
        ]:
            self.assertRegex(self.dev_run(manager, "libturbojpeg", **variables), f": {advice}\n$")

    def test_it_builds_without_the_optional_libraries(self):
        self.assertRegex(self.dev_run("dnf", None), r"^meson setup \S+ \S+ -Dtests=disabled\n$")
