"""The formats that an importer program reads, and what a misbehaving importer cannot do."""

import json
import os
import signal
import struct
import subprocess
import sys

import numpy as np
from harness import TUMBLE, TumbleTest, environment, needs
from squares import QUARTERS, SQUARE, TEXCOORDS, TRIANGLES, VIEW, FormatTest, packed, texture
from test_strangers import zipped

ORANGE = (255, 51, 0)


def three_ds(*maps):
    """Each of `maps` is the tag of a material's map and its image's name."""

    def chunk(tag, *pieces):
        return struct.pack("<HI", tag, 6 + sum(map(len, pieces))) + b"".join(pieces)

    images = [chunk(tag, chunk(0xA300, name + b"\0")) for tag, name in maps]
    color = chunk(0xA020, chunk(0x0011, bytes(ORANGE)))
    material = chunk(0xAFFF, chunk(0xA000, b"paint\0"), color, *images)
    # The format has z up, and is turned to have y up.
    vertices = chunk(0x4110, b"\4\0", packed([(x, 3, y) for x, y, _ in SQUARE]))
    texcoords = chunk(0x4140, b"\4\0", packed(TEXCOORDS))
    use = chunk(0x4130, b"paint\0", packed([2, 0, 1], "<u2"))
    faces = chunk(0x4120, b"\2\0", packed([(*corners, 0) for corners in TRIANGLES], "<u2"), use)
    mesh = chunk(0x4000, b"a\0", chunk(0x4100, vertices, texcoords, faces))
    return chunk(0x4D4D, chunk(0x3D3D, material, mesh))


def lightwave(outline):
    """One polygon. The format is left-handed, and its corners go clockwise."""

    def chunk(tag, content):
        return tag + struct.pack(">I", len(content)) + content

    layer = chunk(b"LAYR", bytes(18))
    points = chunk(b"PNTS", packed([(x, y, 0) for x, y in outline], ">f4"))
    corners = packed([len(outline), *reversed(range(len(outline)))], ">u2")
    return chunk(b"FORM", b"LWO2" + layer + points + chunk(b"POLS", b"FACE" + corners))


def md2(frames):
    """A triangle, which each named frame moves along x."""
    body = packed([0, 0], "<u2") + packed([0, 1, 2, 0, 0, 0], "<u2")
    vertices = bytes([0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0])
    for name, x in frames.items():
        body += packed([1, 1, 1, x, 0, 0]) + name.encode().ljust(16, b"\0") + vertices
    end = 68 + len(body)
    counts = [8, 8, 8, 52, 0, 3, 1, 1, 0, len(frames)]
    return b"IDP2" + packed(counts + [68, 68, 72, 84, end, end], "<i4") + body + bytes(4)


DIRECT_X = """xof 0303txt 0032
AnimTicksPerSecond { 10; }
Frame bone { FrameTransformMatrix { IDENTITY;; } }
Frame body { Mesh { 3; 0;0;0;, 1;0;0;, 0;1;0;; 1; 3;0,1,2;;
  SkinWeights { "bone"; 1; 1; 1.0; IDENTITY;; } } }
AnimationSet reach { Animation {
  { bone } AnimationKey { 2; 2; 0;3;0, 0, 0;;, 20;3;4, 0, 0;;; } } }
""".replace("IDENTITY", ", ".join(map(str, np.eye(4).flat)))

# Assimp loses a line that directly follows a number.
MD5_MESH = """MD5Version 10
commandline ""

numJoints 1

numMeshes 1

joints {
  "bone" -1 ( 0 0 0 ) ( 0 0 0 )
}
mesh {
  shader ""
  numverts 3
  vert 0 ( 0 0 ) 0 1
  vert 1 ( 0 0 ) 1 1
  vert 2 ( 0 0 ) 2 1
  numtris 1
  tri 0 0 1 2
  numweights 3
  weight 0 0 1 ( 0 0 0 )
  weight 1 0 1 ( 1 0 0 )
  weight 2 0 1 ( 0 0 1 )
}
"""

MD5_ANIM = """MD5Version 10
commandline ""

numFrames 2

numJoints 1

frameRate 1

numAnimatedComponents 1

hierarchy {
  "bone" -1 1 0
}
baseframe {
  ( 0 0 0 ) ( 0 0 0 )
}
frame 0 {
  0
}
frame 1 {
  6
}
"""

