"""Formats other than OBJ and glTF, from a file written here to its numbers and its picture."""

import resource
import struct
from pathlib import Path

import numpy as np

from harness import TUMBLE
from squares import QUARTERS, SQUARE, TEXCOORDS, TRIANGLES, FormatTest, packed, texture


class NativeTest(FormatTest):
    def test_a_binary_stl_faces_the_way_its_corners_turn(self):
        facets = [
            packed([(0, 0, -1)] + [SQUARE[i] for i in corners]) + b"\0\0" for corners in TRIANGLES
        ]
        self.write("a.stl", b"solid".ljust(80) + struct.pack("<I", 2) + b"".join(facets))
        self.assert_quarters("a.stl", [(128, 128, 255)] * 4, "normals")

    def test_a_ply_shows_its_texture_the_right_way_up(self):
        self.write("my skin.png", texture())
        header = (
            "ply\nformat binary_big_endian 1.0\ncomment TextureFile my skin.png\nelement vertex 4\n"
            + "".join(f"property float {name}\n" for name in "xyzst")
            + "element face 1\nproperty list uchar uchar vertex_indices\nend_header\n"
        )
        self.write(
            "a.ply", header.encode() + packed(np.hstack([SQUARE, TEXCOORDS]), ">f4") + b"\4\0\1\2\3"
        )
        self.assert_quarters("a.ply", QUARTERS)

    def test_a_false_count_is_named_when_memory_is_short(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))

        if b"__asan_init" in Path(TUMBLE).read_bytes():
            self.skipTest("AddressSanitizer needs terabytes of address space")
        header = "ply\nformat %s 1.0\nelement vertex 400000000\n"
        header += "property float x\nproperty float y\nend_header\n"
        for name, content in {
            "a.stl": bytes(80) + struct.pack("<I", 400000000) + bytes(500),
            "text.ply": header % "ascii" + "0 0\n",
            "binary.ply": header % "binary_little_endian" + "\0" * 80,
        }.items():
            done = self.tumble(
                self.write(name, content), "--info", "--threads", 2, status=1, preexec_fn=limit
            )
            self.assertIn("the header claims 400000000", done.stderr)
