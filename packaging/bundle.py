"""Puts the libraries that Linux programs need beside them, with their licences.

Usage: bundle.py FOLDER [FILE...]. Every ELF file in FOLDER then runs on a system with only a C
library. The libraries are this system's, which must be Debian or one of its kin. The licences of
the FILEs come too.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

SONAME = re.compile(rb"(?<=\0)lib[\w+.-]+\.so\.[\d.]+(?=\0)")
C_LIBRARY = "libc6"


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def programs_under(folder: Path) -> list[Path]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [path for path in files if path.read_bytes().startswith(b"\x7fELF")]


def find_libraries(programs: list[Path]) -> dict[str, Path]:
    """Gives each soname its file: the libraries that the programs link or load, and theirs."""
    installed = dict(re.findall(r"(\S+) \(.*\) => (\S+)", output("/sbin/ldconfig", "-p"))[::-1])
    named = {name.decode() for path in programs for name in SONAME.findall(path.read_bytes())}
    found = {name: installed[name] for name in named if name in installed}
    found |= re.findall(r"(\S+) => (/.*) \(0x", output("ldd", *programs, *found.values()))
    own_files = {Path(line).name for line in output("dpkg-query", "-L", C_LIBRARY).splitlines()}
    return {name: Path(path) for name, path in found.items() if name not in own_files}


def copy_licenses(files: list[Path], folder: Path) -> None:
    """Debian's notices cite the common licences, so those come too."""
    # A package may list a file under /lib, which is a link to /usr/lib.
    patterns = ("*" + str(path.resolve()).removeprefix("/usr") for path in files)
    owners = output("dpkg-query", "-S", *patterns)
    packages = sorted({line.split(": ")[0] for line in owners.splitlines()})
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
    for name in (package.split(":")[0] for package in packages):
        shutil.copy(f"/usr/share/doc/{name}/copyright", folder / f"{name}.txt")
    row = "${Package}: ${source:Package} ${source:Version}\n"
    (folder / "README.txt").write_text(
        "Each library here is from a Debian package, whose notice has its name in this folder.\n"
        "`apt-get source NAME=VERSION` gives the source that it was built from:\n\n"
        + output("dpkg-query", "-W", "-f", row, *packages)
    )


def make_private(path: Path, sonames: set[bytes]) -> None:
    """The loader shares a library with the whole process by its soname, so each gets another.

    A name of the same length can be changed wherever it stands, in a call of dlopen() too.
    """

    def rename(match: re.Match[bytes]) -> bytes:
        return b"own" + match[0][3:] if match[0] in sonames else match[0]

    path.write_bytes(SONAME.sub(rename, path.read_bytes()))
    path.rename(path.with_name(SONAME.sub(rename, f"\0{path.name}\0".encode())[1:-1].decode()))


def bundle(folder: Path, others: list[Path], is_guest: bool) -> None:
    """A guest runs in another's process, such as Python's, which has libraries of its own."""
    programs = programs_under(folder)
    libraries = find_libraries(programs)
    (folder / "lib").mkdir()
    copies = [Path(shutil.copy(path, folder / "lib" / name)) for name, path in libraries.items()]
    for path in programs:
        subprocess.run(["strip", "--strip-unneeded", path], check=True)
    for path in programs + copies:
        search = "$ORIGIN" if path in copies else "$ORIGIN/lib"
        subprocess.run(["patchelf", "--set-rpath", search, path], check=True)
        path.chmod(0o755)
        if is_guest:
            make_private(path, {name.encode() for name in libraries})
    compiled_in = Path("/usr/include").glob("stb/stb_image.h")
    copy_licenses([*libraries.values(), *compiled_in, *others], folder / "licenses")


if __name__ == "__main__":
    bundle(Path(sys.argv[1]), list(map(Path, sys.argv[2:])), is_guest=False)