AMF = (
    '<?xml version="1.0"?><amf unit="inch"><object id="1"><mesh><vertices>'
    + "".join(
        f"<vertex><coordinates><x>{x}</x><y>{y}</y><z>{z}</z></coordinates></vertex>"
        for x, y, z in SQUARE
    )
    + "</vertices><volume><triangle><v1>0</v1><v2>1</v2><v3>2</v3></triangle></volume>"
    + "</mesh></object></amf>"
)


@needs("assimp")
class Assimp(FormatTest):
    def assert_reaches(self, name, right, *flags):
        self.assertAlmostEqual(self.info(name, *flags)["bounds"][1][0], right, places=4)

    def test_a_3ds_has_its_colour_its_texture_and_its_place(self):
        self.assert_bounds(self.write("a.3DS", three_ds()), [[-1, -1, -3], [1, 1, -3]])
        self.assert_quarters("a.3DS", [ORANGE] * 4)
        info = self.info("a.3DS")
        self.assertEqual((info["up"], info["unit"]), ("y", None))
        self.write("skin.png", texture())
        self.assert_quarters(self.write("b.3ds", three_ds((0xA200, b"SKIN.PNG"))), QUARTERS)

    def test_an_opacity_map_cuts_holes(self):
        self.write("clear.png", texture(alpha=0))
        self.write("a.3ds", three_ds((0xA210, b"clear.png")))
        self.assertEqual(self.picture("a.3ds", *VIEW, "--background", "none")[..., 3].max(), 0)

    def test_textures_are_confined_and_are_found_in_a_zip(self):
        self.write("secret/skin.png", texture())
        model = three_ds((0xA200, b"../secret/skin.png"))
        self.assertIn("--confine", self.tumble(self.write("in/a.3ds", model), "--info").stderr)
        self.write("a.zip", zipped({"a.3ds": model, "maps/skin.png": texture()}))
        self.assert_quarters("a.zip", QUARTERS)

    def test_a_concave_polygon_keeps_its_outline(self):
        self.write("a.lwo", lightwave([(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)]))
        report = json.loads(self.tumble("a.lwo", "--check", "--json", status=3).stdout)
        self.assertAlmostEqual(report["area"], 3)

    def test_a_skin_moves_only_the_vertices_that_it_weighs(self):
        self.write("a.x", DIRECT_X)
        bounds = self.info("a.x", "--animation", "reach", "--time", 1)["bounds"]
        np.testing.assert_allclose(bounds, [[0, 0, 0], [3, 1, 0]], atol=1e-5)

    def test_an_md2_s_frames_are_clips(self):
        self.write("a.md2", md2({"stand01": 0, "stand02": 0, "run1": 2, "run2": 4, "run3": 8}))
        clips = self.info("a.md2")["animations"]
        self.assertEqual([clip["name"] for clip in clips], ["stand", "run"])
        self.assert_reaches("a.md2", 1)
        self.assert_reaches("a.md2", 7, "--animation", "run", "--time", 0.15)

    def test_an_md5_mesh_has_the_clip_beside_it(self):
        files = {"a.md5mesh": MD5_MESH, "a.md5anim": MD5_ANIM}
        self.write("a.zip", zipped(files))
        for name, text in files.items():
            self.write(name, text)
        for name in "a.md5mesh", "a.zip":
            self.assert_reaches(name, 4, "--time", 0.5)
        self.write("in/a.md5mesh", MD5_MESH)
        os.symlink("../a.md5anim", self.folder / "in/a.md5anim")
        self.assertEqual(self.info("in/a.md5mesh")["animations"], [])

    def test_an_amf_has_its_unit_also_when_zipped(self):
        for content in AMF, zipped({"part.amf": AMF}):
            info = self.info(self.write("a.amf", content))
            self.assertEqual((info["up"], info["unit"], info["triangles"]), ("z", "inch", 1))
        picture = self.picture("a.amf", *VIEW, "--up", "y", "--shading", "unlit")
        self.assertEqual(tuple(picture[30, 35, :3]), (204, 204, 204))

    def test_a_false_count_is_past_the_importer_s_memory(self):
        self.write("a.x", DIRECT_X.replace("Mesh { 3;", "Mesh { 200000000;"))
        self.assertRegex(self.tumble("a.x", "--info", status=1).stderr, "importer's 256 MB")

    def test_a_file_that_crashes_assimp_fails_alone(self):
        # Frames that are nested this deep overflow Assimp's stack.
        self.write("in/a.x", "xof 0303txt 0032\n" + "Frame a {" * 300000)
        self.write("in/b.3ds", three_ds())
        said = self.tumble("in", "--output-dir", "out", "--size", "8x8", status=1).stderr
        self.assertIn("a.x: crashes tumble-import-assimp", said)
        self.assertIn("1 done, 1 failed", said)

    def test_assimp_s_refusal_is_passed_on(self):
        said = self.tumble(self.write("a.lwo", "FORM" * 9), "--info", status=1).stderr
        self.assertIn("a.lwo: Assimp cannot read it", said)

    def test_a_caller_may_ignore_its_children(self):
        def ignore():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)

        self.tumble(self.write("a.3ds", three_ds()), "--info", preexec_fn=ignore)

    def test_the_command_does_not_link_assimp(self):
        self.assertNotIn(b"assimp", subprocess.check_output(["readelf", "--dynamic", TUMBLE]))


