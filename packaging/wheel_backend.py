"""pip's way to build the wheel: meson-python's, and then the libraries go inside."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import mesonpy
from bundle import bundle

build_sdist = mesonpy.build_sdist
get_requires_for_build_sdist = mesonpy.get_requires_for_build_sdist
get_requires_for_build_wheel = mesonpy.get_requires_for_build_wheel


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    name: str = mesonpy.build_wheel(wheel_directory, config_settings, metadata_directory)
    # The libraries' licences are known only from Debian's packages.
    if shutil.which("dpkg-query"):
        with tempfile.TemporaryDirectory() as folder:
            shutil.unpack_archive(Path(wheel_directory, name), folder, "zip")
            bundle(Path(folder, "tumble"), [], is_guest=True)
            pack = [sys.executable, "-m", "wheel", "pack", folder, "--dest-dir", wheel_directory]
            subprocess.run(pack, check=True)
    return name