# What each stand-in for the importer starts with.
PRELUDE = """
import os, signal, struct, sys
FIND, OPEN, PROGRESS, WARNING, LACK, POINTS, SCENE, FAILURE = range(1, 9)
def send(kind, content, size=None, detail=0):
    os.write(1, struct.pack("=IIQ", kind, detail, size or len(content)) + content)
def ask(kind, content):
    send(kind, content)
    return sys.stdin.buffer.read(struct.unpack("=4Q", sys.stdin.buffer.read(32))[1])
def fetch(name):
    return ask(OPEN, ask(FIND, name + b"\\0" + MODEL))
MODEL = sys.argv[1].encode()
ask(OPEN, MODEL)
"""


class Host(TumbleTest):
    def install(self, script):
        path = self.write("tools/tumble-import-assimp", f"#!{sys.executable}{PRELUDE}{script}")
        path.chmod(0o755)
        return environment(TUMBLE_IMPORTERS=str(path.parent))

    def refusal(self, script, content="x"):
        self.write("in/a.3ds", content)
        return self.tumble("in/a.3ds", "--info", status=1, env=self.install(script)).stderr

    def test_an_absent_importer_is_named_with_its_package(self):
        alone = environment(TUMBLE_IMPORTERS=str(self.folder))
        said = self.tumble(self.write("a.3ds", "x"), "--info", status=1, env=alone).stderr
        self.assertRegex(said, "tumble-import-assimp.*'./dev add assimp'.*libassimp-dev")

    def test_whatever_an_importer_does_is_only_an_error(self):
        for script, cause in {
            "os.abort()": "crashes",
            "print('a library that chatters' * 9)": "crashes",
            "send(SCENE, b'glTF', size=99)": "crashes",
            "send(SCENE, b'', size=1 << 40)": "limit",
            "send(POINTS, bytes(24))": "crashes",
            "send(SCENE, b'nonsense')": "neither JSON",
            "send(FAILURE, b'is\\x1b[2Jodd'); signal.pause()": r"is\x1b[2Jodd",
            "os.kill(os.getpid(), signal.SIGXCPU)": "importer's 5 seconds",
        }.items():
            with self.subTest(script):
                self.assertIn(cause, self.refusal(script))

    def test_an_importer_that_stops_listening_raises_no_signal(self):
        self.assertIn("crashes", self.refusal("send(OPEN, MODEL)", content="x" * (4 << 20)))

    def test_an_importer_gets_only_what_the_model_may_read(self):
        self.write("in/own.bin", "OWN")
        self.write("secret.bin", "SECRET")
        files = "fetch(b'own.bin') + fetch(b'../secret.bin') + ask(OPEN, b'secret.bin')"
        said = self.refusal(f"send(FAILURE, {files} + b'!')")
        self.assertRegex(said, "a.3ds: OWN!.*--confine DIR")
